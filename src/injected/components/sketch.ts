import type { Sketch } from '../../protocol/components';
import type { Member } from './objects';

const MAX_NODES = 30_000;
const MAX_PARENTS = 6;
const MAX_ATTRIBUTES = 40;
const MAX_TEXT_LENGTH = 1000;

/** A tree of DOM nodes, virtual nodes or fibers. */
export interface Tree<N> {
  children(node: N): N[];
  /** Undefined for a node that another template wrote, or that has no tag. */
  tagOf(node: N): string | undefined;
  describe(node: N): Omit<Sketch, 'tag'>;
}

export function attributesOf(members: Member[]): Sketch['attributes'] {
  const text = (value: unknown) => (typeof value === 'string' ? value.slice(0, MAX_TEXT_LENGTH) : null);
  return Object.fromEntries(members.slice(0, MAX_ATTRIBUTES).map(([name, value]) => [name, text(value)]));
}

/** Undefined if there is too much of it for a missing word to mean anything. */
export function textOf(node: Node | null | undefined): string | undefined {
  const text = node?.textContent?.replace(/\s+/g, ' ').trim();
  return text !== undefined && text.length <= MAX_TEXT_LENGTH ? text : undefined;
}

/** Describes a node, with its place among those that the same template wrote under `root`. */
export function sketchOf<N>(tree: Tree<N>, root: N, target: N): Sketch {
  type Visited = { node: N; tag: string; parent?: Visited };
  const visited: Visited[] = [];
  const stack: [N, Visited?][] = [[root]];
  for (let seen = 0, next; seen < MAX_NODES && (next = stack.pop()); seen++) {
    const [node, parent] = next;
    const tag = tree.tagOf(node);
    const entry = tag === undefined ? parent : { node, tag, parent };
    if (entry && entry !== parent) visited.push(entry);
    for (const child of tree.children(node).toReversed()) stack.push([child, entry]);
  }
  const describe = (one: Visited): Sketch => {
    const alike = visited.filter(({ tag }) => tag === one.tag);
    const place = (among: Visited[]): Sketch['overall'] => [among.indexOf(one), among.length];
    const sibling = place(alike.filter(({ parent }) => parent === one.parent));
    return { tag: one.tag, ...tree.describe(one.node), overall: place(alike), sibling };
  };
  const found = visited.find(({ node }) => node === target);
  if (!found) return { tag: tree.tagOf(target) ?? '', ...tree.describe(target) };
  const parents: Sketch[] = [];
  for (let at = found.parent; at && parents.length < MAX_PARENTS; at = at.parent)
    parents.push({ ...describe(at), text: undefined });
  return { ...describe(found), parents };
}

export function domSketch(element: Element, root: Element, isWritten = (_element: Element) => true): Sketch {
  const tree: Tree<Element> = {
    children: (node) => Array.from((node.shadowRoot ?? node).children),
    tagOf: (node) => (isWritten(node) ? node.localName : undefined),
    describe: (node) => ({
      attributes: attributesOf(Array.from(node.attributes, ({ name, value }) => [name, value])),
      text: node === element ? textOf(node) : undefined,
    }),
  };
  return sketchOf(tree, root, element);
}
