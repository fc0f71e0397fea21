import { keep, resetPasses, type Received, type Recording, type RequestRecord } from './recording';

const MAX_RECEIVED = 200;
const MAX_REQUESTS = 1000;
const MAX_INPUTS = 1000;
const INPUT_EVENTS = 'pointerdown click dblclick contextmenu keydown input change submit paste drop wheel'.split(' ');

const NativeProxy = Proxy;
const { apply, construct } = Reflect;
const { then } = Promise.prototype;

type After = (result: never, self: never, args: never) => unknown;

/** A proxy keeps the name, length and source text of a built-in. `after` may return another result. */
function follow(owner: object, key: string, after: After): void {
  const descriptor = Object.getOwnPropertyDescriptor(owner, key);
  const part = descriptor?.get ? 'get' : 'value';
  if (typeof descriptor?.[part] !== 'function') return;
  const wrapper = new NativeProxy(descriptor[part] as () => unknown, {
    apply(target, self: never, args: never) {
      const result = apply(target, self, args) as never;
      return after(result, self, args) ?? result;
    },
  });
  Object.defineProperty(owner, key, { ...descriptor, [part]: wrapper });
}

// The page gets the derived promise: a second handler on the first would hide an unhandled rejection.
const whenResolved = <T>(promise: Promise<T>, note: (value: T) => void) =>
  apply(then, promise, [(value: T) => (note(value), value)]) as Promise<T>;

function watchRequests(recording: Recording, receive: (received: Omit<Received, 'seq'>) => void): void {
  const counts = new Map<string, number>();
  const requestOf = new WeakMap<object, RequestRecord>();
  const opened = new WeakMap<XMLHttpRequest, [method: unknown, url: unknown]>();
  const send = (verb: unknown, address: unknown): RequestRecord | undefined => {
    const text = typeof address === 'string' || address instanceof URL ? String(address) : undefined;
    if (text === undefined || recording.stopped || !URL.canParse(text, document.baseURI)) return undefined;
    const method = typeof verb === 'string' ? verb.toUpperCase() : 'GET';
    const [url = ''] = new URL(text, document.baseURI).href.split('#');
    const nth = counts.get(`${method} ${url}`) ?? 0;
    counts.set(`${method} ${url}`, nth + 1);
    const record = { request: { method, url, nth }, seq: ++recording.seq, frame: recording.current };
    keep(recording.requests, record, MAX_REQUESTS);
    return record;
  };

  follow(window, 'fetch', (promise: Promise<Response>, _self, [input, options]: [unknown?, RequestInit?]) => {
    const given = input instanceof Request ? input : undefined;
    const record = send(options?.method ?? given?.method, given?.url ?? input);
    return record && whenResolved(promise, (response) => requestOf.set(response, record));
  });
  follow(Response.prototype, 'clone', (copy: Response, response: Response) => {
    const record = requestOf.get(response);
    if (record) requestOf.set(copy, record);
  });
  for (const reader of ['json', 'text']) {
    follow(Response.prototype, reader, (promise: Promise<unknown>, response: Response) => {
      const request = requestOf.get(response);
      return request && whenResolved(promise, (value) => receive({ value, request }));
    });
  }

  const xhr = XMLHttpRequest.prototype;
  follow(
    xhr,
    'open',
    (_result, self: XMLHttpRequest, [method, url]: unknown[]) => void opened.set(self, [method, url]),
  );
  follow(xhr, 'send', (_result, self: XMLHttpRequest) => {
    const record = send(...(opened.get(self) ?? [undefined, undefined]));
    if (record) requestOf.set(self, record);
  });
  for (const reader of ['response', 'responseText']) {
    follow(xhr, reader, (value: unknown, self: XMLHttpRequest) => {
      const request = requestOf.get(self);
      if (request && value && self.readyState === self.DONE) receive({ value, request });
    });
  }
}

function watchProxies({ proxyTargets }: Recording): void {
  follow(NativeProxy, 'revocable', ({ proxy }: { proxy: object }, _self, [target]: object[]) => {
    if (target) proxyTargets.set(proxy, target);
  });
  globalThis.Proxy = new NativeProxy(NativeProxy, {
    construct(native, args: [object, object]) {
      const proxy = construct(native, args) as object;
      proxyTargets.set(proxy, args[0]);
      return proxy;
    },
  });
}

/** Notes what comes into the page, mostly through libraries: responses, storage and the user's input. */
export function watchDataSources(recording: Recording): void {
  const receive = (received: Omit<Received, 'seq'>) => {
    if (recording.stopped) return;
    keep(recording.received, { ...received, seq: ++recording.seq }, MAX_RECEIVED);
    if (received.request) resetPasses(recording);
  };
  watchRequests(recording, receive);
  watchProxies(recording);
  follow(Storage.prototype, 'getItem', (value: string | null, storage: Storage, [key]: unknown[]) => {
    const area = storage === sessionStorage ? 'sessionStorage' : 'localStorage';
    if (value !== null && typeof key === 'string') receive({ value, storage: { area, key } });
  });
  follow(JSON, 'parse', (value: unknown, _self, [text]: unknown[]) => {
    if (typeof text !== 'string' || typeof value !== 'object' || value === null) return;
    const from = recording.received.findLast((received) => received.value === text);
    receive({ value, text, request: from?.request, storage: from?.storage });
  });

  const noteInput = (event: Event) => {
    if (recording.stopped) return;
    const [target = null] = event.composedPath();
    const field = /^(input|change)$/.test(event.type) ? (target as Partial<HTMLInputElement> | null) : undefined;
    const value = /^(checkbox|radio)$/.test(field?.type ?? '') ? field?.checked : field?.value;
    keep(recording.inputs, { type: event.type, target, value, seq: ++recording.seq, time: Date.now() }, MAX_INPUTS);
    if (event.type !== 'wheel') resetPasses(recording);
  };
  for (const type of INPUT_EVENTS) addEventListener(type, noteInput, { capture: true, passive: true });
}
