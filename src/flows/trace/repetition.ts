import { act } from '../../actions/act';
import type { ActionContext } from '../../actions/context';
import { within } from '../../base/async';
import { ToolError, hasCode, ignore, toToolError } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { BrowserManager } from '../../browser/manager';
import { callSource } from '../../cdp/injected';
import type { CdpSession } from '../../cdp/session';
import type { Bodies } from '../../monitors/bodies';
import { ISOLATED_WORLD } from '../../page/document';
import { findAll } from '../../page/locate';
import type { Operation } from '../../page/operation';
import { refOf } from '../../page/refs';
import type { RecordedStream } from '../../protocol/journal';
import type { ActionTimes } from '../../protocol/trace';
import type { Locator } from '../format';
import { refFor } from '../resolve';
import { closePopups } from './guards';
import { mapRefs, type JournalCall } from './journal';
import { GESTURE_GAP_MS, isAction, type Past, type PastStep } from './past';
import { PersonRepeater } from './person';
import { RecordedReplies } from './replies';

/** A tab in which steps can be repeated, with the engine that it belongs to. */
export interface Stage {
  op: Operation;
  services: ActionContext['services'] & { browsers: BrowserManager };
  call(tool: string, args: object): Promise<unknown>;
}

/** How long a step waits for a request that the page made before it last time, and has not made yet. */
const MAX_GAP_MS = 4000;
/** A page without any request for this long has loaded its modules. */
const QUIET_MS = 300;
const LOAD_TIMEOUT_MS = 60_000;
const WAIT_TIMEOUT_MS = 5000;

/** Loads a page in a tab as it was once loaded, and repeats what was done in it. Nothing that it sends changes a server. */
export class Repetition {
  readonly replies: RecordedReplies;
  /** The first step that could not be repeated, and why. */
  failure: string | undefined;
  private readonly owned = new Disposables();
  private readonly sessions = new Set<CdpSession>();

  constructor(
    private readonly stage: Stage,
    private readonly past: Past,
    bodies: Bodies,
    /** Given for a tab of its own. The user's tab keeps its real sockets, cookies and databases. */
    private readonly streams?: RecordedStream[],
  ) {
    this.replies = new RecordedReplies(stage.op.tab, past, bodies, streams !== undefined);
  }

  /** `load` navigates the tab. */
  async run(load: () => Promise<unknown>): Promise<void> {
    const { past, replies, stage } = this;
    const { op } = stage;
    await this.guard();
    await this.loadFromStorage(load);
    const person = new PersonRepeater(op, stage.call);
    const { actionHistory } = op.tab.state;
    let lastAction: ActionTimes | undefined = actionHistory.last;
    for (const [at, step] of past.steps.entries()) {
      await this.catchUp(past.steps[at - 1], step.start);
      this.advance(at + 1);
      replies.setProgress({ begun: at + 1, ended: at });
      const start = Date.now();
      const isHurried = (past.steps[at + 1]?.start ?? Infinity) - step.end < GESTURE_GAP_MS;
      try {
        if ('call' in step) await this.repeatCall(step.call);
        else if (isHurried || !isAction(step)) await person.repeat(step.inputs);
        else await act({ ...stage, signal: op.signal }, {}, () => person.repeat(step.inputs));
      } catch (error) {
        op.signal.throwIfAborted();
        if (op.tab.isClosed || hasCode(error, 'E_DENIED')) throw error;
        this.failure ??= `step ${at + 1} (${'call' in step ? step.call.tool : 'input'}) failed: ${toToolError(error).problem}`;
        // Each further step would only wait for an element that cannot come.
        if (isAction(step)) break;
      }
      if (isAction(step)) lastAction = { start, end: start };
      replies.setProgress({ begun: at + 1, ended: at + 1 });
    }
    replies.setProgress({ begun: Infinity, ended: Infinity });
    await this.catchUp(past.steps.at(-1), Date.now());
    this.advance(past.steps.length + 1);
    // The pointer may have moved on since, which `calls` must not take for the last action.
    const isReadLast = (actionHistory.last?.read?.start ?? 0) > (lastAction?.start ?? 0);
    actionHistory.last = lastAction && {
      start: lastAction.start,
      end: Date.now(),
      read: isReadLast ? actionHistory.last?.read : undefined,
    };
  }

  /** Gives the tab its servers and dialogs back. */
  async end(): Promise<void> {
    this.replies.end();
    await this.inEachWorld(callSource('stubs.remove', []));
    this.owned.dispose();
  }

