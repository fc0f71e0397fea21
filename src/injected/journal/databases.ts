import { MAX_DATABASE_MB, MAX_STORE_ROWS, type StoredDatabase } from '../../protocol/journal';

export type Rows = [keys: IDBValidKey[], values: unknown[]];

/** The bytes that all stores together may still take. */
interface Budget {
  left: number;
}

const MAX_BATCH_ROWS = 200;

export function done<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Roughly, in bytes. It stops counting at `limit`. */
function sizeOf(root: unknown, limit: number): number {
  let size = 0;
  const seen = new Set<object>();
  for (const pending = [root]; pending.length && size <= limit; size += 8) {
    const value = pending.pop();
    if (typeof value === 'string') size += value.length;
    else if (value instanceof Blob) size += value.size;
    else if (value instanceof ArrayBuffer) size += value.byteLength;
    else if (ArrayBuffer.isView(value)) size += value.buffer.byteLength;
    else if (typeof value === 'object' && value !== null && !seen.has(value)) {
      seen.add(value);
      for (const part of value instanceof Map || value instanceof Set ? value : Object.values(value))
        pending.push(part);
    }
  }
  return size;
}

/** A row's size is known only once it is read, so batches start at one row and grow while they are likely to fit. */
async function readRows(store: IDBObjectStore, budget: Budget): Promise<Rows | undefined> {
  if ((await done(store.count())) > MAX_STORE_ROWS) return undefined;
  const keys = await done(store.getAllKeys());
  const values: unknown[] = [];
  for (let count = 1; values.length < keys.length;) {
    if (budget.left <= 0) return undefined;
    const batch: unknown[] = await done(store.getAll(IDBKeyRange.lowerBound(keys[values.length]), count));
    const size = sizeOf(batch, budget.left);
    if (size > budget.left) return undefined;
    budget.left -= size;
    values.push(...batch);
    count = Math.min(count * 4, MAX_BATCH_ROWS, Math.ceil((budget.left / size) * count));
  }
  return [keys, values];
}

async function readStore(store: IDBObjectStore, budget: Budget): Promise<StoredDatabase<Rows>['stores'][number]> {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  const rows = await readRows(store, budget);
  return { name: store.name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, rows };
}

async function readDatabase(name: string, budget: Budget): Promise<StoredDatabase<Rows>[]> {
  const opening = indexedDB.open(name);
  // The page has deleted it since it was listed, and opening must not create it again.
  opening.onupgradeneeded = () => opening.transaction?.abort();
  const database = await done(opening);
  const names = [...database.objectStoreNames];
  const transaction = names.length ? database.transaction(names) : undefined;
  const stores = transaction ? names.map((store) => readStore(transaction.objectStore(store), budget)) : [];
  // The transaction still finishes, and the page's own upgrade is not blocked afterwards.
  database.close();
  return [{ name, version: database.version, stores: await Promise.all(stores) }];
}

/** The origin's IndexedDB databases as they are now. */
export async function readDatabases(): Promise<StoredDatabase<Rows>[]> {
  const names = (await indexedDB.databases()).flatMap(({ name }) => name ?? []);
  const budget = { left: MAX_DATABASE_MB * 2 ** 20 };
  return (await Promise.all(names.map((name) => readDatabase(name, budget).catch(() => [])))).flat();
}
