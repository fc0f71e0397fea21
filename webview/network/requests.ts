import { computed, signal } from '@preact/signals';
import type { MockInfo, RequestRow } from '../../src/protocol/panels';
import { parseFilter, rowTest } from '../ui/filter';
import { request, saved } from '../ui/host';
import { Rows } from '../ui/rows';
import { indexFor } from '../ui/sorted';
import { tab } from '../ui/tab-picker';

/** The chips, by the types that each stands for. */
export const TYPE_CHIPS: Record<string, string[]> = {
  'Fetch/XHR': ['fetch', 'xhr', 'eventsource', 'preflight'],
  Doc: ['document'],
  JS: ['script'],
  CSS: ['stylesheet'],
  Img: ['image'],
  Font: ['font'],
  Media: ['media'],
  WS: ['websocket'],
};
export const OTHER = 'other';
const CHIP_OF = new Map(
  Object.entries(TYPE_CHIPS).flatMap(([chip, types]) => types.map((type) => [type, chip] as const)),
);

export const requests = new Rows<RequestRow>(() => request('requestRows', {}));
export const mocks = signal<MockInfo[]>([]);
export const query = saved('query', '');
export const chosenTypes = saved<string[]>('types', []);
/** Empty, `failed`, `pending`, `mock`, or the first digit of a status. */
export const chosenStatus = saved('status', '');
export const onlyThisPage = saved('onlyThisPage', false);
export const filter = computed(() => parseFilter(query.value));

const passesFilter = computed(() =>
  rowTest<RequestRow>(filter.value, ({ method, url, outcome }) => `${method} ${url} ${outcome}`),
);

function hasStatus({ failed, state, servedBy, status }: RequestRow, wanted: string): boolean {
  if (wanted === 'failed') return failed;
  if (wanted === 'pending') return state !== 'done';
  return wanted === 'mock' ? servedBy === 'mock' : String(status).startsWith(wanted);
}

export const present = computed(() => {
  const all = requests.all.value;
  return onlyThisPage.value ? all.slice(indexFor(all, (tab.value?.pages.at(-1)?.after ?? 0) + 1)) : all;
});

export const matching = computed(() => {
  const [types, status, passes] = [chosenTypes.value, chosenStatus.value, passesFilter.value];
  if (!types.length && !status && !query.value) return present.value;
  const hasType = ({ resourceType }: RequestRow) => !types.length || types.includes(CHIP_OF.get(resourceType) ?? OTHER);
  return present.value.filter((row) => hasType(row) && hasStatus(row, status) && passes(row));
});

/** The time that each page load's requests span. Each load has its own scale, or an old one would squeeze the rest. */
export const spans = computed(() => {
  const all = requests.all.value;
  const starts = [0, ...(tab.value?.pages ?? []).map(({ after }) => indexFor(all, after + 1))];
  return starts.flatMap((from, page) => {
    const rows = all.slice(from, starts[page + 1]);
    if (!rows[0]) return [];
    let [start, end] = [Infinity, 0];
    for (const { time, durationMs = 0 } of rows)
      [start, end] = [Math.min(start, time), Math.max(end, time + durationMs)];
    return [{ firstId: rows[0].id, start, length: Math.max(1, end - start) }];
  });
});
