import { modifierBit, parseChord, underModifiers } from '../../page/keys';
import type { Step } from '../format';
import { literal } from './literal';

/**
 * A chord in Playwright's key names. It knows no aliases such as `Esc`, and sends the `A` of `Control+A` as a capital.
 * Undefined if a key is not on the US layout, which is all that it has.
 */
export function playwrightChord(chord: string): string | undefined {
  const [keys, onMac] = [parseChord(chord, 'linux'), parseChord(chord, 'darwin')];
  const modifiers = keys.reduce((bits, key) => bits | modifierBit(key), 0);
  if (keys.some(({ code }) => !code)) return undefined;
  const names = keys.map((key, at) => {
    if (key.key !== onMac[at]?.key) return 'ControlOrMeta';
    return key.code === 'Space' ? key.code : underModifiers(key, modifiers).key;
  });
  return names.join('+');
}

export function pressCode(chord: string, method = 'press'): string {
  const name = playwrightChord(chord);
  return name
    ? `page.keyboard.${method}(${literal(name)})`
    : `page.keyboard.insertText(${literal(method === 'up' ? '' : chord)})`;
}

export function keyboardCode({ arguments: args = {} }: Step<'keyboard_action'>): string[] {
  const held: string[] = [...(args.modifiers ?? [])];
  if (args.action_type === 'type')
    return [`page.keyboard.type(${literal(args.text)}${args.delay ? `, ${literal({ delay: args.delay })}` : ''})`];
  if (args.action_type === 'down' || args.action_type === 'up') return [pressCode(args.key ?? '', args.action_type)];
  const pressed: string[] = [];
  for (const key of args.keys ?? [args.key ?? '']) {
    if (args.keys && parseChord(key).every(modifierBit)) held.push(key);
    else pressed.push(pressCode([...held, key].join('+')));
  }
  return pressed;
}
