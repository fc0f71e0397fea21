import type { StoredDatabase } from '../../protocol/journal';

export type Rows = [keys: IDBValidKey[], values: unknown[]];

const MAX_ROWS = 2000;

export function done<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function readStore(store: IDBObjectStore): Promise<StoredDatabase<Rows>['stores'][number]> {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  const fits = (await done(store.count())) <= MAX_ROWS;
  const rows = fits ? await Promise.all([done(store.getAllKeys()), done(store.getAll())]) : undefined;
  return { name: store.name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, rows };
}

async function readDatabase(name: string): Promise<StoredDatabase<Rows>[]> {
  const opening = indexedDB.open(name);
  // The page has deleted it since it was listed, and opening must not create it again.
  opening.onupgradeneeded = () => opening.transaction?.abort();
  const database = await done(opening);
  const names = [...database.objectStoreNames];
  const transaction = names.length ? database.transaction(names) : undefined;
  const stores = transaction ? names.map((store) => readStore(transaction.objectStore(store))) : [];
  // The transaction still finishes, and the page's own upgrade is not blocked afterwards.
  database.close();
  return [{ name, version: database.version, stores: await Promise.all(stores) }];
}

/** The origin's IndexedDB databases as they are now. */
export async function readDatabases(): Promise<StoredDatabase<Rows>[]> {
  const names = (await indexedDB.databases()).flatMap(({ name }) => name ?? []);
  return (await Promise.all(names.map((name) => readDatabase(name).catch(() => [])))).flat();
}