  private async guard(): Promise<void> {
    const { op } = this.stage;
    const { tab } = op;
    const source = callSource('stubs.install', [{ dialogs: this.past.dialogs, streams: this.streams }]);
    const interception = tab.state.interceptor.add(this.replies, { first: true });
    const installed: Promise<unknown>[] = [interception.ready];
    this.owned.add(
      interception,
      closePopups(this.stage.services.browsers, tab, (request) => this.replies.noteRefused(request)),
      tab.eachTarget(({ session, type }) => {
        this.sessions.add(session);
        if (type === 'page' || type === 'iframe') installed.push(this.addScript(session, { source }, this.owned));
        else if (this.streams) session.post('Runtime.evaluate', { expression: source, silent: true });
      }),
      // Only `beforeunload` gets past the stubs.
      tab.session.on('Page.javascriptDialogOpening', () =>
        tab.session.post('Page.handleJavaScriptDialog', { accept: true }),
      ),
    );
    await op.wait(Promise.all(installed));
  }

  private async addScript(session: CdpSession, script: { source: string; worldName?: string }, owner: Disposables) {
    const added = await session.send('Page.addScriptToEvaluateOnNewDocument', script).catch(ignore);
    owner.add({ dispose: () => added && session.post('Page.removeScriptToEvaluateOnNewDocument', added) });
  }

  private async loadFromStorage(load: () => Promise<unknown>): Promise<void> {
    const { op } = this.stage;
    const { start, databases } = this.past;
    const { traffic } = op.tab.state;
    const writes = [
      callSource('repeat.writeStorage', [{ local: start.local, session: start.session }, start.state ?? '']),
      this.streams && callSource('repeat.writeDatabases', [databases]),
    ];
    const once = new Disposables();
    try {
      await op.wait(this.addScript(op.tab.session, { source: writes.join(';'), worldName: ISOLATED_WORLD }, once));
      await load();
    } finally {
      once.dispose();
    }
    // A click before a large app has hydrated would be lost.
    const isBusy = () => traffic.awaited(0).length > 0 || performance.now() - traffic.lastStartedAt < QUIET_MS;
    for (const deadline = performance.now() + LOAD_TIMEOUT_MS; performance.now() < deadline; await op.sleep(50)) {
      // The answer comes once the page's scripts have yielded.
      if (!isBusy() && (await op.send('Runtime.evaluate', { expression: '0' })) && !isBusy()) break;
    }
  }

  /** Waits for the replies that the page had had by a time. A person's quick steps keep their pace. */
  private async catchUp(previous: PastStep | undefined, time: number): Promise<void> {
    const { op } = this.stage;
    const from = previous?.start ?? this.past.start.time;
    const gap = time - (previous?.end ?? from);
    const arrived = within(Math.min(time - from + GESTURE_GAP_MS, MAX_GAP_MS), this.replies.arrivedBetween(from, time));
    const isPaced = previous && 'inputs' in previous && (gap < GESTURE_GAP_MS || !isAction(previous));
    await Promise.all([op.wait(arrived), isPaced && op.sleep(Math.min(gap, GESTURE_GAP_MS))]);
  }

  private advance(step: number): void {
    if (this.streams?.length) void this.inEachWorld(callSource('stubs.advance', [step]));
  }

  private inEachWorld(expression: string): Promise<unknown> {
    const frames = this.stage.op.tab.frames.main.subtree();
    const workers = [...this.sessions].filter((session) => !frames.some((frame) => frame.session === session));
    const sent = [...frames, ...workers.map((session) => ({ session, context: undefined }))].map(
      ({ session, context }) => session.send('Runtime.evaluate', { expression, contextId: context?.id, silent: true }),
    );
    return within(1000, Promise.allSettled(sent));
  }

  private async repeatCall({ tool, args, locators }: JournalCall): Promise<void> {
    const refs = new Map<string, string>();
    for (const [ref, locator] of locators) refs.set(ref, await this.refFor(locator));
    const translated = mapRefs(args, (ref) => {
      const own = refs.get(ref);
      if (own === undefined)
        throw new ToolError('E_STALE_REF', `What ${ref} meant is unknown`, 'Repeat the step by hand.');
      return own;
    });
    if (tool !== 'wait_for') return void (await this.stage.call(tool, translated));
    // What was waited for may have come and gone. If it matters, a later step or the comparison will show that.
    await this.stage.call(tool, { ...translated, timeout: WAIT_TIMEOUT_MS + Number(args.ms ?? 0) }).catch(ignore);
  }

  /** The code is the same as then, so an element whose name has changed, as a time does, is still the one in its place. */
  private refFor(locator: Locator): Promise<string> {
    const { op } = this.stage;
    return refFor(op, locator).catch(async (error: unknown) => {
      const [only, other] = (await findAll(op, { selector: locator.css, selector_type: 'css' }, 2)).elements;
      if (!only || other) throw error;
      return refOf(op.tab, only);
    });
  }
}
