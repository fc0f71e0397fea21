import * as z from 'zod';
import { problemCounts } from '../../actions/problems';
import { clip, lines, plural, quote } from '../../base/text';
import type { Tab } from '../../browser/tab';
import { emulationOf } from '../../devtools/emulation';
import { acrossNavigation, mainDocument, type PageDocument } from '../../page/document';
import { locate } from '../../page/locate';
import { collapse } from '../../page/outline/collapse';
import { diffOutlines, formatDiff } from '../../page/outline/diff';
import { formatOutline } from '../../page/outline/format';
import { onlyInteractive, sectionOf, toDepth, withKeywords } from '../../page/outline/narrow';
import { flatten, snapshot, type Line } from '../../page/outline/snapshot';
import { refOf, sampleRef } from '../../page/refs';
import { fits } from '../budget';
import { definePageTool, type Budget, type PageContext } from '../definition';
import { optionalTarget } from './arguments';

const schema = z.object({
  filter: z.enum(['all', 'interactive']).default('all'),
  ...optionalTarget,
  depth: z.int().min(1).optional(),
  keywords: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe('Only lines with any of these words'),
  diff: z.boolean().optional().describe('Only changes since your last read'),
  include_hidden: z.boolean().optional(),
});
type Args = z.output<typeof schema>;

// No line is shorter, so more items than the budget divided by this could never be shown.
const MIN_ITEM_CHARS = 30;
// For the title line and the closing lines.
const FRAME = { chars: 600, tokens: 170 };
const MAX_REMEMBERED_READS = 8;

export interface LastRead {
  doc: PageDocument;
  outline: Line[];
}

/** Takes the outline, and returns it with the caller's previous outline of the same scope and document. */
async function read(
  args: Args,
  { op, caller, budget, services }: PageContext,
): Promise<{ outline: Line[]; earlier?: Line[] }> {
  const { selector, include_hidden: includeHidden, keywords } = args;
  const element = selector === undefined ? undefined : await locate(op, { ...args, selector });
  const isHeading = element && (await element.doc.call(op, 'summarize', element.id)).role === 'heading';
  const whole = keywords !== undefined || budget.offset !== undefined || isHeading;
  const memory = JSON.stringify([caller.id, selector, args.index, includeHidden, whole]);
  const reads = op.tab.state.lastReads;
  const last = reads.get(memory);

  let outline = await snapshot(op, {
    root: isHeading ? undefined : element,
    includeHidden,
    showSecrets: services.secrets.shown,
    hints: true,
    scrollers: true,
    runLimit: whole ? undefined : Math.ceil(budget.chars / MIN_ITEM_CHARS),
    memory,
    compare: args.diff,
  });
  if (isHeading) outline = sectionOf(outline, element) ?? [];
  reads.delete(memory);
  reads.set(memory, { doc: mainDocument(op), outline });
  for (const old of [...reads.keys()].slice(0, -MAX_REMEMBERED_READS)) reads.delete(old);
  return { outline, earlier: last?.doc.isCurrent ? last.outline : undefined };
}

function narrow(outline: Line[], { filter, keywords, depth }: Args): Line[] {
  const words = [keywords ?? []]
    .flat()
    .flatMap((text) => text.split(/[\s,]+/))
    .filter(Boolean);
  const operable = filter === 'interactive' ? onlyInteractive(outline) : outline;
  const matching = words.length ? withKeywords(operable, words) : operable;
  return depth ? toDepth(matching, depth) : matching;
}

function fit(outline: Line[], tab: Tab, budget: Budget): { snapshot: string; collapsed: boolean } {
  const ref = (line: Line) => refOf(tab, line);
  // The notice of a broken build needs room too.
  const frames = tab.state.build.errors.length ? 3 : 1;
  const room = { chars: budget.chars - frames * FRAME.chars, tokens: budget.tokens - frames * FRAME.tokens };
  const sample = sampleRef();
  const all = flatten(outline);
  const mayFit = all.reduce((chars, { name = '' }) => chars + name.length, 0) <= room.chars;
  const fitsWhole = () => mayFit && fits(formatOutline(outline, { ref: () => sample }).join('\n'), room);
  if (budget.offset !== undefined || fitsWhole()) {
    return {
      snapshot: formatOutline(outline, { ref }).join('\n'),
      collapsed: all.some((line) => line.role === 'gap'),
    };
  }
  return { snapshot: collapse(outline, (text) => fits(text, room), ref, sample), collapsed: true };
}

export const readPage = definePageTool({
  name: 'read_page',
  title: 'Read Page',
  toolset: 'core',
  description:
    'Outline of the page, one element a line with its ref: button "Save" [e12]. In every tool a selector is a ref (e12), CSS, XPath or text=Save, and reaches into frames and shadow roots; offset continues a result that was cut.',
  schema,
  tab: 'read',
  readOnly: true,
  paged: true,
  announce: ({ selector, diff }) => (diff ? 'Reading what changed' : `Reading ${selector ?? 'the page'}`),
  async run(args, context) {
    const { op, budget, services, caller } = context;
    const { tab } = op;
    const [{ outline, earlier }, { title }] = await Promise.all([
      read(args, context),
      acrossNavigation(() => mainDocument(op).call(op, 'status')),
    ]);
    const page = {
      url: tab.url,
      title,
      tab_id: tab.id,
      emulation: emulationOf(tab),
      loading: outline.length ? undefined : tab.state.traffic.loading(),
      ...problemCounts(services, tab, caller),
    };
    const lines = narrow(outline, args);
    const dialogs = flatten(outline).filter((line) => /dialog$/.test(line.role) && !line.states?.includes('hidden'));
    const open_dialogs = dialogs.slice(0, 3).map((line) => refOf(tab, line));
    if (!args.diff || !earlier)
      return { ...page, ...fit(lines, tab, budget), diff: args.diff ? false : undefined, open_dialogs };
    const changes = formatDiff(diffOutlines(narrow(earlier, args), lines), { ref: (line) => refOf(tab, line) });
    return { ...page, snapshot: changes.join('\n'), collapsed: false, diff: true, open_dialogs };
  },
  render({ url, title, emulation, loading, snapshot, collapsed, diff, open_dialogs, errors, failed_requests }) {
    const counts = [
      errors && plural(errors, 'error'),
      failed_requests && plural(failed_requests, 'failed request'),
    ].filter(Boolean);
    return lines(
      `${clip(url, 150)}${title ? ` ${quote(title, 80)}` : ''}`,
      emulation && `Emulating ${emulation}.`,
      diff === false && 'No earlier read to compare with, so this is all of it.',
      snapshot || (diff ? 'No change since your last read.' : loading ? 'Nothing to show yet.' : 'Nothing to show.'),
      loading && `The page is still loading ${clip(loading, 200)}: call wait_for.`,
      collapsed &&
        'Parts are collapsed (…). Open one with selector=<ref of its heading or container>, search with find, or page through all with offset=0.',
      open_dialogs.length > 0 && `Open dialog: ${open_dialogs.join(', ')}.`,
      counts.length > 0 && `${counts.join(' and ')}: see page_errors.`,
    );
  },
});
