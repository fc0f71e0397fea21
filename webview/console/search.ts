import { signal } from '@preact/signals';
import type { MessageRow } from '../../src/protocol/panels';
import type { Filter } from '../ui/filter';
import { report, request } from '../ui/host';

const BATCH_SIZE = 2000;
const REDRAW_INTERVAL_MS = 150;

/** By row, so that it goes when the row does, and is read again when the row changes. */
const texts = new WeakMap<MessageRow, { source: string; whole?: string }>();
const loaded = signal(0);
let isLoading = false;

/** Fetches the source names and the long texts of rows, newest first. Only a filter needs them. */
export async function loadSearchTexts(rows: () => readonly MessageRow[]): Promise<void> {
  if (isLoading) return;
  isLoading = true;
  const missing = () => rows().filter((row) => !texts.has(row));
  try {
    for (let waiting = missing(); waiting.length; waiting = missing()) {
      for (const started = performance.now(); waiting.length && performance.now() - started < REDRAW_INTERVAL_MS;) {
        const ids = waiting.slice(-BATCH_SIZE).map(({ id }) => id);
        for (const found of await request('searchTexts', { ids: ids.reverse() })) {
          const row = waiting.pop();
          if (row) texts.set(row, found);
        }
      }
      loaded.value++;
    }
  } catch (error) {
    report(error);
  } finally {
    isLoading = false;
  }
}

/** A test of rows that caches its verdicts. Until a row's source has come, its own text decides. */
export function searchTest(filter: Filter): () => (row: MessageRow) => boolean {
  const verdicts = new WeakMap<object, boolean>();
  const test = (row: MessageRow) => {
    const more = texts.get(row);
    const source = () => [more?.source, row.server ?? row.context].filter(Boolean).join(' ');
    const verdict = verdicts.get(more ?? row) ?? filter.matches(more?.whole ?? row.text, source());
    verdicts.set(more ?? row, verdict);
    return verdict;
  };
  return () => (void loaded.value, test);
}
