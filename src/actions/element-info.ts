import { nameOf } from '../page/aim';
import type { PageElement } from '../page/document';
import type { Operation } from '../page/operation';
import { refOf } from '../page/refs';
import type { ElementSummary } from '../protocol/content-script';

/** An element that an action worked on. */
export interface ElementInfo {
  ref: string;
  tag: string;
  role?: string;
  name: string;
  /** Finds it again in another run, within its frame and shadow root. */
  css: string;
  item?: ElementSummary['item'];
  sealed?: ElementSummary['sealed'];
  /** As a result names it. */
  description: string;
  /** How many elements the selector matched. */
  matches: number;
}

export function elementInfo(
  op: Operation,
  element: PageElement & { matches?: number },
  summary: ElementSummary,
): ElementInfo {
  const { tag, role, name, css, item, sealed } = summary;
  return {
    ref: refOf(op.tab, element),
    tag,
    role,
    name,
    css,
    item,
    sealed,
    description: nameOf(summary),
    matches: element.matches ?? 1,
  };
}

export function renderElement({ description, ref, matches }: ElementInfo): string {
  return `${description} [${ref}]${matches > 1 ? ` (one of ${matches} matches)` : ''}`;
}
