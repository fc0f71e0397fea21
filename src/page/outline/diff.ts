import { plural, quote } from '../../base/text';
import { existingRef } from '../refs';
import { formatLine, wordsOf, type LineStyle } from './format';
import { flatten, type Line } from './snapshot';

export interface OutlineDiff {
  added: Line[];
  removed: Line[];
  changed: { from?: Line; to: Line }[];
  /** Elements that were replaced by look-alikes, and had refs that are now stale. */
  recreated: number;
  /** The stretch of lines whose order changed, as they now stand. */
  moved: Line[];
  /** The content of live regions and dialogs, which is listed first. */
  announced: Line[];
}

const UNLISTED = 'in a long list';

const keyOf = ({ doc, id, role, part }: Line) => `${doc.serial} ${id}${part === undefined ? '' : ` ${role} ${part}`}`;
const index = (lines: Line[]) => new Map(flatten(lines).map((line) => [keyOf(line), line]));
const hadRefs = (line: Line) =>
  flatten([{ ...line, children: undefined }], { cells: true }).some((part) => part.interactive && existingRef(part));

/** Compares by element, so that one that only moved has not changed. */
export function diffOutlines(beforeLines: Line[], afterLines: Line[]): OutlineDiff {
  const [before, after] = [index(beforeLines), index(afterLines)];
  const diff: OutlineDiff = {
    added: [],
    removed: [],
    changed: [],
    recreated: 0,
    moved: [],
    announced: announcedIn(afterLines),
  };
  const gone = new Map<string, Line[]>();
  for (const [key, line] of before) {
    if (after.has(key)) continue;
    const alike = gone.get(formatLine(line)) ?? [];
    gone.set(formatLine(line), alike);
    alike.push(line);
  }
  const replaced = new Set<Line>();
  const survivors: { earlier: Line; line: Line }[] = [];
  for (const [key, line] of after) {
    const earlier = before.get(key);
    const twin = earlier ? undefined : gone.get(formatLine(line))?.shift();
    const counterpart = earlier ?? twin;
    if (counterpart && line.role !== 'gap') survivors.push({ earlier: counterpart, line });
    if (twin) {
      replaced.add(twin);
      if (hadRefs(twin)) diff.recreated++;
    } else if (!earlier && !line.resurfaced) diff.added.push(line);
    else if (!earlier || formatLine(earlier) !== formatLine(line)) diff.changed.push({ from: earlier, to: line });
  }
  diff.removed = [...before].filter(([key, line]) => !after.has(key) && !replaced.has(line)).map(([, line]) => line);
  mergeGaps(diff, before, after);

  const surviving = new Set(survivors.map(({ earlier }) => earlier));
  const earlierOrder = [...before.values()].filter((line) => surviving.has(line));
  const displaced = survivors.map(({ earlier }, at) => formatLine(earlier) !== formatLine(earlierOrder[at] ?? earlier));
  if (displaced.includes(true))
    diff.moved = survivors.slice(displaced.indexOf(true), displaced.lastIndexOf(true) + 1).map(({ line }) => line);
  return diff;
}

/** Gaps split and shrink as different items are listed, so only a change in the total of omitted items is reported. */
function mergeGaps(diff: OutlineDiff, before: Map<string, Line>, after: Map<string, Line>): void {
  const isGap = (line: Line) => line.role === 'gap';
  const total = (lines: Map<string, Line>) => [...lines.values()].reduce((sum, line) => sum + (line.count ?? 0), 0);
  const sample = [...after.values(), ...before.values()].find(isGap);
  diff.added = diff.added.filter((line) => !isGap(line));
  diff.removed = diff.removed.filter((line) => !isGap(line));
  diff.changed = diff.changed.filter(({ to }) => !isGap(to));
  const resurfaced = [...after.values()].filter((line) => line.resurfaced).length;
  const growth = total(after) - total(before);
  if (sample && growth > 0) diff.added.push({ ...sample, count: growth, states: UNLISTED });
  if (sample && growth + resurfaced < 0)
    diff.removed.push({ ...sample, count: -growth - resurfaced, states: UNLISTED });
}

function announcedIn(lines: Line[]): Line[] {
  const all = flatten(lines);
  return ['alert', 'status', 'alertdialog', 'dialog'].flatMap((role) =>
    flatten(all.filter((line) => line.role === role)),
  );
}

