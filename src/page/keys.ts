import { invalidArgs } from '../base/errors';
import { quote } from '../base/text';

export interface Key {
  key: string;
  code: string;
  keyCode: number;
  /** What it types. */
  text?: string;
  /** The key that it becomes with Shift. */
  shifted?: string;
  /** It is itself the shifted form. */
  needsShift?: boolean;
}

export const MODIFIER_BITS = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };
export type Modifier = keyof typeof MODIFIER_BITS;

const NAMED_CODES = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Shift: 16,
  Control: 17,
  Alt: 18,
  Pause: 19,
  CapsLock: 20,
  Escape: 27,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  PrintScreen: 44,
  Insert: 45,
  Delete: 46,
  Meta: 91,
  ContextMenu: 93,
  NumLock: 144,
  ScrollLock: 145,
};
// The US layout: the plain and shifted characters, the physical key, and its code.
const PUNCTUATION = [
  [';:', 'Semicolon', 186],
  ['=+', 'Equal', 187],
  [',<', 'Comma', 188],
  ['-_', 'Minus', 189],
  ['.>', 'Period', 190],
  ['/?', 'Slash', 191],
  ['`~', 'Backquote', 192],
  ['[{', 'BracketLeft', 219],
  ['\\|', 'Backslash', 220],
  [']}', 'BracketRight', 221],
  ['\'"', 'Quote', 222],
] as const;
const ALIASES = {
  ctrl: 'Control',
  cmd: 'Meta',
  command: 'Meta',
  win: 'Meta',
  super: 'Meta',
  option: 'Alt',
  esc: 'Escape',
  return: 'Enter',
  del: 'Delete',
  up: 'ArrowUp',
  down: 'ArrowDown',
  left: 'ArrowLeft',
  right: 'ArrowRight',
  plus: '+',
  spacebar: 'Space',
};

const characters = new Map<string, Key>();
const names = new Map<string, Key>();

function addCharacters([plain = '', shifted]: Iterable<string>, code: string, keyCode: number): void {
  const key = { key: plain, text: plain, code, keyCode, shifted };
  characters.set(plain, key);
  names.set(code.toLowerCase(), key);
  if (shifted) characters.set(shifted, { key: shifted, text: shifted, code, keyCode, needsShift: true });
}

for (const [key, keyCode] of Object.entries(NAMED_CODES)) {
  names.set(key.toLowerCase(), {
    key,
    keyCode,
    code: key in MODIFIER_BITS ? `${key}Left` : key,
    text: key === 'Enter' ? '\r' : undefined,
  });
}
for (let number = 1; number <= 24; number++)
  names.set(`f${number}`, { key: `F${number}`, code: `F${number}`, keyCode: 111 + number });
for (const letter of 'ABCDEFGHIJKLMNOPQRSTUVWXYZ')
  addCharacters(letter.toLowerCase() + letter, `Key${letter}`, letter.charCodeAt(0));
[...')!@#$%^&*('].forEach((mark, digit) => addCharacters(`${digit}${mark}`, `Digit${digit}`, 48 + digit));
for (const [pair, code, keyCode] of PUNCTUATION) addCharacters(pair, code, keyCode);
addCharacters(' ', 'Space', 32);

// Created on first use: the constructor takes 10 ms.
let segmenter: Intl.Segmenter | undefined;
export const graphemes = (text: string): string[] =>
  Array.from((segmenter ??= new Intl.Segmenter()).segment(text), ({ segment }) => segment);

/** The key that types a character on the US layout, if one does. */
export function keyForCharacter(character: string): Key | undefined {
  return /^(\r\n?|\n)$/.test(character) ? names.get('enter') : characters.get(character);
}

export function keyNamed(name: string, platform = process.platform): Key {
  const lower = name.toLowerCase();
  const primary = platform === 'darwin' ? 'Meta' : 'Control';
  const alias =
    lower === 'mod' || lower === 'controlormeta'
      ? primary
      : Object.hasOwn(ALIASES, lower)
        ? ALIASES[lower as keyof typeof ALIASES]
        : name;
  const key = keyForCharacter(alias) ?? names.get(alias.toLowerCase());
  if (key) return key;
  if (graphemes(name).length === 1) return { key: name, text: name, code: '', keyCode: 0 };
  throw invalidArgs(
    `There is no key ${quote(name, 40)}`,
    `Give one character, Space, F1 to F24, or one of: ${Object.keys(NAMED_CODES).join(', ')}. Join keys with +.`,
  );
}

/** The keys of `Control+Shift+K`, in order. `Control++` ends in the plus key. */
export function parseChord(chord: string, platform = process.platform): Key[] {
  const parts = chord === ' ' ? [chord] : chord.trim().split(/(?<=[^+])\+/);
  return parts.map((part) => keyNamed(part === ' ' ? part : part.trim(), platform));
}

export function modifierBit({ key }: Key): number {
  return Object.hasOwn(MODIFIER_BITS, key) ? MODIFIER_BITS[key as Modifier] : 0;
}

/** The key as the page sees it under these modifiers. In `Control+A` the capital only names the key. */
export function underModifiers(key: Key, modifiers: number): Key {
  const shift = (modifiers & MODIFIER_BITS.Shift) !== 0;
  const isCommand = (modifiers & ~MODIFIER_BITS.Shift) !== 0;
  let seen = key;
  if (shift && key.shifted) seen = characters.get(key.shifted) ?? key;
  else if (isCommand && !shift && /^[A-Z]$/.test(key.key)) seen = characters.get(key.key.toLowerCase()) ?? key;
  return isCommand ? { ...seen, text: undefined } : seen;
}

const EDITING_COMMANDS: Record<string, string> = {
  KeyA: 'selectAll',
  KeyC: 'copy',
  KeyV: 'paste',
  KeyX: 'cut',
  KeyZ: 'undo',
  KeyY: 'redo',
};

/** Cocoa's key bindings, with Command and with Option. Shift extends a move to a selection. */
const MAC_COMMANDS: Record<string, string[]> = {
  ArrowLeft: ['moveToLeftEndOfLine', 'moveWordLeft'],
  ArrowRight: ['moveToRightEndOfLine', 'moveWordRight'],
  ArrowUp: ['moveToBeginningOfDocument', 'moveToBeginningOfParagraph'],
  ArrowDown: ['moveToEndOfDocument', 'moveToEndOfParagraph'],
  Backspace: ['deleteToBeginningOfLine', 'deleteWordBackward'],
  Delete: ['deleteToEndOfLine', 'deleteWordForward'],
};

/**
 * On macOS the application handles editing shortcuts, and CDP keys bypass it, so they are sent as `commands`.
 * `isMac` is about the keyboard: elsewhere Alt with an arrow does not edit.
 */
export function editingCommands({ code }: Key, modifiers: number, isMac = process.platform === 'darwin'): string[] {
  const { Alt, Control, Meta, Shift } = MODIFIER_BITS;
  const chord = modifiers & ~Shift;
  const motion = MAC_COMMANDS[code]?.[chord === Meta ? 0 : chord === Alt && isMac ? 1 : -1];
  if (motion) return [modifiers & Shift && motion.startsWith('move') ? `${motion}AndModifySelection` : motion];
  if (code === 'KeyZ' && (modifiers === (Control | Shift) || modifiers === (Meta | Shift))) return ['redo'];
  const command = modifiers === Control || modifiers === Meta ? EDITING_COMMANDS[code] : undefined;
  return command ? [command] : [];
}
