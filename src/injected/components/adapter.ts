import type { Clue, Framework } from '../../protocol/components';
import type { Callable } from './internals';
import type { Member } from './objects';

/** Identifies one piece of an instance's state, more cheaply than its name. */
export type Slot = string | number;

export interface Variable {
  name: string;
  value: unknown;
  group: 'state' | 'context' | 'stores';
  slot?: Slot;
  /** It only names the reason for a render. */
  hidden?: boolean;
}

export interface Store {
  key: object;
  name: string;
  value: unknown;
  /** Its class, where it may be a library's. */
  code?: Callable;
}

/** A mounted component. */
export interface Instance {
  /** The same for as long as it is mounted. */
  key: object;
  /** A function that its source file defines, the same for every instance. It tells whose component this is. */
  code: Callable | undefined;
  name: string;
  /** Its definition, where the framework knows that better than `code` does. */
  definition?: { file: string; line?: number };
  /** For a server component, which has no code here: a stack that starts inside it. */
  stack?(): string | undefined;
  site(): Written | undefined;
  props(): Member[];
  variables(): Variable[];
  /** The state that the app can write. It is read before every action, so it must be quick. */
  slots(): [Slot, unknown][];
}

/** A tag in a template or in JSX. */
export interface Written {
  tag: string;
  owner?: Instance;
  /** The component around it, for a tag whose owner is missing or only a guess. */
  outer?: Instance;
  clue(): Clue | undefined;
  /** The listeners that a component is given there. */
  handlers?: Member[];
  /** The owner is a guess, which holds only if the clue leads to a line. */
  optional?: boolean;
}

export interface Mounted {
  instance: Instance;
  parent?: Mounted;
}

/** Why a component rendered: a phrase, or the slot that changed. `byParent` puts the cause where it is written. */
export type Reason = { text: string; byParent?: boolean } | { slot: Slot };
export type NoteRender = (instance: Instance, ms: number | undefined, reasons: Reason[]) => void;

/** What one framework's development build tells. `nodes` are where to look for its roots. */
export interface Adapter {
  framework: Framework;
  /** Undefined if it did not render the element. */
  siteOf(element: Element): Written | undefined;
  /** For an element inside one of its own, which it may have inserted as static HTML. */
  guessSite?(element: Element, around: Written): Written | undefined;
  /** Handlers that it calls from a listener of its own. */
  handlersOn(element: Element): Member[];
  /** Parents first. */
  mounted(nodes: Node[]): Mounted[];
  /** Drops what is plainly a library's, without asking the host. */
  likelyOwn?(all: Mounted[]): Mounted[];
  stores?(all: Mounted[], likelyOwn: Mounted[]): Store[];
  /** Returns the function that stops it. */
  recordRenders(nodes: Node[], note: NoteRender): () => void;
}

export const MAX_INSTANCES = 20_000;
export const MOUNTED: Reason[] = [{ text: 'mounted' }];

export function chainFrom<T>(first: T | undefined | null, next: (item: T) => T | undefined | null): T[] {
  const chain: T[] = [];
  for (let item = first; item && chain.length < 2000; item = next(item)) chain.push(item);
  return chain;
}

export const ancestry = (element: Element): Element[] =>
  chainFrom(element, (at) => at.parentElement ?? (at.getRootNode() as ShadowRoot).host);

/** The document and its first elements, breadth first, because roots lie near the top. */
export function topNodes(limit: number): Node[] {
  const nodes: ParentNode[] = [document];
  for (let at = 0; at < nodes.length; at++) {
    for (const parent of [nodes[at], (nodes[at] as Element).shadowRoot])
      for (let child = parent?.firstElementChild; child && nodes.length < limit; child = child.nextElementSibling)
        if (child !== document.head) nodes.push(child);
  }
  return nodes;
}

export const fileStem = (file = ''): string => /([^/\\]+?)\.\w+(\?.*)?$/.exec(file)?.[1] ?? '';