/** Leaves out the lines of clocks in which only numbers changed. A clock may also draw itself anew at each tick. */
export function withoutTicking(diff: OutlineDiff, ticks: (line: Line) => boolean): OutlineDiff {
  const shapeOf = (line: Line) => formatLine(line).replace(/\d+/g, '0');
  const earlier = new Set(diff.removed.map(shapeOf));
  const redrawn = diff.added.filter((line) => ticks(line) && earlier.has(shapeOf(line)));
  const shapes = new Set(redrawn.map(shapeOf));
  return {
    ...diff,
    changed: diff.changed.filter(({ from, to }) => !(from && ticks(to) && shapeOf(from) === shapeOf(to))),
    added: diff.added.filter((line) => !redrawn.includes(line)),
    removed: diff.removed.filter((line) => !shapes.has(shapeOf(line))),
  };
}

const MAX_REORDERED_NAMES = 8;

export function formatOrder({ moved }: OutlineDiff): string[] {
  const names = moved.map((line) => quote(wordsOf(line), 40)).filter((name) => name !== '""');
  return moved.length
    ? [
        `The order changed: ${names.slice(0, MAX_REORDERED_NAMES).join(', ')}${names.length > MAX_REORDERED_NAMES ? ', …' : ''}`,
      ]
    : [];
}

/** Two long texts would look alike if both were cut before they differ. */
function fromFirstDifference(
  { from, to }: OutlineDiff['changed'][number],
  maxLength = Infinity,
): OutlineDiff['changed'][number] {
  if (!from) return { to };
  const pair = { from: { ...from }, to: { ...to } };
  for (const field of ['name', 'value'] as const) {
    const [earlier = '', now = ''] = [from[field], to[field]];
    let same = 0;
    while (same < earlier.length && earlier[same] === now[same]) same++;
    if (earlier === now || same < maxLength * 0.7) continue;
    const start = same - Math.floor(maxLength / 4);
    [pair.from[field], pair.to[field]] = [`…${earlier.slice(start)}`, `…${now.slice(start)}`];
  }
  return pair;
}

/** The lines of a diff: `~` changed, `+` added, `-` removed. At most `maxLines` of each kind. */
export function formatDiff(diff: OutlineDiff, style: LineStyle, maxLines = Infinity): string[] {
  const plain = { maxLength: style.maxLength };
  const section = <T>(items: T[], limit: number, verb: string, format: (item: T) => string) => [
    ...items.slice(0, limit).map(format),
    ...(items.length > limit ? [`… ${items.length - limit} more ${verb}`] : []),
  ];
  const was = (from: Line, to: Line) => {
    const differs = (field: 'name' | 'value' | 'states') => (from[field] === to[field] ? undefined : from[field]);
    if (from.cells) return '';
    const earlier = formatLine(
      {
        ...from,
        role: 'text',
        level: undefined,
        name: differs('name'),
        value: differs('value'),
        states: differs('states'),
      },
      plain,
    ).trim();
    return earlier && ` (was ${earlier})`;
  };
  // Items that come together may be a menu, which the next action needs refs for.
  const isMenuItem = (line: Line) => line.item && diff.added.some((other) => other.item && other !== line);
  // A message to the user matters more than the rows that came with it.
  const isAdded = new Set(diff.added);
  const added =
    diff.added.length > maxLines
      ? [...new Set([...diff.announced.filter((line) => isAdded.has(line)), ...diff.added])]
      : diff.added;
  return [
    ...section(
      diff.changed.map((change) => fromFirstDifference(change, style.maxLength)),
      maxLines,
      'changed',
      ({ from, to }) => `~ ${formatLine(to, style)}${from ? was(from, to) : ''}`,
    ),
    ...section(added, maxLines, 'added', (line) => `+ ${formatLine(line, { ...style, forceRef: isMenuItem(line) })}`),
    ...section(
      diff.removed,
      Math.ceil(maxLines / 3),
      'removed',
      (line) => `- ${formatLine(line, { ...plain, ref: existingRef })}`,
    ),
    ...(diff.recreated ? [`${plural(diff.recreated, 'element was', 'elements were')} re-created, with new refs.`] : []),
  ];
}
