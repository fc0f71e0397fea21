import { computed, effect, signal } from '@preact/signals';
import type { MockInfo, NetworkConditions, RequestRow } from '../../src/protocol/network-panel';
import { request, saved } from '../ui/host';
import { isRevealed } from '../ui/reveal';
import { Rows } from '../ui/rows';
import { indexFor } from '../ui/sorted';
import { tab } from '../ui/tab-picker';
import { burstsOf } from './bursts';
import { STATES, parseRequestFilter } from './request-filter';
import { RunningSearch } from './search';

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
export const selected = signal<number | undefined>(undefined);
export const detailOpen = signal(false);
export const mocks = signal<MockInfo[]>([]);
export const query = saved('query', '');
export const chosenTypes = saved<string[]>('types', []);
/** Empty, `failed`, `pending`, `mock`, or the first digit of a status. */
export const chosenStatus = saved('status', '');
export const onlyThisPage = saved('onlyThisPage', false);
export const searchesEverywhere = saved('searchesEverywhere', false);
export const conditions = signal<NetworkConditions>({ network: 'none', cache: true });
export const filter = computed(() => parseRequestFilter(query.value, searchesEverywhere.value));

export const urlOf = ({ id, url, realUrl }: RequestRow) => (realUrl && isRevealed(id) ? realUrl : url);

function hasStatus(row: RequestRow, wanted: string): boolean {
  const state = STATES[{ pending: 'running', mock: 'mocked' }[wanted] ?? wanted];
  return state ? state(row) : String(row.status).startsWith(wanted);
}

/** The rows since the last page load. */
export const ofThisPage = computed(() => {
  const all = requests.all.value;
  return all.slice(indexFor(all, (tab.value?.pages.at(-1)?.after ?? 0) + 1));
});
export const present = computed(() => (onlyThisPage.value ? ofThisPage.value : requests.all.value));

/** The list is filtered again with every batch, so each row's result is kept. */
const verdicts = computed(() => ({ matches: filter.value.matches, known: new WeakMap<RequestRow, boolean>() }));

/** The rows that pass every filter but the searches. */
const candidates = computed(() => {
  const [types, status, { matches, known }] = [chosenTypes.value, chosenStatus.value, verdicts.value];
  if (!types.length && !status && !query.value) return present.value;
  const hasType = ({ resourceType }: RequestRow) => !types.length || types.includes(CHIP_OF.get(resourceType) ?? OTHER);
  const passes = (row: RequestRow) => known.get(row) ?? known.set(row, matches(row)).get(row);
  return present.value.filter((row) => hasType(row) && hasStatus(row, status) && passes(row));
});

const searches = computed(() => filter.value.searches.map((search) => new RunningSearch(search)));
const answeredSearches = computed(() => searches.value.filter(({ progress }) => progress.value >= 0));

export const matching = computed(() => {
  const all = answeredSearches.value;
  return all.length ? candidates.value.filter((row) => all.every((search) => search.passes(row))) : candidates.value;
});

/** How many rows are still to be searched, and how many have a body that could not be. */
export const searchState = computed(() => {
  const all = answeredSearches.value;
  const count = (verdict?: 'unread') =>
    all.length && candidates.value.filter((row) => all.some((search) => search.verdict(row) === verdict)).length;
  return { waiting: count(), unread: count('unread') };
});

export function startSearching(): void {
  effect(() => {
    const all = searches.value;
    for (const search of all) search.cover(candidates.value);
    return () => all.forEach((search) => search.cover([]));
  });
}

export const bursts = computed(() => {
  const all = requests.all.value;
  const starts = [0, ...(tab.value?.pages ?? []).map(({ after }) => indexFor(all, after + 1))];
  return starts.flatMap((from, page) => burstsOf(all.slice(from, starts[page + 1])));
});

export const burstOf = (id: number) => bursts.value[indexFor(bursts.value, id + 1) - 1];
