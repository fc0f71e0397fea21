import { ToolError } from '../base/errors';
import type { Tab } from '../browser/tab';
import type { PageElement } from './document';

export const REF = /^\[?(?:ref=)?(e\d+)\]?$/;

// One counter for every tab and document, so that a ref can never come to mean another element.
let lastRef = 0;

/** Refs are given only to elements that are shown, which keeps them short. */
export function refOf(tab: Tab, { doc, id }: PageElement): string {
  const { refs } = doc;
  const documents = tab.state.documentsWithRefs;
  if (!documents.has(doc)) {
    for (const known of documents) if (!known.isCurrent) documents.delete(known);
    documents.add(doc);
  }
  const ref = refs.get(id) ?? `e${++lastRef}`;
  refs.set(id, ref);
  return ref;
}

export function existingRef({ doc, id }: PageElement): string | undefined {
  return doc.refs.get(id);
}

/** A placeholder at least as long as the next refs, for measuring text without allocating any. */
export function sampleRef(): string {
  return `e${lastRef + 500}`;
}

export function elementByRef(tab: Tab, ref: string): PageElement {
  for (const doc of tab.state.documentsWithRefs) {
    for (const [id, known] of doc.isCurrent ? doc.refs : []) if (known === ref) return { doc, id };
  }
  throw staleRef(ref);
}

export function staleRef(ref: string): ToolError {
  return new ToolError(
    'E_STALE_REF',
    `${ref} is not in this page any more, or never was`,
    'Call read_page or find for a fresh ref.',
  );
}
