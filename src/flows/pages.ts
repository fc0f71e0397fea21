import { createHash } from 'node:crypto';
import { ignore } from '../base/errors';
import { clip } from '../base/text';
import type { Operation } from '../page/operation';
import { formatLine } from '../page/outline/format';
import { snapshot, type Line } from '../page/outline/snapshot';
import type { PagePatch, Step } from './format';

/** What a page shows, one outline line each, without refs. */
export type PageText = string[];

/** A line that was not there when the flow was saved, one that is no longer there, or one in the place of another. */
export interface Difference {
  now?: string;
  was?: string;
  /** The same lines in another order. */
  order?: true;
}

const MAX_PAGE_LENGTH = 30_000;
const MAX_LINE_LENGTH = 200;
/** An action's outline has the first 100 items of a list, and any that the action touched. */
const OUTLINE_OPTIONS = { runLimit: 100, behindOverlays: true, frameTimeout: 500 };
const MAX_REORDERED = 4;

const VOLATILE: [RegExp, string][] = [
  [/\b\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)?/g, '<time>'],
  [/\b\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\b\.?)?/gi, '<time>'],
  [
    /\b(?:just now|(?:\d+|an?|a few|less than a) ?(?:s|m|h|d|sec|min|second|minute|hour|day|week|month|year)s? ago)\b/gi,
    '<time>',
  ],
  [/\b\d+(?:\.\d+)? ?ms\b/g, '<time>'],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b\d{10,}\b|\b0\.\d{10,}\b/gi, '<id>'],
  [/\b(?=[a-z]{0,63}\d)(?=\d{0,63}[a-z])[a-z\d]{8,64}\b/gi, '<id>'],
  [/(?<=#|\b(?:id|no)[.:]? ?)\d+\b/gi, '<id>'],
];

/** Today's date as pages write it. Any other date is a value, which may be wrong. */
function todayAsWritten(): string[] {
  const now = new Date();
  const styles: Intl.DateTimeFormatOptions[] = [{ dateStyle: 'long' }, { dateStyle: 'medium' }, {}];
  return ['en-US', 'en-GB', 'de-DE', 'sv-SE', 'zh-CN', undefined].flatMap((locale) =>
    styles.map((style) => now.toLocaleDateString(locale, style)),
  );
}

export function pageText(outline: Line[]): PageText {
  const page: PageText = [];
  let length = 0;
  const add = (lines: Line[]) => {
    for (const line of lines) {
      if (length > MAX_PAGE_LENGTH) return;
      if (line.role === 'gap' || (line.place ?? 0) >= OUTLINE_OPTIONS.runLimit) continue;
      const states = line.states?.replace(/(^| )focused\b/, '').trim();
      const text = clip(formatLine({ ...line, states }, { maxLength: MAX_LINE_LENGTH }), 2 * MAX_LINE_LENGTH);
      if (line.name || line.value || line.cells || line.interactive) {
        page.push(text);
        length += text.length;
      }
      add(line.children ?? []);
    }
  };
  add(outline);
  return page;
}

/** Undefined if the page cannot be read, as behind a dialog. */
export async function readPage(op: Operation): Promise<PageText | undefined> {
  const { tab } = op;
  if (tab.isClosed || tab.dialog || tab.pause || tab.frames.main.pending) return undefined;
  if (!op.sites.mayRead(tab.frames.main.siteUrl)) return undefined;
  return snapshot(op, OUTLINE_OPTIONS).then(pageText, ignore);
}

/** The function returned puts placeholders for a page's clocks and generated ids. */
export function withoutVolatile(): (line: string) => string {
  const today = [...new Set(todayAsWritten())].map((date) => date.replace(/[.]/g, '\\.'));
  const rules = [...VOLATILE, [new RegExp(`(?<!\\d)(?:${today.join('|')})(?!\\d)`, 'g'), '<today>'] as const];
  return (line) => rules.reduce((text, [pattern, placeholder]) => text.replace(pattern, placeholder), line);
}

const hashOf = (page: PageText) => createHash('sha256').update(page.join('\n')).digest('hex').slice(0, 8);

export function patchFor(before: PageText, after: PageText): PagePatch {
  const most = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < most && before[start] === after[start]) start++;
  while (start + end < most && before.at(-1 - end) === after.at(-1 - end)) end++;
  const lines = after.slice(start, after.length - end);
  return { keep: [start, end], lines: lines.length ? lines : undefined, hash: hashOf(after) };
}

/** The page after each step, where the flow has it. */
export function savedPages(steps: Pick<Step, 'tab' | 'page'>[]): (PageText | undefined)[] {
  const latest = new Map<string | undefined, PageText>();
  return steps.map(({ tab, page: patch }) => {
    if (!patch) return undefined;
    const [before, [start, end]] = [latest.get(tab) ?? [], patch.keep];
    const page = [...before.slice(0, start), ...(patch.lines ?? []), ...before.slice(before.length - end)];
    latest.set(tab, page);
    return hashOf(page) === patch.hash ? page : undefined;
  });
}

/** A line without its numbers. */
export const shapeOf = (line: string): string => line.replace(/-?\d+(?:[.,]\d+)*/g, '0');

/** Splits a page into the lines that the other has too, and the rest, each with how many shared lines precede it. */
function split(page: PageText, other: PageText) {
  const left = new Map<string, number>();
  for (const line of other) left.set(line, (left.get(line) ?? 0) + 1);
  const [shared, own] = [[] as string[], [] as { line: string; place: number }[]];
  for (const line of page) {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    if (count > 0) shared.push(line);
    else own.push({ line, place: shared.length });
  }
  return { shared, own };
}

export function comparePages(saved: PageText, current: PageText): Difference[] {
  // Without the common start and end, a repeated line is matched with the one in its own place.
  const [start, end] = patchFor(saved, current).keep;
  const [earlier, later] = [saved.slice(start, saved.length - end), current.slice(start, current.length - end)];
  const [was, now] = [split(earlier, later), split(later, earlier)];
  const unpaired = new Set(was.own);
  const roleOf = (line: string) => /^\w*/.exec(line)?.[0];
  const pairs = new Map<object, string>();
  for (const sameShape of [true, false]) {
    for (const one of now.own.filter((each) => !pairs.has(each))) {
      const twin = [...unpaired].find(({ line, place }) =>
        sameShape ? shapeOf(line) === shapeOf(one.line) : place === one.place && roleOf(line) === roleOf(one.line),
      );
      if (twin && unpaired.delete(twin)) pairs.set(one, twin.line);
    }
  }
  const differences: Difference[] = [
    ...now.own.map((one) => ({ now: one.line, was: pairs.get(one) })),
    ...[...unpaired].map(({ line }) => ({ was: line })),
  ];
  const moved = now.shared.findIndex((line, at) => line !== was.shared[at]);
  const from = (lines: string[]) => lines.slice(moved, moved + MAX_REORDERED).join(', ');
  return moved < 0 ? differences : [...differences, { now: from(now.shared), was: from(was.shared), order: true }];
}

export function differenceText({ now, was, order }: Difference): string {
  if (now === undefined) return `${was} is gone`;
  return was === undefined ? `${now} is new` : `${order ? 'the order is ' : ''}${now} (was ${was})`;
}
