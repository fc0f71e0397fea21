/** Where a row with this id is, or belongs, in rows that are sorted by id. */
export function indexFor(rows: readonly { id: number }[], id: number): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rows[middle]?.id ?? Infinity) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A copy of the sorted rows, with these added or replaced. */
export function upsert<Row extends { id: number }>(rows: readonly Row[], changed: readonly Row[]): Row[] {
  const result = rows.slice();
  for (const row of changed) {
    const index = indexFor(result, row.id);
    if (result[index]?.id === row.id) result[index] = row;
    else result.splice(index, 0, row);
  }
  return result;
}
