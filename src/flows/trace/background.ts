import { setMaxListeners } from 'node:events';
import { SerialQueue, within } from '../../base/async';
import { ToolError, hasCode, ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { Caller } from '../../browser/ownership';
import type { Tab } from '../../browser/tab';
import type { CdpSession } from '../../cdp/session';
import type { Emulated } from '../../devtools/emulation';
import { settable } from '../../devtools/storage/cookies';
import type { Monitors } from '../../monitors/monitors';
import { readFrames } from '../../page/document';
import { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import { NEXT_CHANNEL, isTurbopackUpdate } from '../../protocol/next-channel';
import type { PageContext, Services } from '../../tools/definition';
import type { Dispatcher } from '../../tools/dispatcher';
import { Approvals, remoteOrigin } from '../../tools/sites';
import { requestIn, type TraceServices } from '../../trace/reader';
import { refuseChanges } from './guards';
import { readPast, type Past } from './past';
import { Repetition, type Stage } from './repetition';
import { recordedStreams } from './streams';

/** A second engine, whose browser has no window and a throwaway profile. */
export interface BackgroundEngine extends Services {
  dispatcher: Dispatcher;
  dispose(): Promise<void>;
}

/** A traced tab in the background, brought to the state of one of the user's. */
export interface Copy {
  source: Tab;
  tab: Tab;
  past: Past;
  repetition: Repetition;
  /** It did not show what was last asked about, so another repetition would not either. */
  differed?: boolean;
  /** Reads its recording in terms of the user's tab. */
  services: TraceServices;
}

const CALLER: Caller = { id: 'trace', label: 'Trace', person: true };
const TAB_SET = 'copy';
/** How long a copy, and its browser, are kept for further questions. */
const KEEP_MS = 180_000;
const CLOSE_TIMEOUT_MS = 2000;
/** Left of the deadline for the error to say what took so long. */
const RESERVE_MS = 500;

/** The same for as long as a copy of the tab still holds. A hot update counts as a change. */
async function versionOf(op: Operation, monitors: Monitors): Promise<string> {
  const { loaderId, calls } = op.tab.state.journal.current;
  const inputs = await readFrames(op, (doc) => callInDocument(op, doc, 'repeat.lastInputTime', []));
  const requests = monitors.history(op.tab.id)?.requests() ?? [];
  const script = requests.findLast(({ resourceType }) => resourceType === 'script');
  const channel = requests.findLast(({ url }) => NEXT_CHANNEL.test(url));
  const update = channel && monitors.bodies.messages(channel).findLast(({ data }) => isTurbopackUpdate(data));
  return JSON.stringify([
    op.tab.id,
    loaderId,
    calls.findLast(({ tool }) => tool !== 'wait_for')?.start,
    inputs,
    script?.id,
    update?.time,
  ]);
}

/** What makes a browser without a window look to the page like the user's. Throttling would only slow it down. */
function emulationOf({ emulated, start, browser }: Past): Emulated {
  const own: Emulated = {
    viewport: start.width ? { width: start.width, height: start.height, scale: browser.scale } : undefined,
    user_agent: browser.userAgent,
  };
  return {
    ...(emulated.device ? {} : own),
    color_scheme: browser.dark ? 'dark' : 'light',
    reduced_motion: browser.reducedMotion || undefined,
    locale: browser.language,
    ...emulated,
    network: undefined,
    cpu: undefined,
  };
}

/**
 * Repeats a tab's steps with tracing on, in a browser of its own, so that no window opens, no panel or log shows it, and
 * the user's cookies and storage are out of its reach. It holds one copy at a time.
 */
export class Background {
  private engine: BackgroundEngine | undefined;
  private engineSettings: object | undefined;
  private held: { copy: Copy; version?: string; watches: Disposables } | undefined;
  private readonly guarded = new WeakMap<CdpSession, Promise<unknown>>();
  private readonly queue = new SerialQueue();
  private timer: NodeJS.Timeout | undefined;

  /** `settings` are the user's, which a host may replace at any time. */
  constructor(
    private readonly settings: () => object,
    private readonly createEngine: () => BackgroundEngine,
  ) {}

  /** The finished copy of a tab, which may be some steps behind it. */
  copyOf(tab: Tab): Copy | undefined {
    const { copy, version } = this.held ?? {};
    return version && copy?.source === tab && !copy.tab.isClosed ? copy : undefined;
  }

  /** The same, if nothing has been done in the tab since. */
  async currentCopy(op: Operation, monitors: Monitors): Promise<Copy | undefined> {
    return this.copyOf(op.tab) && (await versionOf(op, monitors)) === this.held?.version
      ? this.copyOf(op.tab)
      : undefined;
  }

  /**
   * Runs `read` with a copy of the call's tab. If that returns undefined for a copy that was made earlier, it gets a
   * new one.
   */
  use<T>(
    context: PageContext,
    read: (copy: Copy, op: Operation, isNew: boolean) => Promise<T | undefined>,
  ): Promise<T> {
    const { op } = context;
    op.sites.checkAct(op.tab.frames.main.siteUrl);
    const run = async () => {
      clearTimeout(this.timer);
      const version = await versionOf(op, context.services.monitors);
      const kept = this.held?.version === version ? this.copyOf(op.tab) : undefined;
      const answer = kept && (await read(kept, operationIn(kept.tab, op), false));
      if (answer !== undefined) return answer;
      const limit = AbortSignal.timeout(loadTimeout(op));
      const limited = { ...context, op: operationIn(op.tab, op, limit) };
      const copy = await this.copy(limited, version).catch((error: unknown) => {
        // The next turn in the queue, so that the error does not wait for it.
        void this.queue.run(() => this.close());
        throw limit.aborted ? tookTooLong() : explained(error);
      });
      return (await read(copy, operationIn(copy.tab, op), true)) as T;
    };
    const keep = () => (this.timer = setTimeout(() => void this.release(), KEEP_MS).unref());
    return this.queue.run(() => run().finally(keep), op.signal);
  }

  /** Drops the copy, and closes its browser. */
  release(): Promise<void> {
    clearTimeout(this.timer);
    return this.queue.run(() => this.dispose());
  }

  async dispose(): Promise<void> {
    clearTimeout(this.timer);
    await this.close();
    const { engine } = this;
    this.engine = undefined;
    await engine?.dispose();
  }

  private async copy(context: PageContext, version: string): Promise<Copy> {
    const { op: source, services } = context;
    const { monitors, secrets } = services;
    if (this.engineSettings !== this.settings()) await this.dispose();
    this.engineSettings = this.settings();
    source.signal.throwIfAborted();
    const engine = (this.engine ??= this.createEngine());
    const open = async () => {
      await this.close();
      await engine.tabs.openTabSet(CALLER, TAB_SET, true);
      return engine.tabs.open(CALLER);
    };
    // Not cut short by the deadline, so that what it opens is there to be closed.
    const opening = open();
    const [past, tab] = await Promise.all([readPast(source, monitors), opening]).finally(() => opening);
    const stage = stageIn(engine, tab, context);
    const repetition = new Repetition(stage, past, monitors.bodies, recordedStreams(past, monitors.bodies));
    const request: TraceServices['request'] = async (json) =>
      (json.request && repetition.replies.recordOf(json.request)) ?? requestIn(monitors, source.tab.id, json);
    const copy = {
      source: source.tab,
      tab,
      past,
      repetition,
      services: { monitors: engine.monitors, secrets, request, bodies: monitors.bodies },
    };
    const watches = new Disposables();
    const held = (this.held = { copy, watches, version: undefined as string | undefined });
    const drop = () => this.held === held && void this.release();
    watches.add(source.tab.session.closed.on(drop));

    await stage.op.wait(
      Promise.all([
        tab.ready,
        this.guard(tab.connection.root),
        tab.state.tracer.start(CALLER.id),
        tab.state.emulation.set(emulationOf(past)),
        tab.state.interceptor.inherit(source.tab.state.interceptor),
        // One at a time, since the browser takes all of a list or none.
        ...past.cookies.map((cookie) =>
          tab.session.send('Network.setCookies', { cookies: [settable(cookie)] }).catch(ignore),
        ),
      ]),
    );
    await repetition.run(() => stage.call('navigate', { url: past.start.url, timeout: Math.ceil(source.remaining()) }));
    held.version = version;
    return copy;
  }

  private guard(root: CdpSession): Promise<unknown> {
    const ready =
      this.guarded.get(root) ??
      refuseChanges(root, (request) => this.held?.copy.repetition.replies.noteRefused(request));
    this.guarded.set(root, ready);
    return ready;
  }

  /** A page may send a request as it unloads, when its tab intercepts nothing any more, so its scripts are stopped first. */
  private async close(): Promise<void> {
    const { held, engine } = this;
    this.held = undefined;
    if (held) {
      const { tab, repetition } = held.copy;
      held.watches.dispose();
      repetition.replies.end();
      const sessions = new Set(tab.frames.main.subtree().map(({ session }) => session));
      const stopped = [...sessions].map((session) =>
        session.send('Emulation.setScriptExecutionDisabled', { value: true }),
      );
      await within(CLOSE_TIMEOUT_MS, Promise.allSettled([...stopped, tab.state.emulation.set({ network: 'offline' })]));
    }
    await engine?.tabs.closeTabSet(CALLER, TAB_SET).catch(ignore);
  }
}

export const loadTimeout = (op: Operation) =>
  Math.max(1, Math.round(op.remaining() - Math.min(RESERVE_MS, op.remaining() / 4)));

/** The call's deadline, cancellation and site rules, in another tab. */
function operationIn(tab: Tab, op: Operation, limit?: AbortSignal): Operation {
  const signal = limit ? AbortSignal.any([op.signal, limit]) : op.signal;
  setMaxListeners(0, signal);
  return new Operation(tab, { signal, sites: op.sites, deadline: performance.now() + op.remaining() });
}

function stageIn(engine: BackgroundEngine, tab: Tab, { op, paths }: PageContext): Stage {
  const approvals = new Approvals();
  const approved = op.readableFrames().filter(({ siteUrl }) => op.sites.mayAct(siteUrl));
  approvals.grant(approved.flatMap(({ siteUrl }) => remoteOrigin(siteUrl) ?? []));
  const options = { caller: CALLER, signal: op.signal, roots: [...paths.roots], approvals, json: true };
  return {
    op: operationIn(tab, op),
    services: engine,
    async call(tool, args) {
      const result = await engine.dispatcher.dispatch(tool, { ...args, tab_id: tab.id }, options);
      if (result.isError) throw result.error;
    },
  };
}

const tookTooLong = () =>
  new ToolError(
    'E_TIMEOUT',
    "Nothing is recorded, and repeating the tab's steps in the background took too long",
    'Your tab is unchanged. Give a longer timeout, or call trace with action=start, reload, and bring the problem back.',
  );

function explained(error: unknown): unknown {
  if (!hasCode(error, 'E_CHROME_NOT_FOUND', 'E_DRIVER_UNAVAILABLE', 'E_NAV_FAILED')) return error;
  return new ToolError(
    error.code,
    `Nothing is recorded, and the page could not be loaded again in the background: ${error.problem}`,
    'Check that its server runs. Or call trace with action=start, reload, and bring the problem back.',
  );
}
