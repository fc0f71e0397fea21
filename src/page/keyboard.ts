import { ignore } from '../base/errors';
import type { Tab } from '../browser/tab';
import { focusedElement } from './frame-geometry';
import {
  MODIFIER_BITS,
  editingCommands,
  graphemes,
  keyForCharacter,
  modifierBit,
  underModifiers,
  type Key,
} from './keys';
import type { Operation } from './operation';

const FOCUS_TIMEOUT_MS = 1500;
const FOCUS_POLL_MS = 20;

/** The modifiers that have been pressed and not released, as the protocol's bit mask. */
export function heldModifiers(tab: Tab): number {
  return tab.frames.main.document.heldModifiers ?? 0;
}

function keyEvent(tab: Tab, given: Key) {
  const { key, code, keyCode, text, needsShift } = underModifiers(given, heldModifiers(tab));
  const modifiers = heldModifiers(tab) | (needsShift ? MODIFIER_BITS.Shift : 0);
  return { key, code, text, modifiers, windowsVirtualKeyCode: keyCode, location: modifierBit(given) ? 1 : 0 };
}

const mayActEverywhere = (op: Operation) =>
  op.tab.frames.main.subtree().every((frame) => op.sites.mayAct(frame.siteUrl));

/** One key can move the focus into another site's frame, so where the next would go is checked each time. */
async function checkFocus(op: Operation): Promise<void> {
  if (!mayActEverywhere(op)) op.sites.checkAct((await focusedElement(op)).doc.frame.siteUrl);
}

/** Tab takes the focus away at once, but a frame in another process receives it later. */
async function waitForFocus(op: Operation): Promise<void> {
  const end = performance.now() + FOCUS_TIMEOUT_MS;
  while ((await focusedElement(op).catch(ignore))?.isBody && performance.now() < end) await op.sleep(FOCUS_POLL_MS);
}

export async function keyDown(op: Operation, key: Key): Promise<void> {
  await checkFocus(op);
  op.tab.frames.main.document.heldModifiers = heldModifiers(op.tab) | modifierBit(key);
  const event = keyEvent(op.tab, key);
  const type = event.text ? 'keyDown' : 'rawKeyDown';
  await op.send('Input.dispatchKeyEvent', {
    ...event,
    type,
    unmodifiedText: event.text,
    commands: editingCommands(key, event.modifiers),
  });
  if (event.key === 'Tab' && !mayActEverywhere(op)) await waitForFocus(op);
}

function release(tab: Tab, key: Key) {
  tab.frames.main.document.heldModifiers = heldModifiers(tab) & ~modifierBit(key);
  return { ...keyEvent(tab, key), type: 'keyUp' as const, text: undefined };
}

export async function keyUp(op: Operation, key: Key): Promise<void> {
  await op.send('Input.dispatchKeyEvent', release(op.tab, key));
}

/** Presses keys in order. Modifiers stay down to the end, and are let go even if the call is cut short. */
export async function pressKeys(op: Operation, keys: Key[], delay = 0): Promise<void> {
  const down: Key[] = [];
  try {
    for (const [index, key] of keys.entries()) {
      if (index && delay) await op.sleep(delay);
      if (modifierBit(key) & heldModifiers(op.tab)) continue;
      down.unshift(key);
      await keyDown(op, key);
      if (!modifierBit(key)) await keyUp(op, down.shift() ?? key);
    }
    for (let key; (key = down.shift());) await keyUp(op, key);
  } finally {
    for (const key of down) op.tab.session.post('Input.dispatchKeyEvent', release(op.tab, key));
  }
}

/** `withKeyUp` ends it as an input method does, for pages that act on key releases. */
export async function insertText(op: Operation, text: string, { withKeyUp = false } = {}): Promise<void> {
  await checkFocus(op);
  await Promise.all([
    op.send('Input.insertText', { text }),
    withKeyUp && op.send('Input.dispatchKeyEvent', { type: 'keyUp', key: 'Unidentified' }),
  ]);
}

/** Types key by key. What no US key types is inserted, as an input method would. */
export async function typeText(op: Operation, text: string, delay = 0): Promise<void> {
  for (const [index, character] of graphemes(text).entries()) {
    if (index && delay) await op.sleep(delay);
    const key = keyForCharacter(character);
    await (key ? pressKeys(op, [key]) : insertText(op, character));
  }
}
