import type { PageElement } from '../../page/document';
import { focusedElement } from '../../page/frame-geometry';
import { locate } from '../../page/locate';
import type { Operation } from '../../page/operation';
import type { ElementSummary } from '../../protocol/content-script';

export interface KeyTarget {
  element: PageElement;
  summary: ElementSummary;
  /** Focuses the element, unless it is the one that already had the focus. */
  focus(): Promise<void>;
}

/** Where keys will go: to the selected element, or else to the one that has the focus. */
export async function keyTarget(op: Operation, selector: string | undefined): Promise<KeyTarget> {
  const element = selector === undefined ? await focusedElement(op) : await locate(op, { selector });
  const { doc, id } = element;
  return {
    element,
    summary: await doc.call(op, 'summarize', id),
    focus: () => (selector === undefined ? Promise.resolve() : doc.call(op, 'focus', id, 'end')),
  };
}
