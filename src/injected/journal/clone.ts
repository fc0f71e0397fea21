/** The values that IndexedDB holds, as JSON. Anything but a primitive is a list that starts with its kind. */

type Encoded = string | number | boolean | null | [kind: string, ...parts: unknown[]];

const MAX_DEPTH = 100;

const base64 = (bytes: Uint8Array) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
export const bufferOf = (text: unknown) => Uint8Array.from(atob(text as string), (char) => char.charCodeAt(0)).buffer;

export async function encode(value: unknown, depth = 0): Promise<Encoded> {
  const all = (items: Iterable<unknown>) => Promise.all(Array.from(items, (item) => encode(item, depth + 1)));
  if (depth > MAX_DEPTH) throw new Error('the value is circular');
  if (value === undefined) return ['undefined'];
  if (typeof value === 'bigint') return ['bigint', String(value)];
  if (typeof value === 'number' && !Number.isFinite(value)) return ['number', String(value)];
  if (typeof value !== 'object' || value === null) return value as Encoded;
  if (Array.isArray(value)) return ['Array', ...(await all(value))];
  if (value instanceof Date) return ['Date', value.getTime()];
  if (value instanceof Map) return ['Map', ...(await all(value))];
  if (value instanceof Set) return ['Set', ...(await all(value))];
  if (value instanceof ArrayBuffer) return ['ArrayBuffer', base64(new Uint8Array(value))];
  if (ArrayBuffer.isView(value))
    return ['view', value.constructor.name, base64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))];
  if (value instanceof Blob)
    return ['Blob', base64(new Uint8Array(await value.arrayBuffer())), value.type, (value as Partial<File>).name];
  return ['Object', ...(await all(Object.entries(value)))];
}

export function decode(value: unknown): unknown {
  if (!Array.isArray(value)) return value;
  const [kind, ...parts] = value as [string, ...string[]];
  const [first = '', second = '', third] = parts;
  const entries = () => parts.map(decode) as [string, unknown][];
  const decoders: Record<string, () => unknown> = {
    bigint: () => BigInt(first),
    number: () => Number(first),
    Array: entries,
    Date: () => new Date(first),
    Map: () => new Map(entries()),
    Set: () => new Set(entries()),
    Object: () => Object.fromEntries(entries()),
    ArrayBuffer: () => bufferOf(first),
    view: () => new (Reflect.get(globalThis, first) as typeof DataView)(bufferOf(second)),
    Blob: () =>
      third ? new File([bufferOf(first)], third, { type: second }) : new Blob([bufferOf(first)], { type: second }),
  };
  return decoders[kind]?.();
}
