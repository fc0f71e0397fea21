import {
  JOURNAL,
  type DocumentJournal,
  type ElementPath,
  type FieldValue,
  type PointerTarget,
  type StoredDatabase,
  type WebStorage,
} from '../../protocol/journal';
import { decode, encode } from './clone';
import { done, readDatabases, type Rows } from './databases';
import type { Journal } from './journal.entry';
import { elementAt, fieldValue, shortText } from './paths';

/** Reads the journal of one document, and repeats it in another. */

export { elementAt, pathOf } from './paths';

const MAX_SHOWN_LENGTH = 200_000;
const STATES = ['disabled', 'open', 'aria-expanded', 'aria-selected', 'aria-checked', 'aria-pressed', 'aria-invalid'];

const journal = () => (globalThis as { [JOURNAL]?: Journal })[JOURNAL];

function encodeDatabases(stored: StoredDatabase<Rows>[]): Promise<StoredDatabase[]> {
  const encodeStore = async (store: StoredDatabase<Rows>['stores'][number]) => ({
    ...store,
    rows: store.rows && (await encode(store.rows).then(JSON.stringify, () => undefined)),
  });
  return Promise.all(stored.map(async (one) => ({ ...one, stores: await Promise.all(one.stores.map(encodeStore)) })));
}

export async function read(): Promise<DocumentJournal | undefined> {
  const held = journal();
  if (!held) return undefined;
  return {
    ...held,
    databases: await encodeDatabases(await held.databases),
    browser: {
      userAgent: navigator.userAgent,
      language: navigator.language,
      scale: devicePixelRatio,
      dark: matchMedia('(prefers-color-scheme: dark)').matches,
      reducedMotion: matchMedia('(prefers-reduced-motion: reduce)').matches,
    },
  };
}

/** The last input that was more than a move of the pointer, which tells whether the document has been used since. */
export const lastInputTime = () =>
  journal()?.inputs.findLast((input) => !(input.kind === 'mouse' && input.type === 'mouseMoved'))?.time ?? 0;

export function readStorage(): WebStorage {
  return { local: Object.entries<string>(localStorage), session: Object.entries<string>(sessionStorage) };
}

export const databases = async () => encodeDatabases(await readDatabases());

/** Makes web storage hold these entries and no others. Equal ones are not written, since other tabs are told of a write. */
export function writeStorage(areas: WebStorage, state?: string): void {
  if (window !== top) return;
  for (const [storage, entries] of [
    [localStorage, new Map(areas.local)],
    [sessionStorage, new Map(areas.session)],
  ] as const) {
    for (const key of Object.keys(storage)) if (!entries.has(key)) storage.removeItem(key);
    for (const [key, value] of entries) if (storage.getItem(key) !== value) storage.setItem(key, value);
  }
  if (state) history.replaceState(JSON.parse(state), '');
}

/** Call it before the page's scripts run: a database serves requests in order, so the page's own come after these. */
export function writeDatabases(stored: StoredDatabase[]): void {
  for (const { name, version, stores } of window === top ? stored : []) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name: storeName, keyPath, autoIncrement, indexes, rows } of stores) {
        const store = opening.result.createObjectStore(storeName, { keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        const [keys, values] = rows ? (decode(JSON.parse(rows)) as Rows) : [[], []];
        values.forEach((value, at) => store.put(value, keyPath === null ? keys[at] : undefined));
      }
    };
    void done(opening).then((database) => database.close());
  }
}

/** Where the element at a path is, and whether it has the text that it had. */
export function find(
  { path, text }: PointerTarget,
  reveal: boolean,
): { x: number; y: number; same: boolean } | undefined {
  const element = elementAt(path);
  if (!element?.getClientRects().length) return undefined;
  const { bottom, right, top, left } = element.getBoundingClientRect();
  if (reveal && (bottom < 0 || right < 0 || top > innerHeight || left > innerWidth))
    element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const { x, y } = element.getBoundingClientRect();
  return { x, y, same: shortText(element) === text };
}

export function scroll(path: ElementPath, left: number, top: number): void {
  const element = elementAt(path);
  (element === document.documentElement ? window : element)?.scrollTo({ left, top, behavior: 'instant' });
}

/** Gives a field the value that keys alone have not. The page's own setters are not in this world, so React sees an edit. */
export function setValue(path: ElementPath, value: FieldValue): void {
  const field = elementAt(path);
  if (!field || String(fieldValue(field) ?? value) === String(value)) return;
  if (field instanceof HTMLSelectElement)
    for (const option of field.options) option.selected = [value].flat().includes(option.value);
  else (field as HTMLInputElement).value = String(value);
  for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

/** What an element, or else the page, shows: its text line by line, and the state of its controls. */
export function shown(given?: Element): string[] {
  const element = given ?? document.body ?? document.documentElement;
  const text = element instanceof HTMLElement ? element.innerText : (element.textContent ?? '');
  const fields = [element, ...element.querySelectorAll('input:not([type=hidden]), select, textarea')];
  const values = fields.flatMap((field) => {
    const value = fieldValue(field);
    const isPassword = field.matches('[type=password]');
    return value === undefined ? [] : `value ${isPassword ? `of ${String(value).length} characters` : String(value)}`;
  });
  const states = STATES.flatMap((name) => (element.hasAttribute(name) ? `${name} ${element.getAttribute(name)}` : []));
  return [
    ...text.slice(0, MAX_SHOWN_LENGTH).split('\n'),
    ...values,
    ...states,
    element.checkVisibility() ? '' : 'hidden',
  ]
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean);
}
