import { computed, signal } from '@preact/signals';
import type { Level } from '../../src/protocol/monitor';
import type { MessageRow, ValueNode } from '../../src/protocol/panels';
import { parseFilter, rowTest } from '../ui/filter';
import { report, request, saved } from '../ui/host';
import { Rows } from '../ui/rows';
import { indexFor, upsert } from '../ui/sorted';
import { tab } from '../ui/tab-picker';

/** A line that the panel adds itself. Its fractional id sorts it between two of the page's messages. */
export type OwnLine = { id: number } & (
  { kind: 'page'; url: string } | { kind: 'input'; code: string } | { kind: 'result'; value: ValueNode; threw: boolean }
);
export type Line = OwnLine | (MessageRow & { kind?: undefined });

const MAX_PROMPT_LINES = 500;

export const messages = new Rows<MessageRow>(() => request('messageRows', {}));
export const query = saved('query', '');
export const chosenLevels = saved<string[]>('levels', []);
export const chosenSources = saved<string[]>('sources', []);
export const onlyThisPage = saved('onlyThisPage', false);
export const showsTimes = saved('times', false);
export const typed = signal<OwnLine[]>([]);
export const filter = computed(() => parseFilter(query.value));

const passesFilter = computed(() =>
  rowTest<MessageRow>(filter.value, (row) => `${row.server ?? row.context ?? ''} ${row.text}`.trimStart()),
);
/** The console's `log` and `info` differ in name only. */
export const chipOf = (level: Level) => (level === 'log' ? 'info' : level);
const sourceOf = ({ server }: MessageRow) => (server ? 'server' : 'page');

const floor = computed(() =>
  Math.max(messages.clearedThrough.value, onlyThisPage.value ? (tab.value?.pages.at(-1)?.after ?? 0) : 0),
);
/** A rejection that was handled late comes again with a count of 0. */
export const present = computed(() => {
  const all = messages.all.value;
  return all.slice(indexFor(all, Math.floor(floor.value) + 1)).filter(({ count }) => count > 0);
});

export const counts = computed(() => {
  const sums = { error: 0, warn: 0, info: 0, debug: 0, page: 0, server: 0 };
  for (const row of present.value) {
    sums[chipOf(row.level)] += row.count;
    sums[sourceOf(row)] += row.count;
  }
  return sums;
});

export const matching = computed(() => {
  const [levels, sources, passes] = [chosenLevels.value, chosenSources.value, passesFilter.value];
  if (!levels.length && !sources.length && !query.value) return present.value;
  const allows = (chosen: string[], value: string) => !chosen.length || chosen.includes(value);
  return present.value.filter(
    (row) => allows(levels, chipOf(row.level)) && allows(sources, sourceOf(row)) && passes(row),
  );
});

export const lines = computed(() => {
  const pages = (tab.value?.pages ?? []).map(({ after, url }, index): OwnLine => ({
    id: after + 0.5 + index / 1000,
    kind: 'page',
    url,
  }));
  return upsert<Line>(
    matching.value,
    [...pages, ...typed.value].filter(({ id }) => id > floor.value),
  );
});

/** An id after that record, and after every line that is there so far. */
function idAfter(record: number): number {
  const between = lines.value.findLast(({ id, kind }) => kind ?? id <= record)?.id ?? 0;
  return Math.max(record, between, messages.clearedThrough.value) + 1e-6;
}

export async function evaluate(code: string): Promise<void> {
  const add = (line: OwnLine) => (typed.value = [...typed.value, line].slice(-MAX_PROMPT_LINES));
  add({ id: idAfter(messages.all.value.at(-1)?.id ?? 0), kind: 'input', code });
  const { value, threw, after } = await request('evaluate', { code });
  add({ id: idAfter(after), kind: 'result', value, threw });
}

export function clear(): void {
  const through = Math.max(lines.value.at(-1)?.id ?? 0, messages.all.value.at(-1)?.id ?? 0);
  // The list empties only once the host has stopped counting repeats into the rows that go.
  request('endRepeats', {}).then(() => messages.clear(through), report);
}
