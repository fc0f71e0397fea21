import { sleep, within } from '../../base/async';
import { ignore } from '../../base/errors';
import type { Frame } from '../../browser/frames';
import type { Tab } from '../../browser/tab';
import type { FieldPopup, LiveInput } from '../../protocol/live';
import { MODIFIER_BITS, editingCommands, keyForCharacter } from '../keys';
import { callHelper } from './helpers';

const { Alt: ALT, Control: CONTROL, Meta: META, Shift: SHIFT } = MODIFIER_BITS;
const REPLY_TIMEOUT_MS = 1000;
const MAX_FRAMES = 20;
/** The browser makes a click of a tap only a moment later. */
const TAP_MS = 150;

type KeyInput = Extract<LiveInput, { kind: 'key' }>;

function commandsFor({ key: name, code, keyCode, modifiers, isMac = false }: KeyInput): string[] {
  // A character is not looked up by its physical key, because the user's keyboard layout may not be the US one.
  const key = name === code ? { key: name, code, keyCode } : keyForCharacter(name);
  // Live View copies and pastes through the editor's clipboard, not the browser's.
  return key ? editingCommands(key, modifiers, isMac).filter((one) => one !== 'copy' && one !== 'paste') : [];
}

function sendKey(tab: Tab, input: KeyInput) {
  const { down, key, code, keyCode, modifiers } = input;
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
    commands: down ? commandsFor(input) : undefined,
  });
}

export function sendInput(tab: Tab, input: LiveInput): Promise<unknown> {
  if (input.kind === 'key') return sendKey(tab, input);
  if (input.kind === 'text') return tab.session.send('Input.insertText', { text: input.text });
  const { kind: _kind, ...event } = input;
  tab.state.screencast.pointer.emit({ type: 'mouseWheel', ...event });
  return tab.session.send('Input.dispatchMouseEvent', { type: 'mouseWheel', ...event });
}

/** On a touch device the left button is the finger, and nothing hovers. */
async function sendTouch(tab: Tab, input: LiveInput): Promise<unknown> {
  if (input.kind !== 'mouse' || (input.button !== 'left' && input.button !== 'none')) return sendInput(tab, input);
  if (input.button === 'none') return undefined;
  const type = ({ mousePressed: 'touchStart', mouseMoved: 'touchMove', mouseReleased: 'touchEnd' } as const)[
    input.type
  ];
  const touchPoints = type === 'touchEnd' ? [] : [{ x: input.x, y: input.y }];
  await tab.session.send('Input.dispatchTouchEvent', { type, touchPoints });
  return type === 'touchEnd' && sleep(TAP_MS);
}

const isBlocked = (tab: Tab) => Boolean(tab.dialog ?? tab.pause) || tab.crashed;
const framesOf = (tab: Tab) => tab.frames.main.subtree().slice(0, MAX_FRAMES);

function mayOpenPopup(input: LiveInput): boolean {
  if (input.kind === 'mouse') return input.type === 'mouseReleased';
  return input.kind === 'key' && !input.down && [' ', 'Enter', 'ArrowDown', 'ArrowUp'].includes(input.key);
}

/** Sends the user's input to the page, in the order of the calls. Resolves with the popup that it opened, if any. */
export async function forwardInput(
  tab: Tab,
  input: LiveInput,
  { asTouch = false } = {},
): Promise<{ frame: Frame; popup: FieldPopup } | undefined> {
  if (isBlocked(tab)) return undefined;
  // A click that opens a dialog is not answered until the dialog closes.
  await within(REPLY_TIMEOUT_MS, (asTouch ? sendTouch : sendInput)(tab, input).catch(ignore));
  if (!tab.defaultViewport || !mayOpenPopup(input) || isBlocked(tab)) return undefined;
  const found = await Promise.all(
    framesOf(tab).map(async (frame) => {
      const popup = await callHelper(frame, 'live.takePopup');
      return popup && { frame, popup };
    }),
  );
  return found.find(Boolean);
}

export async function selectedText(tab: Tab): Promise<string | undefined> {
  if (isBlocked(tab)) return undefined;
  return (await Promise.all(framesOf(tab).map((frame) => callHelper(frame, 'live.selectedText')))).find(Boolean);
}
