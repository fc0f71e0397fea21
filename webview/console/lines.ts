import { computed, effect, signal } from '@preact/signals';
import type { ValueNode } from '../../src/protocol/console';
import type { Level } from '../../src/protocol/monitor';
import type { MessageRow } from '../../src/protocol/panels';
import { parseFilter } from '../ui/filter';
import { report, request, saved } from '../ui/host';
import { Rows } from '../ui/rows';
import { indexFor, upsert } from '../ui/sorted';
import { tab, tabId } from '../ui/tab-picker';
import { isGroup, unfolded, withHeadings } from './groups';
import { isOpen, setAllOpen, setOpen } from './opened';
import { loadSearchTexts, searchTest } from './search';

type PromptLine =
  { kind: 'input'; code: string } | { kind: 'result'; value: ValueNode } | { kind: 'failure'; text: string };
/** A line that the panel adds itself. Its fractional id sorts it between two of the page's messages. */
export type OwnLine = { id: number } & (PromptLine | { kind: 'page'; url: string });
export type Line = OwnLine | (MessageRow & { kind?: undefined });

const MAX_PROMPT_LINES = 500;

export const messages = new Rows<MessageRow>(() => request('messageRows', {}));
export const query = saved('query', '');
export const chosenLevels = saved<string[]>('levels', []);
export const chosenSources = saved<string[]>('sources', []);
export const onlyThisPage = saved('onlyThisPage', false);
export const showsTimes = saved('times', false);
const typedInTabs = signal<(OwnLine & { tabId: number | undefined })[]>([]);
export const typed = computed(() => typedInTabs.value.filter((line) => line.tabId === tabId.value));
export const filter = computed(() => parseFilter(query.value));

const passesFilter = computed(() => searchTest(filter.value));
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
  const [levels, sources] = [chosenLevels.value, chosenSources.value];
  if (!levels.length && !sources.length && !query.value) return present.value;
  const passes = passesFilter.value();
  const allows = (chosen: string[], value: string) => !chosen.length || chosen.includes(value);
  return withHeadings(
    present.value,
    (row, inMatch) => allows(levels, chipOf(row.level)) && allows(sources, sourceOf(row)) && (inMatch || passes(row)),
    (heading) => !filter.value.excludes && passes(heading),
  );
});

export const followSearch = () =>
  effect(
    () => void (query.value && present.value.length && loadSearchTexts(() => (query.peek() ? present.peek() : []))),
  );

const isNarrowed = computed(() => query.value !== '' || chosenLevels.value.length > 0);
/** What a filter has found is not left hidden in a group that the page collapsed. */
export const isUnfolded = ({ id, call }: MessageRow) => isOpen(`${id}/group`, call === 'group' || isNarrowed.value);
export const setUnfolded = (row: MessageRow, open = !isUnfolded(row)) => setOpen(`${row.id}/group`, open);

export function unfoldAll(open: boolean): void {
  setAllOpen(
    present.value.filter(isGroup).map(({ id }) => `${id}/group`),
    open,
  );
}

export const lines = computed(() => {
  const pages = (tab.value?.pages ?? []).map(({ after, url }, index): OwnLine => ({
    id: after + 0.5 + index / 1000,
    kind: 'page',
    url,
  }));
  return upsert<Line>(
    unfolded(matching.value, (heading) => !isUnfolded(heading)),
    [...pages, ...typed.value].filter(({ id }) => id > floor.value),
  );
});

/** An id after that record, and after every line that is there so far. */
function idAfter(record: number): number {
  const between = lines.value.findLast(({ id, kind }) => kind ?? id <= record)?.id ?? 0;
  return Math.max(record, between, messages.clearedThrough.value) + 1e-6;
}

export function addLine(line: PromptLine, after = messages.all.value.at(-1)?.id ?? 0, inTab = tabId.value): void {
  typedInTabs.value = [...typedInTabs.value, { ...line, id: idAfter(after), tabId: inTab }].slice(-MAX_PROMPT_LINES);
}

export async function evaluate(code: string, target: string | undefined): Promise<void> {
  // The code may open a popup, which the panel then shows.
  const inTab = tabId.value;
  addLine({ kind: 'input', code });
  try {
    const { value, after, cleared } = await request('evaluate', { code, target });
    if (cleared) messages.clear(idAfter(after));
    else addLine({ kind: 'result', value }, after, inTab);
  } catch (error) {
    addLine({ kind: 'failure', text: (error as Error).message }, undefined, inTab);
  }
}

export function clear(): void {
  const through = Math.max(lines.value.at(-1)?.id ?? 0, messages.all.value.at(-1)?.id ?? 0);
  // The list empties only once the host has stopped counting repeats into the rows that go.
  request('endRepeats', {}).then(() => messages.clear(through), report);
}
