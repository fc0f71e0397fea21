import { isObject, isProxy } from './internals';
import { Unread, classOf, isInstance, makerOf, membersOf, nameOf, open, own, unwrap, type Member } from './objects';

const MAX_DEPTH = 4;
const MAX_MEMBERS = 30;
const MIN_MEMBER_LENGTH = 24;

const clip = (text: string, max: number) => (text.length > max ? `${text.slice(0, Math.max(1, max - 1))}…` : text);

/** A controlled field keeps what was typed in state, under any name. */
function isPassword(text: string): boolean {
  const fields = document.querySelectorAll<HTMLInputElement>('input[type=password]');
  return text !== '' && Array.from(fields).some(({ value }) => value === text);
}

/** React notes a promise's result on it. */
const promiseText = (value: object) =>
  own(value, 'status') === 'fulfilled' ? `Promise of ${format(own(value, 'value'), 40, MAX_DEPTH - 1)}` : 'Promise';

function instanceText(value: object): string | undefined {
  if (isInstance(value, Unread)) return value.text;
  if (isInstance(value, Element)) return `<${value.localName}>`;
  if (isInstance(value, Date)) return Date.prototype.toJSON.call(value) ?? 'Invalid Date';
  if (isInstance(value, Error)) return `${classOf(value)}: ${own(value, 'message') ?? ''}`;
  if (isInstance(value, Promise)) return promiseText(value);
  return [EventTarget, Event].some((type) => isInstance<object>(value, type)) ? classOf(value) : undefined;
}

/** For objects whose members would say nothing. */
export function summaryOf(value: object): string | undefined {
  if (typeof value === 'function') return 'ƒ';
  if (isProxy(value)) return undefined;
  const builtIn =
    Object.getPrototypeOf(value) === Object.prototype || Array.isArray(value) ? undefined : instanceText(value);
  if (builtIn) return builtIn;
  if (Object.hasOwn(value, '_debugChunk')) return promiseText(value);
  if (own(value, '$$typeof') || own(value, '__v_isVNode')) {
    const type = own(value, 'type');
    return `<${typeof type === 'string' ? type : nameOf(type) || '…'}>`;
  }
  const isVueInstance = own(value, '_') && Object.hasOwn(value, '$el');
  return isVueInstance ? '[Vue component]' : undefined;
}

function listText(members: Member[], size: number, room: number, depth: number, isList: boolean): string {
  const parts: string[] = [];
  let left = room - 2;
  for (const [name, value] of members) {
    const label = isList ? '' : `${/^[\w$]+$/.test(name) ? name : JSON.stringify(clip(name, 40))}: `;
    if (parts.length && left < label.length + 6) break;
    // A list's first items show its shape, while each field of an object deserves a share.
    const share = isList ? left : Math.max(MIN_MEMBER_LENGTH, left / Math.min(3, members.length - parts.length));
    const part = label + format(value, Math.floor(share), depth + 1);
    parts.push(part);
    left -= part.length + 2;
    if (isList && left < part.length) break;
  }
  if (size > parts.length) parts.push(isList ? `… ${size - parts.length} more` : '…');
  return parts.join(', ');
}

/** A value on one line of about `room` characters. */
export function format(given: unknown, room: number, depth = 0): string {
  const value = unwrap(given);
  if (typeof value === 'string')
    return isPassword(value) ? '"[masked]"' : JSON.stringify(clip(value, Math.max(MIN_MEMBER_LENGTH, room)));
  if (!isObject(value)) return typeof value === 'bigint' ? `${value}n` : String(value);
  const target = open(value);
  if (!target) return 'Proxy';
  // What another proxy's traps would answer may differ from its target.
  const mark = isProxy(value) && !makerOf(value) ? 'Proxy of ' : '';
  const summary = summaryOf(target);
  if (summary) return mark + clip(summary, Math.max(MIN_MEMBER_LENGTH, room));
  const isList = Array.isArray(target) || isInstance(target, Set);
  const kind = classOf(target);
  const { members = [], size = 0 } = membersOf(target, depth < MAX_DEPTH && room > 12 ? MAX_MEMBERS : 0) ?? {};
  const inside = listText(members, size, room, depth, isList);
  return `${mark}${kind && kind !== 'Array' ? `${kind} ` : ''}${isList ? `[${inside}]` : `{${inside}}`}`;
}

export const formatMembers = (members: Member[], room: number): string =>
  `{${listText(members, members.length, room, 0, false)}}`;
