import type { MessageRow } from '../../src/protocol/panels';

type Row = Pick<MessageRow, 'id' | 'parent' | 'call'>;

export const isGroup = ({ call }: Row) => call === 'group' || call === 'collapsed';

/** The rows that pass, with the headings of their groups. `opens` says whether a heading stands for all inside it. */
export function withHeadings<T extends Row>(
  rows: readonly T[],
  passes: (row: T, inMatch: boolean) => boolean,
  opens: (row: T) => boolean,
): T[] {
  const [matched, needed] = [new Set<number | undefined>(), new Set<number | undefined>()];
  for (const row of rows) if (isGroup(row) && (matched.has(row.parent) || opens(row))) matched.add(row.id);
  return rows
    .toReversed()
    .filter((row) => {
      const isShown = needed.has(row.id) || passes(row, matched.has(row.parent));
      if (isShown && row.parent) needed.add(row.parent);
      return isShown;
    })
    .reverse();
}

/** The rows that are in no folded group. */
export function unfolded<T extends Row>(rows: readonly T[], isFolded: (heading: T) => boolean): T[] {
  const closed = new Set<number>();
  return rows.filter((row) => {
    const isHidden = row.parent !== undefined && closed.has(row.parent);
    if (isGroup(row) && (isHidden || isFolded(row))) closed.add(row.id);
    return !isHidden;
  });
}
