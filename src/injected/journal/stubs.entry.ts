import { bufferOf } from './clone';
import { formLeavesTab, linkLeavesTab } from './targets';
import { STUBS, type RecordedDialog, type RecordedStream, type StubOptions } from '../../protocol/journal';
import { NEXT_CHANNEL } from '../../protocol/next-channel';

/** While steps are repeated, replaces what would reach a person or a server by a way that cannot be intercepted. */

interface Stubs {
  /** A step is about to begin. */
  advance(step: number): void;
  remove(): void;
  /** The real socket of the Next.js dev server, without which its pages do not hydrate. */
  nextChannel?: WebSocket;
}

type Message = RecordedStream['messages'][number];

const scope = globalThis as typeof globalThis & { [STUBS]?: Stubs };
const [CONNECTING, OPEN] = [0, 1];

const withoutQuery = (url: string) => url.replace(/^ws/, 'http').replace(/[?#].*/, '');

/** Classes that play what a WebSocket or an event stream received, and connect to nothing. */
function streamStubs(streams: RecordedStream[]) {
  const open = new Set<StreamStub>();
  let step = 0;

  class StreamStub extends EventTarget {
    readonly url: string;
    readyState = CONNECTING;
    protocol = '';
    binaryType = 'blob';
    /** How many messages the page has sent in this step. */
    sent = 0;
    private messages: Message[] = [];

    constructor(address: string | URL) {
      super();
      this.url = new URL(address, location.href).href;
      const at = streams.findIndex(({ url }) => withoutQuery(url) === withoutQuery(this.url));
      const [recorded] = at < 0 ? [] : streams.splice(at, 1);
      setTimeout(() => {
        if (this.readyState !== CONNECTING || recorded?.opened === false) return;
        Object.assign(this, { readyState: OPEN, protocol: recorded?.protocol ?? '' });
        this.messages = recorded?.messages ?? [];
        open.add(this);
        this.fire(new Event('open'));
        this.deliver();
      });
    }

    /** One message in each task, as from a server. */
    deliver(): void {
      setTimeout(() => {
        const [next] = this.messages;
        if (!next || this.readyState !== OPEN || next.step > step || (next.step === step && next.sent > this.sent))
          return;
        this.messages.shift();
        this.fire(new MessageEvent(next.event || 'message', { data: this.dataOf(next) }));
        this.deliver();
      });
    }

    protected fire(event: Event): void {
      this.dispatchEvent(event);
      (Reflect.get(this, `on${event.type}`) as EventListener | undefined)?.call(this, event);
    }

    private dataOf({ data, binary }: Message): unknown {
      if (!binary) return data;
      const buffer = bufferOf(data);
      return this.binaryType === 'blob' ? new Blob([buffer]) : buffer;
    }
  }

  class WebSocketStub extends StreamStub {
    readonly bufferedAmount = 0;
    readonly extensions = '';

    send(): void {
      this.sent++;
      this.deliver();
    }

    close(code = 1000, reason = ''): void {
      this.readyState = 3;
      setTimeout(() => this.fire(new CloseEvent('close', { code, reason, wasClean: true })));
    }
  }

  class EventSourceStub extends StreamStub {
    close(): void {
      this.readyState = 2;
    }
  }

  for (const owner of [WebSocketStub, WebSocketStub.prototype])
    Object.assign(owner, { CONNECTING, OPEN, CLOSING: 2, CLOSED: 3 });
  for (const owner of [EventSourceStub, EventSourceStub.prototype])
    Object.assign(owner, { CONNECTING, OPEN, CLOSED: 2 });
  return {
    WebSocket: WebSocketStub,
    EventSource: EventSourceStub,
    advance(next: number) {
      step = next;
      for (const stream of open) Object.assign(stream, { sent: 0 }).deliver();
    },
  };
}

function dialogStubs(dialogs: RecordedDialog[]) {
  const answer = (type: string, message: unknown = '') => {
    const exact = dialogs.findIndex((one) => one.type === type && one.message === String(message));
    const at = exact < 0 ? dialogs.findIndex((one) => one.type === type) : exact;
    return at < 0 ? undefined : dialogs.splice(at, 1)[0];
  };
  return {
    alert: (message?: unknown) => void answer('alert', message),
    confirm: (message?: unknown) => answer('confirm', message)?.accepted ?? false,
    prompt(message?: unknown) {
      const given = answer('prompt', message);
      return given?.accepted ? given.text : null;
    },
  };
}

/** Runs before the page's own scripts. */
export function install({ dialogs, streams }: StubOptions): void {
  if (scope[STUBS]) return;
  const removed = new AbortController();
  /** The page may keep a reference to a function, so after `remove` it calls the real one. */
  const stub = (owner: object, name: string, replacement: (...args: never[]) => unknown) => {
    const real: unknown = Reflect.get(owner, name);
    if (typeof real !== 'function') return;
    const apply = (target: typeof real, self: unknown, args: unknown[]): unknown =>
      Reflect.apply(removed.signal.aborted ? target : replacement, self, args);
    Reflect.set(owner, name, new Proxy(real, { apply }));
  };
  for (const [name, replacement] of Object.entries(dialogStubs(dialogs))) stub(scope, name, replacement);
  // A beacon may outlive the tab, and with it the interception.
  stub(navigator, 'sendBeacon', () => true);
  stub(scope, 'fetchLater', () => ({ activated: false }));
  // A new tab would run without any of this.
  stub(scope, 'open', () => null);
  stub(scope, 'print', () => undefined);
  const { signal } = removed;
  addEventListener('click', (event) => event.composedPath().some(linkLeavesTab) && event.preventDefault(), { signal });
  const keepInTab = (event: SubmitEvent) =>
    event.target instanceof HTMLFormElement && formLeavesTab(event.target, event.submitter) && event.preventDefault();
  // The page's handler may stop the event, or set the target.
  for (const capture of [true, false]) addEventListener('submit', keepInTab, { capture, signal });
  // `submit()` fires no event. A worker has no forms.
  if ('HTMLFormElement' in scope) {
    const submit = Reflect.get(HTMLFormElement.prototype, 'submit');
    stub(HTMLFormElement.prototype, 'submit', function (this: HTMLFormElement) {
      if (!formLeavesTab(this)) submit.call(this);
    });
  }

  const { advance: advanceStreams, ...classes } = streams ? streamStubs(streams) : { advance: () => undefined };
  const stubs: Stubs = { advance: advanceStreams, remove: () => removed.abort() };
  const Native = WebSocket;
  Object.assign(scope, classes, streams && { WebTransport: undefined });
  scope.WebSocket = new Proxy(scope.WebSocket, {
    construct: (target, args: [string], newTarget) =>
      NEXT_CHANNEL.test(args[0])
        ? (stubs.nextChannel = new Native(...args))
        : (Reflect.construct(target, args, newTarget) as object),
  });
  Object.defineProperty(scope, STUBS, { value: stubs, configurable: true });
}

export const advance = (step: number) => scope[STUBS]?.advance(step);

/** Hands the page binary messages, as if the Next.js dev server had sent them. */
export function fromNext(messages: string[]): void {
  for (const message of messages)
    scope[STUBS]?.nextChannel?.dispatchEvent(new MessageEvent('message', { data: bufferOf(message) }));
}

export function remove(): void {
  scope[STUBS]?.remove();
  delete scope[STUBS];
}
