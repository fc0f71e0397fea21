import inspector from 'node:inspector';
import { HEARTBEAT_MS, PROBE_GLOBAL, type ProbeEvent } from './events';
import { describeException, rejectionHandler, trackCatches, type PausedStack } from './exceptions';
import { errorTitle, valueText, variablesOf } from './format';
import { trackOutgoing } from './outgoing';
import { trackOutput } from './output';
import { currentRequest, trackRequests, type Undo } from './requests';
import { beginTrace, endTrace, isTraced, noteRequest, readStep } from './value-trace';

/** An engine that is attached. */
interface Client {
  send(json: string): void;
  missedHeartbeats: number;
  /** Characters sent since its last heartbeat, which an engine that has stalled leaves in the server's memory. */
  unread: number;
  /** One of its tabs has a debugger, which shows the pause at a `debugger` statement. */
  isDebugging?: boolean;
}

const FLUSH_DELAY_MS = 20;
const MAX_QUEUED_EVENTS = 4000;
const MAX_UNREAD_LENGTH = 16 * 1024 * 1024;
/** Counted in timer ticks and not by the clock, so that a pause or a sleeping laptop is not taken for a dead engine. */
const MAX_MISSED_HEARTBEATS = 5;

const globals = globalThis as Record<string, unknown>;

/** Our script in one thread of a Node server. It undoes everything once no engine is left, however they went. */
export class Probe {
  readonly valueText = valueText;
  readonly variablesOf = variablesOf;
  readonly rejectionHandler = rejectionHandler;
  readonly currentRequest = currentRequest;
  readonly beginTrace = beginTrace;
  readonly endTrace = endTrace;
  readonly isTraced = isTraced;
  readonly readStep = readStep;
  private readonly clients = new Map<string, Client>();
  private readonly watchdog = setInterval(() => this.dropSilentClients(), HEARTBEAT_MS).unref();
  private readonly undo: Undo[] = [];
  /** A heartbeat can flush this in the middle of any code. `emit` and `flush` then find another array here, and leave it. */
  private queue: ProbeEvent[] = [];
  private dropped = 0;
  private flushTimer: NodeJS.Timeout | undefined;
  private environment = '';
  private idleTicks = 0;
  /** The process's debug port before, if an engine opened the inspector. */
  private originalPort: number | undefined;

  /** Takes over an inspector that the signal opened, and moves it to the first free one of these ports. */
  moveInspector(ports: number[]): void {
    this.originalPort ??= process.debugPort;
    // Closing ends the session that is making this call.
    setTimeout(() => {
      inspector.close();
      for (const port of ports) if (!inspector.url()) inspector.open(port, '127.0.0.1');
    });
  }

  /** `binding` is the global function that the engine added. Returns whether the inspector closes when the probe ends. */
  join(binding: string): boolean {
    this.clients.set(binding, { send: globals[binding] as Client['send'], missedHeartbeats: 0, unread: 0 });
    delete globals[binding];
    this.environment = '';
    if (!this.undo.length) this.install();
    this.heartbeat(binding);
    return this.originalPort !== undefined;
  }

  /** Also sends what is waiting. False if the engine was given up on. */
  heartbeat(binding: string): boolean {
    const client = this.clients.get(binding);
    if (!client) return false;
    client.missedHeartbeats = client.unread = 0;
    // A server may load its .env file at any time.
    const variables = Object.entries(process.env) as [string, string][];
    const environment = JSON.stringify(variables);
    if (environment !== this.environment) this.queue.unshift({ type: 'environment', variables });
    this.environment = environment;
    this.flush();
    return true;
  }

  /** Returns whether the inspector is about to close. */
  leave(binding: string): boolean {
    this.clients.delete(binding);
    if (!this.clients.size) this.dispose();
    return !this.clients.size && this.originalPort !== undefined;
  }

  setDebugging(binding: string, isDebugging: boolean): void {
    const client = this.clients.get(binding);
    if (client) client.isDebugging = isDebugging;
  }

  isDebugged(): boolean {
    return [...this.clients.values()].some(({ isDebugging }) => isDebugging);
  }

  /** Called while the thread is paused at an exception. */
  capture(stack: PausedStack, thrown: unknown, ...scopes: object[]): void {
    const event = describeException(thrown, stack, scopes);
    if (event) this.emit(event);
    this.flush();
  }

  /** JSON of the values' texts, or of the message of what was thrown. It runs under V8's side-effect check. */
  describe(values: () => unknown[], maxLength: number): string {
    try {
      return `[${values()
        .map((value) => JSON.stringify(valueText(value, maxLength)))
        .join()}]`;
    } catch (error) {
      return JSON.stringify(error instanceof Error ? errorTitle(error) : valueText(error, maxLength));
    }
  }

  private install(): void {
    const emit = (event: ProbeEvent) => this.emit(event);
    const onExit = () => this.flush();
    const onUncaught = (error: unknown) => {
      try {
        const event = describeException(error);
        if (event) emit({ ...event, fatal: true });
        this.flush();
      } catch {
        // An exception here would replace the server's own.
      }
    };
    process.on('uncaughtExceptionMonitor', onUncaught).on('exit', onExit);
    this.undo.push(
      () => void process.off('uncaughtExceptionMonitor', onUncaught).off('exit', onExit),
      trackRequests(noteRequest),
      endTrace,
      trackCatches(emit),
      ...trackOutgoing(emit),
      ...trackOutput(emit),
    );
  }

  private emit(event: ProbeEvent): void {
    const { queue } = this;
    if (queue.length >= MAX_QUEUED_EVENTS) {
      const half = MAX_QUEUED_EVENTS / 2;
      const kept = queue.filter(({ type }, at) => at >= half || (type !== 'output' && at < half / 2));
      if (this.queue === queue) {
        this.dropped += queue.length - kept.length;
        this.queue = kept;
      }
    }
    this.queue.push(event);
    this.flushTimer ??= setTimeout(() => this.flush(), FLUSH_DELAY_MS).unref();
  }

  private flush(): void {
    clearTimeout(this.flushTimer);
    this.flushTimer = undefined;
    const { queue, dropped } = this;
    if (!queue.length) return;
    const events: ProbeEvent[] = dropped ? [{ type: 'dropped', count: dropped }, ...queue] : queue;
    const json = JSON.stringify(events);
    if (this.queue !== queue) return;
    this.queue = [];
    this.dropped = 0;
    for (const client of this.clients.values()) {
      if (client.unread < MAX_UNREAD_LENGTH) client.send(json);
      client.unread += json.length;
    }
  }

  private dropSilentClients(): void {
    // The engine that made the probe may have died before it joined.
    if (!this.clients.size && ++this.idleTicks > MAX_MISSED_HEARTBEATS) this.dispose();
    for (const [binding, client] of this.clients)
      if (++client.missedHeartbeats > MAX_MISSED_HEARTBEATS) this.leave(binding);
  }

  private dispose(): void {
    clearInterval(this.watchdog);
    clearTimeout(this.flushTimer);
    delete globals[PROBE_GLOBAL];
    const { originalPort } = this;
    // An engine's call can interrupt a promise callback, and removing the async hooks inside one aborts the process.
    setTimeout(() => {
      for (const undo of this.undo.splice(0)) undo();
      if (originalPort === undefined) return;
      inspector.close();
      process.debugPort = originalPort;
    }).unref();
  }
}
