import type { OutlineOptions } from '../../protocol/outline';
import { refreshIndex, textContentOf } from './document-index';
import { findElement } from './ids';
import { lineage } from './tree';

const MIN_RUN_LENGTH = 12;
const LAST_ITEMS_KEPT = 2;
const PROSE = new Set(['p', 'pre', 'code']);
const MAX_SAVED_SAMPLES = 8;

interface Memory {
  walked: WeakSet<Element>;
  /** With the text that each had. */
  skipped: WeakMap<Element, string>;
}

const memories = new Map<string, Memory>();

/** A long run of similar items, and how far a walk has come in it. */
export interface Run {
  tag: string;
  /** Its last items, which are always walked. */
  tail: Element[];
  place: number;
  spent: number;
  gaps: number;
}

/** The run that an element's children form, if they do. */
export function runOf(parent: Element, children: Node[]): Run | undefined {
  if (children.length < MIN_RUN_LENGTH || PROSE.has(parent.localName)) return undefined;
  const elements = children.filter((node): node is Element => node.nodeType === Node.ELEMENT_NODE);
  const tag = elements[elements.length >> 1]?.localName;
  const alike = elements.reduce((count, element) => count + Number(element.localName === tag), 0);
  if (!tag || tag === 'br' || alike < MIN_RUN_LENGTH || alike < elements.length * 0.8) return undefined;
  return { tag, tail: elements.slice(-LAST_ITEMS_KEPT), place: 0, spent: 0, gaps: 0 };
}

/** Decides which items of long runs one walk visits, so that a huge page costs little and two walks can be compared. */
export class RunSampler {
  private readonly kept: Set<Element>;
  private readonly earlier: Memory | undefined;
  private readonly current: Memory | undefined;

  constructor({ keep, memory, compare }: OutlineOptions) {
    const target = keep === undefined ? undefined : findElement(keep);
    this.kept = new Set(target ? lineage(target) : []);
    if (memory === undefined) return;
    refreshIndex();
    this.earlier = compare ? memories.get(memory) : undefined;
    this.current = { walked: new WeakSet(), skipped: new WeakMap() };
    memories.delete(memory);
    memories.set(memory, this.current);
    if (memories.size > MAX_SAVED_SAMPLES) memories.delete(memories.keys().next().value ?? '');
  }

  /** `again` does not count against the run's limit; `resurfaced` was skipped last time and has changed since. */
  decide(item: Element, run: Run, hasRoom: boolean): 'walk' | 'again' | 'resurfaced' | 'skip' {
    const verdict = this.verdictOn(item, run, hasRoom);
    if (verdict === 'skip') this.current?.skipped.set(item, textContentOf(item));
    else this.current?.walked.add(item);
    return verdict;
  }

  private verdictOn(item: Element, { tail }: Run, hasRoom: boolean) {
    if (this.earlier?.walked.has(item)) return 'again';
    const earlierText = this.earlier?.skipped.get(item);
    if (earlierText !== undefined) return hasRoom && earlierText !== textContentOf(item) ? 'resurfaced' : 'skip';
    return hasRoom || this.kept.has(item) || tail.includes(item) ? 'walk' : 'skip';
  }
}
