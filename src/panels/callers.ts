import type { Caller } from '../browser/ownership';

// One id, so that chat, the palette and the panels share a current tab. The labels say who it was.
const WINDOW = 'window';
export const CHAT: Caller = { id: WINDOW, label: 'Chat' };
export const USER: Caller = { id: WINDOW, label: 'You', person: true };
