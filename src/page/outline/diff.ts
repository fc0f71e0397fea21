import { plural } from '../../base/text';
import { existingRef } from '../refs';
import { formatLine, type LineStyle } from './format';
import { flatten, type Line } from './snapshot';

export interface OutlineDiff {
  added: Line[];
  removed: Line[];
  changed: { from?: Line; to: Line }[];
  /** Elements that were replaced by look-alikes, and had refs that are now stale. */
  recreated: number;
  /** When nothing changed but the order: the first line that is in a new place. */
  firstMoved?: Line;
}

const keyOf = ({ doc, id, role, part }: Line) => `${doc.serial} ${id}${part === undefined ? '' : ` ${role} ${part}`}`;
const index = (lines: Line[]) => new Map(flatten(lines).map((line) => [keyOf(line), line]));
const hadRefs = (line: Line) =>
  flatten([{ ...line, children: undefined }], { cells: true }).some((part) => part.interactive && existingRef(part));

/** Compares by element, so that one that only moved has not changed. */
export function diffOutlines(beforeLines: Line[], afterLines: Line[]): OutlineDiff {
  const [before, after] = [index(beforeLines), index(afterLines)];
  const diff: OutlineDiff = { added: [], removed: [], changed: [], recreated: 0 };
  const gone = new Map<string, Line[]>();
  for (const [key, line] of before) {
    if (after.has(key)) continue;
    const alike = gone.get(formatLine(line)) ?? [];
    gone.set(formatLine(line), alike);
    alike.push(line);
  }
  const replaced = new Set<Line>();
  for (const [key, line] of after) {
    const earlier = before.get(key);
    const twin = earlier ? undefined : gone.get(formatLine(line))?.shift();
    if (twin) {
      replaced.add(twin);
      if (hadRefs(twin)) diff.recreated++;
    } else if (!earlier && !line.resurfaced) diff.added.push(line);
    else if (!earlier || formatLine(earlier) !== formatLine(line)) diff.changed.push({ from: earlier, to: line });
  }
  diff.removed = [...before].filter(([key, line]) => !after.has(key) && !replaced.has(line)).map(([, line]) => line);
  settleGaps(diff, before, after);

  if (!diff.added.length && !diff.removed.length && !diff.changed.length) {
    const earlier = [...before.values()];
    diff.firstMoved = [...after.values()].find(
      (line, at) => earlier[at] && formatLine(line) !== formatLine(earlier[at]),
    );
  }
  return diff;
}

/** A gap splits or shrinks whenever an item in it is walked, so only the total of a run's unlisted items can be news. */
function settleGaps(diff: OutlineDiff, before: Map<string, Line>, after: Map<string, Line>): void {
  const isGap = (line: Line) => line.role === 'gap';
  const total = (lines: Map<string, Line>) => [...lines.values()].reduce((sum, line) => sum + (line.count ?? 0), 0);
  const sample = [...after.values(), ...before.values()].find(isGap);
  diff.added = diff.added.filter((line) => !isGap(line));
  diff.removed = diff.removed.filter((line) => !isGap(line));
  diff.changed = diff.changed.filter(({ to }) => !isGap(to));
  const resurfaced = [...after.values()].filter((line) => line.resurfaced).length;
  const growth = total(after) - total(before);
  if (sample && growth > 0) diff.added.push({ ...sample, count: growth });
  if (sample && growth + resurfaced < 0) diff.removed.push({ ...sample, count: -growth - resurfaced });
}

const ANNOUNCEMENTS = new Set(['alert', 'alertdialog', 'dialog', 'status']);

/** The lines of a diff: `~` changed, `+` added, `-` removed. At most `most` of each kind. */
export function formatDiff(diff: OutlineDiff, style: LineStyle, most = Infinity): string[] {
  const plain = { longest: style.longest };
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
  // A message to the user matters more than the rows that came with it.
  const announced = new Set(flatten(diff.added.filter((line) => ANNOUNCEMENTS.has(line.role))));
  const added =
    diff.added.length > most
      ? diff.added.toSorted((a, b) => Number(announced.has(b)) - Number(announced.has(a)))
      : diff.added;
  return [
    ...section(
      diff.changed,
      most,
      'changed',
      ({ from, to }) => `~ ${formatLine(to, style)}${from ? was(from, to) : ''}`,
    ),
    ...section(added, most, 'added', (line) => `+ ${formatLine(line, style)}`),
    ...section(
      diff.removed,
      Math.ceil(most / 3),
      'removed',
      (line) => `- ${formatLine(line, { ...plain, ref: existingRef })}`,
    ),
    ...(diff.recreated ? [`${plural(diff.recreated, 'element was', 'elements were')} re-created, with new refs.`] : []),
  ];
}
