import type { PageArea, StorageEntry } from '../../protocol/devtools';
import { serialize } from '../main-world/serialize.entry';

interface Area {
  /** All entries, or those that a key names. */
  get(key?: string): Promise<StorageEntry[]>;
  set(key: string, value: string): Promise<unknown>;
  /** False if there was no such entry. */
  delete(key: string): Promise<boolean>;
  clear(): Promise<unknown>;
}

const MAX_RECORDS = 500;
const BLOCKED_MS = 1500;

function webStorage(storage: () => Storage): Area {
  return {
    async get(wanted) {
      const keys = Array.from({ length: storage().length }, (_, at) => storage().key(at) ?? '').sort();
      return keys.filter((key) => (wanted ?? key) === key).map((key) => [key, storage().getItem(key) ?? '']);
    },
    set: async (key, value) => storage().setItem(key, value),
    async delete(key) {
      const existed = storage().getItem(key) !== null;
      storage().removeItem(key);
      return existed;
    },
    clear: async () => storage().clear(),
  };
}

function done<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Splits `name/rest` at one of the names, which may hold slashes themselves. */
function split(path: string, names: string[]): [name?: string, rest?: string] {
  const [name] = names.filter((one) => path === one || path.startsWith(`${one}/`)).sort((a, b) => b.length - a.length);
  return name === undefined ? [] : [name, path.slice(name.length + 1) || undefined];
}

const databaseNames = async () => (await indexedDB.databases()).flatMap(({ name }) => name ?? []);

async function inDatabase<T>(name: string, work: (database: IDBDatabase) => Promise<T>): Promise<T> {
  const database = await done(indexedDB.open(name));
  return work(database).finally(() => database.close());
}

/** Runs in the store that `database/store/key` names. Undefined if there is none. */
async function inStore<T>(
  path: string,
  mode: IDBTransactionMode,
  work: (store: IDBObjectStore, key: IDBValidKey | undefined) => Promise<T>,
): Promise<T | undefined> {
  const [name, rest = ''] = split(path, await databaseNames());
  if (name === undefined) return undefined;
  return inDatabase(name, async (database) => {
    const [storeName, text] = split(rest, [...database.objectStoreNames]);
    if (storeName === undefined) return undefined;
    const transaction = database.transaction(storeName, mode);
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const store = transaction.objectStore(storeName);
    const isNumber = text !== undefined && String(Number(text)) === text && !(await done(store.count(text)));
    return (await Promise.all([work(store, isNumber ? Number(text) : text), committed]))[0];
  });
}

function dropDatabase(name: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    done(indexedDB.deleteDatabase(name)).then(resolve, reject);
    setTimeout(reject, BLOCKED_MS, new Error(`the page holds ${name} open, so it will go when the page reloads`));
  });
}

const emptyDatabase = (name: string) =>
  inDatabase(name, (database) =>
    Promise.all(
      [...database.objectStoreNames].map((store) =>
        done(database.transaction(store, 'readwrite').objectStore(store).clear()),
      ),
    ),
  );

const databases: Area = {
  async get(path) {
    const names = await databaseNames();
    const countsIn = (name: string) =>
      inDatabase(name, (database) =>
        Promise.all(
          [...database.objectStoreNames].map(async (store): Promise<StorageEntry> => {
            const count = await done(database.transaction(store).objectStore(store).count());
            return [`${name}/${store}`, `(${count} record${count === 1 ? '' : 's'})`];
          }),
        ),
      );
    if (path === undefined || names.includes(path))
      return (await Promise.all((path ? [path] : names).map(countsIn))).flat();
    const records = await inStore(path, 'readonly', async (store, key) => {
      const [keys, values] = await Promise.all([
        done(store.getAllKeys(key, MAX_RECORDS)),
        done(store.getAll(key, MAX_RECORDS)),
      ]);
      return keys.map((one, at): StorageEntry => [
        `${store.transaction.db.name}/${store.name}/${String(one)}`,
        serialize(values[at]),
      ]);
    });
    return records ?? [];
  },
  async set(path, text) {
    let value: unknown = text;
    try {
      value = JSON.parse(text);
    } catch {
      // Text that is not JSON is stored as text.
    }
    const put = await inStore(path, 'readwrite', (store, key) =>
      done(store.put(value, store.keyPath ? undefined : key)),
    );
    if (put === undefined) throw new Error('the key must be database/store/key, in a store that exists');
  },
  async delete(path) {
    if ((await databaseNames()).includes(path)) return dropDatabase(path).then(() => true);
    const removed = await inStore(path, 'readwrite', async (store, key) => {
      const count = await done(store.count(key));
      await done(key === undefined ? store.clear() : store.delete(key));
      return count > 0 || key === undefined;
    });
    return removed ?? false;
  },
  // Deleting a database would wait for the page to close it.
  clear: async () => Promise.all((await databaseNames()).map(emptyDatabase)),
};

// Only secure origins have caches.
const cacheNames = async () => ('caches' in globalThis ? caches.keys() : []);

const responses: Area = {
  async get(path) {
    const names = await cacheNames();
    const sizeOf = async (name: string): Promise<StorageEntry> => [
      name,
      `(${(await (await caches.open(name)).keys()).length} stored)`,
    ];
    if (path === undefined) return Promise.all(names.map(sizeOf));
    const [name, url] = split(path, names);
    if (name === undefined) return [];
    const cache = await caches.open(name);
    const describe = async (request: Request): Promise<StorageEntry> => {
      const response = await cache.match(request);
      const summary = `(${response?.status} ${response?.headers.get('content-type') ?? 'without a type'})`;
      return [`${name}/${request.url}`, url && response ? await response.text() : summary];
    };
    return Promise.all((await cache.keys(url)).slice(0, MAX_RECORDS).map(describe));
  },
  async set(path, value) {
    const [, name, url] = /^(.+?)\/((?:https?:\/)?\/.*)$/.exec(path) ?? [];
    if (!name || !url) throw new Error('the key must be a cache and an address, such as v1/https://example.com/app.js');
    await (await caches.open(name)).put(url, new Response(value));
  },
  async delete(path) {
    const [name, url] = split(path, await cacheNames());
    return name !== undefined && (url ? (await caches.open(name)).delete(url) : caches.delete(name));
  },
  clear: async () => Promise.all((await cacheNames()).map((name) => caches.delete(name))),
};

const AREAS: Record<PageArea, Area> = {
  local: webStorage(() => localStorage),
  session: webStorage(() => sessionStorage),
  indexeddb: databases,
  cache: responses,
};

export const get = (area: PageArea, key?: string) => AREAS[area].get(key);
export const set = (area: PageArea, key: string, value: string) => AREAS[area].set(key, value).then(() => true);
export const remove = (area: PageArea, key: string) => AREAS[area].delete(key);
export const clear = (area: PageArea) => AREAS[area].clear().then(() => true);

/** Sets all of the entries or, if they do not fit, none. */
export function setLocal(entries: StorageEntry[]): void {
  const before = entries.map(([key]) => [key, localStorage.getItem(key)] as const);
  try {
    for (const [key, value] of entries) localStorage.setItem(key, value);
  } catch (error) {
    for (const [key] of before) localStorage.removeItem(key);
    for (const [key, value] of before) if (value !== null) localStorage.setItem(key, value);
    throw error;
  }
}
