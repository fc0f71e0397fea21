import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import type { Frame } from '../../browser/frames';
import type { Tab } from '../../browser/tab';
import type { LiveInput, SelectMenu } from '../../protocol/live';
import { MODIFIER_BITS, editingCommands, keyForCharacter } from '../keys';
import { callHelper } from './helpers';

const { Alt: ALT, Control: CONTROL, Meta: META, Shift: SHIFT } = MODIFIER_BITS;
const REPLY_TIMEOUT_MS = 1000;
const MAX_FRAMES = 20;

/** Looked up by character, not by physical key, because the user's keyboard layout may not be the US one. */
function commandsFor(character: string, modifiers: number): string[] {
  const key = keyForCharacter(character);
  // Live View copies and pastes through the editor's clipboard, not the browser's.
  return key ? editingCommands(key, modifiers).filter((name) => name !== 'copy' && name !== 'paste') : [];
}

function sendKey(tab: Tab, { down, key, code, keyCode, modifiers }: Extract<LiveInput, { kind: 'key' }>) {
  // Control with Alt is how Windows reports AltGr, which types.
  const isShortcut = Boolean(modifiers & (CONTROL | META)) && !(modifiers & ALT);
  const typed = key === 'Enter' ? '\r' : [...key].length === 1 ? key : undefined;
  const text = down && !isShortcut ? typed : undefined;
  return tab.session.send('Input.dispatchKeyEvent', {
    type: !down ? 'keyUp' : text ? 'keyDown' : 'rawKeyDown',
    key,
    code,
    text,
    windowsVirtualKeyCode: keyCode,
    modifiers: typed && !isShortcut ? modifiers & SHIFT : modifiers,
    commands: down ? commandsFor(key, modifiers) : undefined,
  });
}

export function sendInput(tab: Tab, input: LiveInput): Promise<unknown> {
  if (input.kind === 'key') return sendKey(tab, input);
  if (input.kind === 'text') return tab.session.send('Input.insertText', { text: input.text });
  const { kind: _kind, ...event } = input;
  tab.state.screencast.pointer.emit({ type: 'mouseWheel', ...event });
  return tab.session.send('Input.dispatchMouseEvent', { type: 'mouseWheel', ...event });
}

const isBlocked = (tab: Tab) => Boolean(tab.dialog ?? tab.pause) || tab.crashed;
const framesOf = (tab: Tab) => tab.frames.main.subtree().slice(0, MAX_FRAMES);

function mayOpenMenu(input: LiveInput): boolean {
  if (input.kind === 'mouse') return input.type === 'mouseReleased';
  return input.kind === 'key' && !input.down && [' ', 'Enter', 'ArrowDown', 'ArrowUp'].includes(input.key);
}

/** Sends the user's input to the page, in the order of the calls. Resolves with the menu that it opened, if any. */
export async function forwardInput(
  tab: Tab,
  input: LiveInput,
): Promise<{ frame: Frame; menu: SelectMenu } | undefined> {
  if (isBlocked(tab)) return undefined;
  // A click that opens a dialog is not answered until the dialog closes.
  await within(REPLY_TIMEOUT_MS, sendInput(tab, input).catch(ignore));
  if (!tab.defaultViewport || !mayOpenMenu(input) || isBlocked(tab)) return undefined;
  const found = await Promise.all(
    framesOf(tab).map(async (frame) => {
      const menu = await callHelper(frame, 'live.takeSelectMenu');
      return menu && { frame, menu };
    }),
  );
  return found.find(Boolean);
}

export async function selectedText(tab: Tab): Promise<string | undefined> {
  if (isBlocked(tab)) return undefined;
  return (await Promise.all(framesOf(tab).map((frame) => callHelper(frame, 'live.selectedText')))).find(Boolean);
}
