import { within } from '../base/async';
import { ToolError, hasCode, ignore, invalidArgs } from '../base/errors';
import { quote } from '../base/text';
import type { Query, Reach } from '../protocol/content-script';
import { PageDocument, readFrames, type PageElement } from './document';
import type { Operation } from './operation';
import { REF, elementByRef, staleRef } from './refs';

export const FIND_TIMEOUT_MS = 5000;
// Some changes cause no DOM mutation, such as a stylesheet loading, so a wait also polls at this interval.
const MAX_POLL_INTERVAL_MS = 150;
const MIN_POLL_INTERVAL_MS = 8;

const HAS_TEXT = /^(.*):(?:has-text|contains)\((["'])(.+)\2\)$/s;

export interface Target {
  selector: string;
  selector_type?: Query['kind'];
  index?: number;
  /** Only matches whose text holds this. */
  containing?: string;
}

export interface Found {
  count: number;
  elements: PageElement[];
  firstVisible?: PageElement;
  /** That element is not transparent, clipped away or off the page. */
  seen?: boolean;
  /** Of that element, if it was asked for, and the element is in the main frame. */
  reach?: Reach;
}

export interface Located extends PageElement {
  /** How many elements the selector matched. */
  matches: number;
}

/** How a selector is read. */
export function parseSelector({ selector, selector_type }: Target): Query | { kind: 'ref'; value: string } {
  const text = selector.trim();
  const ref = REF.exec(text)?.[1];
  if (ref && selector_type !== 'text') return { kind: 'ref', value: ref };
  const [, prefix, rest = text] = /^(css|xpath|text)=(.*)$/s.exec(text) ?? [];
  const kind =
    selector_type ?? (prefix as Query['kind'] | undefined) ?? (/^(\.{0,2}\/|\()/.test(text) ? 'xpath' : 'css');
  const value = prefix === kind ? rest : text;
  if (!value.trim()) throw invalidArgs('The selector is empty', 'Give a ref (e12), CSS, XPath or text=Save.');
  // Models know this form from other tools.
  const [, css, , containing] = (kind === 'css' && HAS_TEXT.exec(value)) || [];
  return containing ? { kind, value: css || '*', containing } : { kind, value };
}

/** What matches now, in all frames and shadow roots. At most `limit` elements are returned; all are counted. */
export async function findAll(op: Operation, target: Target, limit: number, withReach = false): Promise<Found> {
  const query = parseSelector(target);
  if (query.kind === 'ref') {
    const element = elementByRef(op.tab, query.value);
    op.sites.checkRead(element.doc.frame.siteUrl);
    const [{ visible, seen }, reach] = await Promise.all([
      element.doc.call(op, 'summarize', element.id),
      withReach && !element.doc.frame.parent ? element.doc.call(op, 'reach', element.id) : undefined,
    ]).catch((error: unknown) => {
      throw hasCode(error, 'E_STALE_REF') ? staleRef(query.value) : error;
    });
    if (target.containing && !(await element.doc.call(op, 'holdsText', element.id, target.containing)))
      return { count: 0, elements: [] };
    return { count: 1, elements: [element], firstVisible: visible ? element : undefined, seen, reach };
  }
  const frames = await readFrames(op, async (doc) => ({
    doc,
    ...(await doc.throughClosedRoots(op, () =>
      doc.call(
        op,
        'select',
        { ...query, containing: target.containing ?? query.containing },
        limit,
        withReach && !doc.frame.parent,
      ),
    )),
  }));
  const visible = frames.find((frame) => frame.seen) ?? frames.find((frame) => frame.firstVisible !== undefined);
  return {
    seen: visible?.seen,
    reach: visible?.reach,
    count: frames.reduce((sum, frame) => sum + frame.count, 0),
    elements: frames.flatMap(({ doc, ids }) => ids.map((id) => ({ doc, id }))).slice(0, limit),
    firstVisible: visible?.firstVisible === undefined ? undefined : { doc: visible.doc, id: visible.firstVisible },
  };
}

/** The element that an action would take now, or why there is none. */
export async function pick(
  op: Operation,
  target: Target,
  { withReach = false } = {},
): Promise<(Located & { reach?: Reach }) | ToolError> {
  const { index, selector } = target;
  const { count, elements, firstVisible, reach } = await findAll(
    op,
    target,
    (index ?? 0) + 1,
    withReach && index === undefined,
  );
  const element = index === undefined ? (firstVisible ?? elements[0]) : elements[index];
  if (element) return { ...element, matches: count, reach };
  return count
    ? new ToolError(
        'E_SELECTOR_NOT_FOUND',
        `${quote(selector, 200)} has ${count} matches, so none at index ${index}`,
        'Positions count from 0.',
      )
    : new ToolError(
        'E_SELECTOR_NOT_FOUND',
        `Nothing matches ${quote(selector, 200)}`,
        /^\p{Lu}[\p{L}\d ]*$/u.test(selector)
          ? `To match by text, give text=${selector}.`
          : 'Call find or read_page to see what is there.',
      );
}

/** Whether the error only means that the element was re-rendered between two steps, and can be located again. */
export function wasReplaced(error: unknown, target: Target): error is ToolError {
  return hasCode(error, 'E_STALE_REF') && parseSelector(target).kind !== 'ref';
}

/** Resolves when something in the page may have changed. */
export async function nextPageChange(op: Operation): Promise<void> {
  const changes = op.readableFrames().map((frame) =>
    PageDocument.of(frame)
      .call(op, 'nextChange', MAX_POLL_INTERVAL_MS)
      .then((watched) => (watched ? undefined : op.sleep(MAX_POLL_INTERVAL_MS)))
      .catch(ignore),
  );
  await Promise.all([within(MAX_POLL_INTERVAL_MS, Promise.race(changes)), op.sleep(MIN_POLL_INTERVAL_MS)]);
}

/** Tries again on each change to the page, until the attempt gives something other than an error or `ms` have passed. */
export async function retry<T>(op: Operation, ms: number, attempt: () => Promise<T | ToolError>): Promise<T> {
  const end = performance.now() + ms;
  try {
    for (;;) {
      const result = await attempt();
      if (!(result instanceof ToolError)) return result;
      if (performance.now() >= end) throw result;
      op.explainTimeout = () => result;
      await nextPageChange(op);
    }
  } finally {
    op.explainTimeout = undefined;
  }
}

/** The element that a selector means, waiting a while for it to appear. */
export function locate(op: Operation, target: Target, ms = FIND_TIMEOUT_MS): Promise<Located> {
  return retry(op, ms, () => pick(op, target));
}
