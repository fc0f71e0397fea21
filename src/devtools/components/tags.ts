// Lists the tags of a template, and the calls that compiled JSX makes in their place.
import type { AnyNode, CallExpression } from 'acorn';
import { Parser } from 'htmlparser2';
import { oneLine } from '../../base/text';
import { childrenOf, parseCode } from '../debugger/scopes';
import { normalName, type Tag } from './tag-match';

const INTERPOLATION = /\{\{[^]*?\}\}|\$\{[^]*?\}/;
const LITERAL = /\/\/.*|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`/g;
const FACTORY = /(?:^|[._"])(?:jsx(?:s|DEV)?|createElement|createVNode|h)\d*(?:"\])?\)?$/;

/** Vue's and Angular's bindings count as computed attributes. Their directives leave none. */
function addAttribute(tag: Tag, written: string, value: string): void {
  const [, bound, event] = /^(?:(?::|v-bind:)([\w-]+)|(?:@|v-on:)([\w:-]+))/.exec(written) ?? [];
  const name = bound ?? (event && `on${event}`) ?? /^\[(?:attr\.)?([\w-]+)\]$/.exec(written)?.[1];
  if (written === 'v-bind') tag.hasSpread = true;
  else if (name) tag.attributes.set(normalName(name), tag.attributes.get(normalName(name)) ?? null);
  else if (!/^(v-|[#*[(.?$])/.test(written))
    tag.attributes.set(normalName(written), INTERPOLATION.test(value) ? null : value);
}

export function markupTags(text: string): Tag[] {
  const tags: Tag[] = [];
  let open: Tag | undefined;
  let pending = '';
  const takeText = () => {
    // Angular's control flow has braces.
    const parts = pending.split(INTERPOLATION).filter((part) => !/[{}]/.test(part));
    if (open && !/^(script|style|textarea)$/.test(open.name)) open.texts.push(...parts.map(oneLine).filter(Boolean));
    pending = '';
  };
  const parser: Parser = new Parser(
    {
      onopentag(name, attributes) {
        takeText();
        const isComponent = /[A-Z-]/.test(name) || /^(transition|teleport|suspense)$/.test(name);
        const [start, end] = [parser.startIndex, parser.endIndex + 1];
        open = { name, isComponent, attributes: new Map(), hasSpread: false, texts: [], start, end, parent: open };
        for (const [written, value] of Object.entries(attributes)) addAttribute(open, written, value);
        tags.push(open);
      },
      ontext: (part) => (pending += part),
      onclosetag() {
        takeText();
        open = open?.parent;
      },
    },
    { lowerCaseTags: false, recognizeSelfClosing: true },
  );
  parser.end(text);
  return tags;
}

/** The tags inside a script's strings, at their offsets in the script. */
export function tagsInStrings(script: string): Tag[] {
  return [...script.matchAll(LITERAL)].flatMap(({ 0: literal, index }) => {
    if (literal.startsWith('/') || !/<[a-z]/i.test(literal)) return [];
    const tags = markupTags(` ${literal.slice(1, -1)}`);
    for (const tag of tags) [tag.start, tag.end] = [tag.start + index, tag.end + index];
    return tags;
  });
}

const stringIn = (node: AnyNode | null | undefined) =>
  node?.type === 'Literal' && typeof node.value === 'string' ? node.value : null;

function callTag({ arguments: [type, props, ...rest], start, end }: CallExpression, script: string): Tag | undefined {
  if (!type) return undefined;
  const name = stringIn(type) ?? /([\w$]+)(?:"\])?$/.exec(script.slice(type.start, type.end))?.[1] ?? '';
  if (/Fragment\d*$/.test(name)) return undefined;
  const isComponent = stringIn(type) === null;
  const hasSpread = !!props && props.type !== 'ObjectExpression' && props.type !== 'Literal';
  const tag: Tag = { name, isComponent, attributes: new Map(), hasSpread, texts: [], start, end };
  // `createElement` takes children as arguments, where `jsxDEV` takes a key.
  let children: (AnyNode | null)[] = rest.some((one) => one.type === 'UnaryExpression') ? [] : rest;
  for (const property of props?.type === 'ObjectExpression' ? props.properties : []) {
    if (property.type === 'SpreadElement' || property.computed) tag.hasSpread = true;
    else {
      const { key, value } = property;
      const written = key.type === 'Identifier' ? key.name : (stringIn(key) ?? '');
      if (written === 'children') children = value.type === 'ArrayExpression' ? value.elements : [value];
      if (!/^(key|__self|__source)$/.test(written)) tag.attributes.set(normalName(written), stringIn(value));
    }
  }
  tag.attributes.delete('children');
  if (children.length) tag.attributes.set('children', null);
  tag.texts = children.map((child) => oneLine(stringIn(child) ?? '')).filter(Boolean);
  return tag;
}

/** None for code that does not parse. */
export function callTags(script: string): Tag[] {
  const tags: Tag[] = [];
  const stack: [AnyNode, Tag?][] = [];
  try {
    stack.push([parseCode(script)]);
  } catch {
    return [];
  }
  for (let next; (next = stack.pop());) {
    const [node, parent] = next;
    const callee =
      node.type === 'CallExpression' &&
      script.slice(Math.max(node.callee.start, node.callee.end - 30), node.callee.end);
    const isFactory = callee && FACTORY.test(callee) && !callee.endsWith('document.createElement');
    const tag = isFactory ? callTag(node, script) : undefined;
    if (tag) tags.push(Object.assign(tag, { parent }));
    for (const child of childrenOf(node).toReversed()) stack.push([child, tag ?? parent]);
  }
  return tags;
}
