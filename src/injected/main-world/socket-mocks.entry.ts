import { SOCKET_MOCK_BINDING, type SocketMock, type SocketReport } from '../../protocol/socket-mocks';

/** The protocol cannot intercept a WebSocket, so the page's constructor is replaced while there are rules for one. */

interface State {
  native: typeof WebSocket;
  wrapper: typeof WebSocket;
  /** By the id of the scope that owns them. */
  rules: Map<string, SocketMock[]>;
}

const STATE = Symbol.for('web-debug.socket-mocks');
const NUMBER = Symbol.for('web-debug.socket-number');
const host = globalThis as unknown as { [STATE]?: State; [SOCKET_MOCK_BINDING]?: (id: string) => void };

function report(socket: WebSocket, type: SocketReport['type'], content?: Pick<SocketReport, 'data' | 'binary'>): void {
  const number = (socket as { [NUMBER]?: number })[NUMBER];
  const fields: SocketReport = { type, url: socket.url, socket: number, ...content };
  host[SOCKET_MOCK_BINDING]?.(JSON.stringify(fields));
}

function reportSent(socket: WebSocket, data: unknown): void {
  if (data instanceof Blob) return void data.arrayBuffer().then((bytes) => reportSent(socket, bytes));
  const view = data instanceof ArrayBuffer ? new Uint8Array(data) : data;
  if (!ArrayBuffer.isView(view)) return report(socket, 'sent', { data: String(data) });
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  report(socket, 'sent', { data: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join('')), binary: true });
}

function receive(socket: WebSocket, messages: string[], delay: number): void {
  const [data, ...later] = messages;
  if (data === undefined) return;
  setTimeout(() => {
    if (socket.readyState !== socket.OPEN) return;
    report(socket, 'received', { data });
    socket.dispatchEvent(new MessageEvent('message', { data, origin: new URL(socket.url).origin }));
    receive(socket, later, delay);
  }, delay);
}

function mockedSocket(url: string, protocols: unknown, rule: SocketMock, prototype: object): WebSocket {
  const socket = Object.setPrototypeOf(new EventTarget(), prototype) as WebSocket;
  const define = (fields: object) => {
    for (const [key, value] of Object.entries(fields) as [string, unknown][])
      Object.defineProperty(socket, key, { value, writable: true, configurable: true });
  };
  // Random, because this script is evaluated afresh for each call.
  Object.defineProperty(socket, NUMBER, { value: crypto.getRandomValues(new Uint32Array(1))[0] });
  const end = (code: number, reason: string, wasClean: boolean) => {
    define({ readyState: socket.CLOSED });
    report(socket, 'closed');
    socket.dispatchEvent(new CloseEvent('close', { code, reason, wasClean }));
  };
  define({
    url,
    readyState: socket.CONNECTING,
    protocol: [protocols].flat().find((one) => typeof one === 'string') ?? '',
    extensions: '',
    bufferedAmount: 0,
    binaryType: 'blob',
    send(data: unknown) {
      if (socket.readyState === socket.CONNECTING)
        throw new DOMException('Still in CONNECTING state.', 'InvalidStateError');
      if (socket.readyState === socket.OPEN) reportSent(socket, data);
      const reply = typeof data === 'string' ? rule.replies?.find(([sent]) => data.includes(sent)) : undefined;
      if (reply) receive(socket, [reply[1]], rule.delay);
    },
    close(code = 1005, reason = '') {
      if (socket.readyState >= socket.CLOSING) return;
      define({ readyState: socket.CLOSING });
      setTimeout(() => end(code, reason, true));
    },
  });
  for (const type of ['open', 'message', 'error', 'close'] as const) {
    define({ [`on${type}`]: null });
    socket.addEventListener(type, (event) => void socket[`on${type}`]?.(event as never));
  }
  setTimeout(() => {
    if (socket.readyState !== socket.CONNECTING) return;
    const isRefused = !rule.messages && !rule.replies;
    define({ readyState: isRefused ? socket.CLOSED : socket.OPEN });
    report(socket, isRefused ? 'refused' : 'opened');
    socket.dispatchEvent(new Event(isRefused ? 'error' : 'open'));
    if (isRefused) end(1006, '', false);
    else receive(socket, rule.messages ?? [], rule.delay);
  });
  return socket;
}

function install(): State {
  const native = WebSocket;
  const rules: State['rules'] = new Map();
  const wrapper = new Proxy(native, {
    construct(target, args: unknown[], newTarget: typeof WebSocket) {
      const address = String(args[0]);
      const url = URL.canParse(address, location.href)
        ? new URL(address, location.href).href.replace(/^http/, 'ws')
        : '';
      const rule = [...rules.values()].flat().findLast(({ pattern }) => url && new RegExp(pattern).test(url));
      if (!rule) return Reflect.construct(target, args, newTarget) as WebSocket;
      host[SOCKET_MOCK_BINDING]?.(String(rule.id));
      return mockedSocket(url, args[1], rule, newTarget.prototype);
    },
  });
  globalThis.WebSocket = wrapper;
  return Object.defineProperty(host, STATE, { value: { native, wrapper, rules }, configurable: true })[STATE] as State;
}

export function setRules(scope: string, rules: SocketMock[]): void {
  const state = host[STATE] ?? (rules.length ? install() : undefined);
  state?.rules.set(scope, rules);
  if (!state || [...state.rules.values()].flat().length || globalThis.WebSocket !== state.wrapper) return;
  globalThis.WebSocket = state.native;
  delete host[STATE];
}

/** Gives a new rule's messages to the sockets that are open already, and says how many there were. */
export function deliver(candidates: WebSocket[], rule: SocketMock): number {
  const isOpen = (socket: WebSocket) => {
    try {
      return socket.readyState === WebSocket.OPEN && new RegExp(rule.pattern).test(socket.url);
    } catch {
      // The prototype of a subclass is found too.
      return false;
    }
  };
  const open = candidates.filter(isOpen);
  for (const socket of open) receive(socket, rule.messages ?? [], rule.delay);
  return open.length;
}
