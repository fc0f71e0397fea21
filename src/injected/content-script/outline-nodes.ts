import type { OutlineNode } from '../../protocol/outline';
import type { Clipping } from './clipping';
import { idOf } from './ids';
import { INTERACTIVE_ROLES, NAMED_BY_CONTENT } from './roles';
import { squash } from './visibility';

/** These say nothing unless they have a name. */
const ROLES_NEEDING_A_NAME = new Set(['region', 'group', 'img', 'image', 'figure']);

/** What the ancestors mean for an element. */
export interface InheritedState extends Clipping {
  hidden: boolean;
  transparent?: boolean;
  inert?: boolean;
  pointer: boolean;
  depth: number;
  /** Down to this depth, similar siblings are the items of a menu. Where nothing is known to listen, they stay `text`. */
  menu?: { depth: number; role: 'clickable' | 'text' };
  /** Inside a control, which takes the clicks. */
  inControl: boolean;
  /** Inside a label whose text is already its control's name. */
  mute: boolean;
}

/** Collects the nodes of one parent, joining inline text into runs. */
export class Sink {
  readonly nodes: OutlineNode[] = [];
  private text = '';
  private states: string | undefined;
  private parts = 0;

  constructor(public block: Element) {}

  addText(text: string, { hidden, transparent, clipped }: InheritedState): void {
    const states = hidden ? 'hidden' : transparent ? 'transparent' : clipped ? 'clipped' : undefined;
    if (states !== this.states) this.flush();
    this.states = states;
    this.text += text;
  }

  hasText(): boolean {
    return this.text.trim() !== '';
  }

  add(...nodes: OutlineNode[]): void {
    this.flush();
    for (const node of nodes) this.nodes.push(node);
  }

  /** Text inside is a run of its own, which belongs to this block. */
  inBlock(block: Element, fill: () => void): void {
    this.flush();
    const [outer, parts] = [this.block, this.parts];
    [this.block, this.parts] = [block, 0];
    fill();
    this.flush();
    [this.block, this.parts] = [outer, parts];
  }

  flush(): OutlineNode[] {
    const name = this.text && squash(this.text);
    if (name) this.nodes.push({ role: 'text', id: idOf(this.block), part: this.parts++, name, states: this.states });
    this.text = '';
    return this.nodes;
  }
}

export const holds = (nodes: OutlineNode[], test: (node: OutlineNode) => unknown): boolean =>
  nodes.some(
    (node) =>
      test(node) ||
      holds(node.children ?? [], test) ||
      node.cells?.some((cell) => typeof cell !== 'string' && holds(cell, test)),
  );
export const sizeOf = (nodes: OutlineNode[]): number =>
  nodes.reduce((sum, node) => sum + 1 + sizeOf(node.children ?? []), 0);
export const isPlainText = (node: OutlineNode) => node.role === 'text' && !node.states && !node.interactive;

/** Gives a node its children, without what its name already says. A node that would add nothing is replaced by them. */
export function complete(node: OutlineNode, children: OutlineNode[]): OutlineNode[] {
  const { role, name = '' } = node;
  const repeatsName = (child: OutlineNode) =>
    !child.interactive &&
    !child.children &&
    (NAMED_BY_CONTENT.has(role) ? name.includes(child.name ?? '\0') : child.role === 'text' && child.name === name);
  const kept = name ? children.filter((child) => !repeatsName(child)) : children;
  if (!node.interactive) {
    if (ROLES_NEEDING_A_NAME.has(role) && !name) return kept;
    if (role === 'listitem' && kept.length <= 1) return kept;
    if (
      !kept.length &&
      !name &&
      node.value === undefined &&
      !['iframe', 'canvas', 'video', 'audio', 'progressbar'].includes(role)
    )
      return [];
  }
  const [only] = kept;
  if (!name && !INTERACTIVE_ROLES.has(role) && only && kept.length === 1 && isPlainText(only))
    return [{ ...node, name: only.name }];
  return [kept.length ? { ...node, children: kept } : node];
}

/** An element without a role that takes clicks. One that only delegates events for the controls inside it does not count. */
export function clickable(node: OutlineNode, children: OutlineNode[], showsPointer: boolean): OutlineNode[] {
  const onlyWraps = children.length === 1 && children[0]?.interactive;
  const isMenu = children.length > 1 && children.every((child) => child.role === 'clickable');
  if (onlyWraps || isMenu || (!showsPointer && holds(children, (child) => child.interactive))) return children;
  const text = children.every(isPlainText) ? children.map((child) => child.name).join(' ') : undefined;
  if (text !== undefined && !node.name) return [{ ...node, interactive: true, name: text || undefined }];
  return complete({ ...node, interactive: true }, children);
}
