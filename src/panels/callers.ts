import { USER_ID, type Caller } from '../browser/ownership';

// One id, so that chat, the palette and the panels share a current tab. The labels say who it was.
export const CHAT: Caller = { id: USER_ID, label: 'Chat' };
export const USER: Caller = { id: USER_ID, label: 'You', person: true };
