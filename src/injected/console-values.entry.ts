import type { Members } from '../protocol/console';

const MAX_ATTRIBUTE_LENGTH = 200;
const MAX_INLINE_TEXT_LENGTH = 80;
const MAX_TEXT_LENGTH = 2000;
const WITH_ENTRIES = ['Map', 'Headers', 'FormData', 'URLSearchParams'];

const tagOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);
const clip = (text: string, max: number) => (text.length > max ? `${text.slice(0, max)}…` : text);

function childrenOf(node: Node): Node[] {
  const { shadowRoot, content, contentDocument } = node as Partial<HTMLTemplateElement & HTMLIFrameElement>;
  const inner = [shadowRoot, node.nodeName === 'TEMPLATE' && content, contentDocument].filter((one) => !!one);
  return [...inner, ...node.childNodes].filter((child) => child.nodeType !== 3 || child.nodeValue?.trim());
}

/** `subtype` is the browser's, which knows the nodes and lists of every frame. */
export function membersOf(value: object, subtype: string): Members {
  const tag = tagOf(value);
  if (subtype === 'node') return { kind: 'children', count: childrenOf(value as Node).length };
  if (subtype === 'array' || subtype === 'typedarray') return { kind: 'indexes', count: (value as unknown[]).length };
  if (subtype === 'set') return { kind: 'items', count: (value as Set<unknown>).size };
  if (subtype === 'map') return { kind: 'entries', count: (value as Map<unknown, unknown>).size };
  if (WITH_ENTRIES.includes(tag)) return { kind: 'entries', count: [...(value as Headers)].length };
  return { kind: 'keys', count: Reflect.ownKeys(value).length };
}

/** Some members, since the browser would send every one of a million. An entry takes two places in a list. */
export function slice(value: object, kind: Members['kind'], from: number, to: number): object {
  if (kind === 'children') return childrenOf(value as Node).slice(from, to);
  if (kind === 'items') return [...(value as Set<unknown>)].slice(from, to);
  if (kind === 'entries') return [...(value as Map<unknown, unknown>)].slice(from, to).flat();
  const keys =
    kind === 'keys' ? Reflect.ownKeys(value).slice(from, to) : Array.from({ length: to - from }, (_, at) => from + at);
  const part = Object.create(null) as object;
  for (const key of keys) {
    const descriptor = Object.getOwnPropertyDescriptor(value, key);
    if (descriptor) Object.defineProperty(part, key, descriptor);
  }
  return part;
}

function markupOf(node: Node): string {
  const text = node.nodeValue ?? '';
  if (node.nodeType === 3) return JSON.stringify(clip(text, MAX_TEXT_LENGTH));
  if (node.nodeType === 8) return `<!--${clip(text, MAX_TEXT_LENGTH)}-->`;
  if (node.nodeType === 10) return `<!DOCTYPE ${node.nodeName}>`;
  if (tagOf(node) === 'ShadowRoot') return `#shadow-root (${(node as ShadowRoot).mode})`;
  if (node.nodeType !== 1) return node.nodeName;
  const { localName, attributes } = node as Element;
  const written = [...attributes].map(
    ({ name, value }) => ` ${name}${value && `="${clip(value, MAX_ATTRIBUTE_LENGTH).replaceAll('"', '&quot;')}"`}`,
  );
  const start = `<${localName}${written.join('')}>`;
  const [first, second] = childrenOf(node);
  // Only the browser knows which elements have no end tag.
  if (!first) return (node as Element).outerHTML.endsWith(`</${localName}>`) ? `${start}</${localName}>` : start;
  const inside = !second && first.nodeType === 3 ? clip(first.nodeValue?.trim() ?? '', MAX_INLINE_TEXT_LENGTH) : '…';
  return `${start}${inside}</${localName}>`;
}

export function markupsOf(...nodes: object[]): string[] {
  return nodes.map((node) => markupOf(node as Node));
}

/** A value for the clipboard: a string as it is, an element as HTML, and an object as JSON. */
export function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value);
  if ('nodeType' in value && 'outerHTML' in value) return String(value.outerHTML);
  if (tagOf(value) === 'Error') return (value as Error).stack ?? String(value);
  const ancestors: { original: unknown; plain: unknown }[] = [];
  function replace(this: unknown, _key: string, item: unknown): unknown {
    if (typeof item === 'bigint') return String(item);
    if (typeof item !== 'object' || item === null) return item;
    while (ancestors.length && ancestors.at(-1)?.plain !== this) ancestors.pop();
    if (ancestors.some(({ original }) => original === item)) return '[Circular]';
    const tag = tagOf(item);
    const plain = tag === 'Set' || WITH_ENTRIES.includes(tag) ? [...(item as Iterable<unknown>)] : item;
    ancestors.push({ original: item, plain });
    return plain;
  }
  return JSON.stringify(value, replace, 2);
}

/** Keeps a value as the first free one of `temp1`, `temp2` and so on. */
export function store(value: unknown): string {
  let number = 1;
  while (`temp${number}` in globalThis) number++;
  Reflect.set(globalThis, `temp${number}`, value);
  return `temp${number}`;
}

interface Loan {
  lent: Map<string, unknown>;
  copied?: { value: unknown };
}

/** Defines the prompt's own names, such as `$0` and `copy`, where the page has none of its own. */
export function lend(names: string[], ...values: unknown[]): object {
  const loan: Loan = { lent: new Map() };
  const copy = (value: unknown) => void (loan.copied = { value });
  names.forEach((name, at) => {
    const value = name === 'copy' ? copy : values[at];
    if (Object.hasOwn(globalThis, name)) return;
    Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });
    loan.lent.set(name, value);
  });
  return loan;
}

/** Removes those names, unless the code has assigned to them. Returns what it gave to `copy`. */
export function takeBack(loan: object): string | undefined {
  const { lent, copied } = loan as Loan;
  for (const [name, value] of lent)
    if (Object.is(Object.getOwnPropertyDescriptor(globalThis, name)?.value, value))
      Reflect.deleteProperty(globalThis, name);
  return copied && textOf(copied.value);
}
