import { valueText } from './format';

/** The value that a trace looks for. */
export interface Wanted {
  /** As the response's JSON had it. */
  value?: unknown;
  /** Its property name there. */
  key?: string;
  /** Its whole path there. */
  path?: string;
  /** For a page: a text that shows the value, maybe among other words. */
  text?: string;
}

/** A place where a step had the wanted value, or a property of its name. */
export interface Holder {
  /** `quote.total` */
  path: string;
  value: string;
  /** The property's name is the wanted one. */
  isNamed: boolean;
  isEqual: boolean;
}

const MAX_VISITS = 3000;
const MAX_DEPTH = 8;
const MAX_HOLDERS = 4;
const MAX_VALUE_LENGTH = 70;
const MIN_PART_LENGTH = 2;
/** Links to a framework's internals: sockets, React's owners, Svelte's renderer. */
const INTERNAL = /^(_|\$\$|(socket|client|connection|req|res|node)$)/;

const dataEntries = (value: object): [string, unknown][] =>
  Object.keys(Array.isArray(value) ? value.slice(0, MAX_VISITS) : value).map((key) => [
    key,
    Object.getOwnPropertyDescriptor(value, key)?.value,
  ]);

/** Whether JSON would turn the value into `json`. */
function serializesAs(value: unknown, json: unknown): boolean {
  if (value instanceof Date) return value.toJSON() === json;
  if (typeof value === 'number' && !Number.isFinite(value)) return json === null;
  if (typeof value !== 'object' || !value || typeof json !== 'object' || !json) return value === json;
  if (
    Array.isArray(value) !== Array.isArray(json) ||
    (Array.isArray(json) && json.length !== (value as unknown[]).length)
  )
    return false;
  const entries = dataEntries(value).filter(([, item]) => item !== undefined && typeof item !== 'function');
  return (
    entries.length === Object.keys(json).length &&
    entries.every(([key, item]) => serializesAs(item, (json as Record<string, unknown>)[key]))
  );
}

function isShownIn(value: unknown, text: string): boolean {
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const part = String(value).trim();
  const at = part.length >= MIN_PART_LENGTH ? text.indexOf(part) : -1;
  return part === text || (at >= 0 && !/\w/.test(text[at - 1] ?? '') && !/\w/.test(text[at + part.length] ?? ''));
}

/** Searches variables, nearest first. No getter is called. */
export function findHolders(variables: [string, unknown][], wanted: Wanted): Holder[] {
  const holders: Holder[] = [];
  const seen = new Set<unknown>();
  const queue = variables.map(([key, value]) => ({ path: key, key, value, depth: 0 }));
  for (const { path, key, value, depth } of queue) {
    const isEqual = wanted.text === undefined ? serializesAs(value, wanted.value) : isShownIn(value, wanted.text);
    const isNamed = key === wanted.key;
    if (isEqual || (isNamed && value !== undefined))
      holders.push({ path, value: valueText(value, MAX_VALUE_LENGTH), isNamed, isEqual });
    if (typeof value !== 'object' || !value || ArrayBuffer.isView(value) || seen.has(value)) continue;
    if (depth >= MAX_DEPTH || queue.length > MAX_VISITS) continue;
    seen.add(value);
    for (const [name, item] of dataEntries(value)) {
      if (!INTERNAL.test(name) || name === wanted.key)
        queue.push({
          path: Array.isArray(value) ? `${path}[${name}]` : `${path}.${name}`,
          key: name,
          value: item,
          depth: depth + 1,
        });
    }
  }
  const rank = ({ isEqual, isNamed }: Holder) => 2 * Number(isEqual) + Number(isNamed);
  return holders.sort((a, b) => rank(b) - rank(a)).slice(0, MAX_HOLDERS);
}
