import { ToolError } from '../base/errors';
import type { Tab } from '../browser/tab';
import type { PageDocument, PageElement } from './document';

export const REF = /^\[?(?:ref=)?(e\d+)\]?$/;

// One counter for every tab and document, so that a ref can never come to mean another element.
let lastRef = 0;
const given = new WeakMap<PageDocument, Map<number, string>>();
const documentsWithRefs = new WeakMap<Tab, Set<PageDocument>>();

/** Refs are given only to elements that are shown, which keeps them short. */
export function refOf(tab: Tab, { doc, id }: PageElement): string {
  let refs = given.get(doc);
  if (!refs) {
    given.set(doc, (refs = new Map<number, string>()));
    documentsWithRefs.set(
      tab,
      new Set([...(documentsWithRefs.get(tab) ?? []), doc].filter((known) => known.isCurrent)),
    );
  }
  const ref = refs.get(id) ?? `e${++lastRef}`;
  refs.set(id, ref);
  return ref;
}

export function existingRef({ doc, id }: PageElement): string | undefined {
  return given.get(doc)?.get(id);
}

/** As long as any ref that one result is likely to be given, for measuring text before refs are spent on it. */
export function sampleRef(): string {
  return `e${lastRef + 500}`;
}

export function elementByRef(tab: Tab, ref: string): PageElement {
  for (const doc of documentsWithRefs.get(tab) ?? []) {
    for (const [id, known] of doc.isCurrent ? (given.get(doc) ?? []) : []) if (known === ref) return { doc, id };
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
