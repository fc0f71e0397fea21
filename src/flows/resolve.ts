import { ToolError } from '../base/errors';
import { MASK } from '../base/secrets';
import { clip } from '../base/text';
import type { PageElement } from '../page/document';
import { FIND_TIMEOUT_MS, findAll, retry } from '../page/locate';
import type { Operation } from '../page/operation';
import { formatLine } from '../page/outline/format';
import { rankMatches } from '../page/outline/search';
import { flatten, snapshot, type Line } from '../page/outline/snapshot';
import { refOf } from '../page/refs';
import { hasStableSelector, locatorText, type Locator } from './format';
import { framePath } from './steps';

const MAX_MATCHES = 50;
const MAX_CANDIDATES = 5;

const isSame = (a: PageElement, b: PageElement) => a.doc === b.doc && a.id === b.id;

/** The one element that a locator means now. It never guesses: a changed position needs the same name, and a changed name the same id. */
async function attempt(
  op: Operation,
  locator: Locator,
): Promise<PageElement | { outline: Line[]; matches: PageElement[] }> {
  const { role, name = '', tag, css, item, frame } = locator;
  const inFrame = ({ doc }: PageElement) => frame === undefined || framePath(doc.frame.url) === frame;
  const select = async (selector: string, selector_type: 'css' | 'text') =>
    (await findAll(op, { selector, selector_type }, MAX_MATCHES)).elements.filter(inFrame);
  const byCss = await select(css, 'css');
  if (hasStableSelector(locator) && byCss.length === 1 && byCss[0]) return byCss[0];

  const outline = await snapshot(op, {});
  const lines = flatten(outline, { cells: true }).filter(
    (line) => (name || item) && line.role === role && (line.name ?? '') === name,
  );
  const byText = name && !lines.length ? await select(`"${name}"`, 'text') : [];
  const fitting = async (elements: PageElement[]) => {
    const summaries = await Promise.all(elements.map(({ doc, id }) => doc.call(op, 'summarize', id)));
    return elements.filter((_, at) => {
      const now = summaries[at];
      return now?.name === name && now.role === role && (role !== undefined || now.tag === (tag ?? now.tag));
    });
  };
  const inItem = async (elements: PageElement[]) => {
    // A masked item can no longer be compared.
    if (!item || item.includes(MASK)) return elements;
    const answers = await Promise.all(elements.map(({ doc, id }) => doc.call(op, 'isInItem', id, item)));
    return elements.filter((_, at) => answers[at]);
  };
  const [named, placed] = await Promise.all([
    lines.length ? inItem(lines.filter(inFrame)) : fitting(byText).then(inItem),
    fitting(byCss).then(inItem),
  ]);
  const both = placed.filter((element) => !named.length || named.some((other) => isSame(element, other)));
  const [only, other] = both.length === 1 ? both : named;
  return only && !other ? only : { outline, matches: named };
}

/** A ref for a recorded element, waiting a while for it to appear. The error lists what is there in its place. */
export function refFor(op: Operation, locator: Locator): Promise<string> {
  return retry(op, FIND_TIMEOUT_MS, async () => {
    const found = await attempt(op, locator).catch((error: unknown) => {
      if (error instanceof ToolError && error.code === 'E_STALE_REF') return error;
      throw error;
    });
    if (found instanceof ToolError) return found;
    if ('doc' in found) return refOf(op.tab, found);
    const all = flatten(found.outline, { cells: true });
    const alike = found.matches.length
      ? all.filter((line) => found.matches.some((other) => isSame(other, line)))
      : [
          ...rankMatches(found.outline, locator.name ?? locator.css).lines,
          ...all.filter(({ role }) => role === locator.role),
        ];
    const candidates = [...new Set(alike)]
      .slice(0, MAX_CANDIDATES)
      .map((line) => formatLine(line, { ref: (one) => refOf(op.tab, one), maxLength: 80 }));
    return new ToolError(
      'E_SELECTOR_NOT_FOUND',
      `${clip(locatorText(locator), 200)} ${found.matches.length ? `now fits ${found.matches.length} elements` : 'is gone'}`,
      `${candidates.length ? `Candidates: ${candidates.join(', ')}. ` : ''}Correct the step in the flow's file, or record it again.`,
      { candidates },
    );
  });
}
