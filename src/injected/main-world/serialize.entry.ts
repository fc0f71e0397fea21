const MAX_DEPTH = 24;
const MAX_VALUES = 200_000;
const MAX_MARKUP_LENGTH = 300;

// By tag, since `instanceof` fails for values from another frame.
const tagOf = (value: object) => Object.prototype.toString.call(value).slice(8, -1);

function describeNode(node: Node): string {
  if (node.nodeType !== Node.ELEMENT_NODE)
    return `${node.nodeName} ${JSON.stringify((node.nodeValue ?? node.baseURI).slice(0, MAX_MARKUP_LENGTH))}`;
  const { outerHTML } = node as Element;
  return outerHTML.length > MAX_MARKUP_LENGTH ? `${outerHTML.slice(0, MAX_MARKUP_LENGTH)}…` : outerHTML;
}

function primitive(value: unknown): unknown {
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'symbol' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
  if (typeof value === 'function') return `[Function ${value.name || 'anonymous'}]`;
  return value;
}

/** JSON for any value, readable where `JSON.stringify` would give `{}` or throw. */
export function serialize(root: unknown): string {
  const ancestors: object[] = [];
  let left = MAX_VALUES;

  function list(items: Iterable<unknown>): unknown[] {
    const result = [];
    for (const item of items) {
      if (left <= 0) return [...result, '[more items]'];
      result.push(convert(item));
    }
    return result;
  }

  function record(value: object, keys: string[]): Record<string, unknown> {
    const read = (key: string) => {
      try {
        return convert(Reflect.get(value, key));
      } catch (error) {
        return `[Threw ${String(error)}]`;
      }
    };
    return Object.fromEntries(keys.map((key) => [key, read(key)]));
  }

  function compound(value: object): unknown {
    const tag = tagOf(value);
    if (tag === 'Window') return `[Window ${(value as Window).location.href}]`;
    if ('nodeType' in value && 'cloneNode' in value) return describeNode(value as Node);
    if (Array.isArray(value)) return list(value);
    if (tag === 'Error' || value instanceof Error)
      return record(value, ['name', 'message', 'stack', 'cause', ...Object.keys(value)]);
    if (['RegExp', 'String', 'Number', 'Boolean', 'BigInt', 'Symbol', 'Range', 'Selection'].includes(tag))
      return String(value);
    if (tag === 'Date') return (value as Date).toJSON() ?? 'Invalid Date';
    if (tag === 'Map' || tag === 'Set') return { [tag]: list(value as Iterable<unknown>) };
    if ('toJSON' in value && typeof value.toJSON === 'function') return convert(value.toJSON());
    if (Symbol.iterator in value && !/Generator|Iterator|Storage|CSSStyle/.test(tag))
      return list(value as Iterable<unknown>);
    const keys = Object.keys(value);
    // The browser's own objects keep their data in getters on the prototype.
    if (tag !== 'Object' && tag !== 'Storage') {
      for (const key in value)
        if (!keys.includes(key) && !/^[A-Z_]+$/.test(key) && typeof Reflect.get(value, key) !== 'function')
          keys.push(key);
    }
    const kind = tag === 'Object' ? (value.constructor?.name ?? tag) : tag;
    return keys.length || kind === 'Object' ? record(value, keys) : `[${kind}]`;
  }

  function convert(value: unknown): unknown {
    left--;
    if (typeof value !== 'object' || value === null) return primitive(value);
    if (ancestors.includes(value)) return '[Circular]';
    if (ancestors.length >= MAX_DEPTH || left <= 0) return `[${tagOf(value)}]`;
    ancestors.push(value);
    try {
      return compound(value);
    } catch {
      return '[Inaccessible]';
    } finally {
      ancestors.pop();
    }
  }

  return JSON.stringify(convert(root)) ?? 'null';
}
