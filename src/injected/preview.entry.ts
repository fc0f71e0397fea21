import { memberTexts } from '../protocol/console';
import type { ObjectParts } from '../protocol/monitor';

const MAX_DEPTH = 4;
const MAX_ENTRIES = 30;
const MAX_VALUES = 300;
const MAX_STRING_LENGTH = 500;

const tagOf = (value: object) => Object.prototype.toString.call(value).slice(8, -1);

/** The members of a logged object, a few levels deep. No getter of the page's is called. */
export function partsOf(root: object): ObjectParts {
  const ancestors: object[] = [];
  let left = MAX_VALUES;

  function members(value: object): ObjectParts {
    const tag = tagOf(value);
    const parts: ObjectParts['parts'] = [];
    const isFull = () => parts.length >= MAX_ENTRIES || left <= 0;
    if (tag === 'Map' || tag === 'Set') {
      for (const [key, item] of (value as Map<unknown, unknown>).entries()) {
        if (isFull()) return { parts, more: true };
        parts.push([null, (tag === 'Map' ? `${show(key)} => ` : '') + show(item)]);
      }
      return { parts, more: false };
    }
    const length = Array.isArray(value) || ArrayBuffer.isView(value) ? ((value as unknown[]).length ?? 0) : undefined;
    const indexes =
      length === undefined
        ? undefined
        : Array.from({ length: Math.min(length, MAX_ENTRIES + 1) }, (_, index) => String(index));
    for (const name of indexes ??
      new Set([...Object.keys(value), ...(Object.hasOwn(value, 'cause') ? ['cause'] : [])])) {
      if (isFull()) return { parts, more: true };
      const property = Object.getOwnPropertyDescriptor(value, name);
      if (property) parts.push([name, property.get ? '(getter)' : show(property.value)]);
    }
    return { parts, more: (length ?? 0) > MAX_ENTRIES };
  }

  function nested(value: object): string {
    const tag = tagOf(value);
    // A worker has no DOM.
    const isNode = typeof Node === 'function' && value instanceof Node;
    if (isNode && value instanceof Element) return value.localName + (value.id && `#${value.id}`);
    if (isNode || tag === 'Window') return tag;
    if (tag === 'Date') return (value as Date).toJSON() ?? 'Invalid Date';
    if (['Error', 'DOMException', 'RegExp', 'URL'].includes(tag)) return String(value);
    if (ancestors.includes(value)) return '[Circular]';
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    const kind = tag === 'Object' ? (Object.getPrototypeOf(value)?.constructor?.name ?? tag) : tag;
    const label = kind === 'Object' || kind === 'Array' ? '' : `${kind} `;
    ancestors.push(value);
    const { parts, more } = ancestors.length > MAX_DEPTH ? { parts: [], more: true } : members(value);
    ancestors.pop();
    const keyText = (name: string) => (/^[\w$]+$/.test(name) ? name : JSON.stringify(name));
    const texts = memberTexts({ parts, more }, isList ? ((value as unknown[]).length ?? 0) : undefined, keyText);
    // What a promise or an object of the browser's holds is not in its own properties.
    const isOpaque = !isList && !['Object', 'Map', 'Set', 'Arguments', 'Module'].includes(tag);
    const inside = [...texts, ...(more || isOpaque ? ['…'] : [])].join(', ');
    return label + (isList ? `[${inside}]` : `{${inside}}`);
  }

  function show(value: unknown): string {
    left--;
    if (typeof value === 'string')
      return JSON.stringify(value.length > MAX_STRING_LENGTH ? `${value.slice(0, MAX_STRING_LENGTH)}…` : value);
    if (typeof value === 'function') return 'ƒ';
    if (Object.is(value, -0)) return '-0';
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value !== 'object' || value === null) return String(value);
    try {
      return nested(value);
    } catch {
      return '[Inaccessible]';
    }
  }

  ancestors.push(root);
  return members(root);
}
