import { setMaxListeners } from 'node:events';
import { untilAborted, within } from '../base/async';
import { ToolError } from '../base/errors';
import { Disposables } from '../base/events';
import type { Caller } from '../browser/ownership';
import { crashError, type Tab } from '../browser/tab';
import { checkNotHeld, isHeldFrom, takenOverError } from '../browser/takeover';
import { Operation, dialogError, pausedError } from '../page/operation';
import type { Arguments } from './arguments';
import { actsInTab, type TabUse, type Tool, type ToolContext } from './definition';

export const DEFAULT_TIMEOUT_MS = 30_000;
// A page that is merely busy gets this long before its script is stopped.
const BUSY_SCRIPT_TIMEOUT_MS = 5000;
// The report of an input that closed its tab may still wait for a server or a source map.
const CLOSE_GRACE_MS = { usual: 50, afterInput: 5000 };
const READY_TIMEOUT_MS = 10_000;

const NARROW_THE_READ = 'Give a selector for a part of it, or a longer timeout.';

type PageTool = Extract<Tool, { tab: unknown }>;

function checkTabState(tab: Tab, use: TabUse, caller: Caller, leavesDialogs = false): void {
  if (use === 'immediate') return;
  if (use !== 'read') checkNotHeld(tab, caller);
  if (tab.crashed && use !== 'navigate') throw crashError(tab);
  // Unsaved work is given up only by an explicit answer.
  if (tab.dialog && (!leavesDialogs || tab.dialog.type === 'beforeunload')) throw dialogError(tab.dialog);
  if (use === 'read') return;
  if (tab.pause) throw pausedError();
}

/** Runs one handler: sets its deadline, finds its tab, and queues it behind the tab's other actions. */
export class Execution {
  op: Operation | undefined;
  private phase: 'queued' | 'executing' = 'queued';
  private readonly abort = new AbortController();
  private readonly cleanup = new Disposables();
  private readonly timeout: number;
  private readonly deadline: number;
  private readonly context: ToolContext;
  /** After a timeout: whether a script that blocked the page had to be terminated. */
  private termination: Promise<boolean> | undefined;
  /** The same, when the timeout was too short to tell a busy script from an endless one. It delays only the next action. */
  private lateTermination: Promise<boolean> | undefined;
  private acts = false;

  constructor(
    private readonly tool: Tool,
    private readonly args: Arguments,
    contextFor: (signal: AbortSignal) => ToolContext,
  ) {
    this.timeout = args.timeout ?? tool.defaultTimeout?.(args) ?? DEFAULT_TIMEOUT_MS;
    this.deadline = performance.now() + this.timeout;
    setMaxListeners(0, this.abort.signal);
    this.context = contextFor(this.abort.signal);
  }

  async run(cancel?: AbortSignal): Promise<object> {
    const { tool, abort } = this;
    const timer = setTimeout(() => this.timeOut(), this.timeout);
    const onCancel = () => abort.abort(this.cancellation(cancel?.reason));
    cancel?.addEventListener('abort', onCancel);
    try {
      if (cancel?.aborted) throw this.cancellation(cancel.reason);
      if (!tool.tab) this.phase = 'executing';
      const running = tool.tab ? this.runInTab(tool) : this.runWithoutTab(tool);
      return await untilAborted(running, abort.signal);
    } catch (error) {
      if (!(await this.termination)) throw error;
      if (this.op && this.op.tab.readStoppedAt > this.deadline - this.timeout) {
        const problem = `${tool.name} timed out after ${this.timeout} ms while executing: the page is too large to read in that time`;
        throw new ToolError(
          'E_TIMEOUT',
          problem,
          `The tab is usable again. ${this.acts ? 'It may have taken effect: check the page.' : NARROW_THE_READ}`,
          { phase: this.phase },
        );
      }
      const problem = `${tool.name} timed out after ${this.timeout} ms while executing: a script never returned, and was stopped`;
      throw new ToolError('E_TIMEOUT', problem, 'The tab is usable again. Look for an endless loop.', {
        phase: this.phase,
      });
    } finally {
      clearTimeout(timer);
      cancel?.removeEventListener('abort', onCancel);
      this.cleanup.dispose();
      // Ends whatever the handler left waiting.
      abort.abort(CALL_ENDED);
    }
  }

  /** Such a tool may still find a tab for itself. */
  private async runWithoutTab(tool: Exclude<Tool, PageTool>): Promise<object> {
    const { args, context } = this;
    const { services, caller, sites } = context;
    if (actsInTab(tool, args, services)) {
      const tab = args.tab_id === undefined ? services.tabs.current(caller) : services.tabs.page(args.tab_id).tab;
      if (tab) sites.checkAct(tab.frames.main.siteUrl);
    }
    return tool.run(args, context);
  }

  private async runInTab(tool: PageTool): Promise<object> {
    const { args, context, abort } = this;
    const { services, caller, signal, sites } = context;
    const use = tool.tab(args);
    const opensTab = use === 'navigate' && args.tab_id === undefined;
    const attaching = args.tab_id === undefined ? undefined : services.browsers.browser?.attachmentOf(args.tab_id);
    if (attaching) await attaching;
    const acquired = opensTab ? await services.tabs.acquire(caller, tool.adoptableUrl?.(args, context)) : undefined;
    const tab = acquired?.tab ?? services.tabs.resolve(caller, args.tab_id);
    signal.throwIfAborted();
    const op = (this.op = new Operation(tab, { signal, deadline: this.deadline, sites, settles: args.wait }));
    const crashedBefore = tab.crashed;
    this.cleanup.add(tab.changed.on(() => tab.crashed && !crashedBefore && abort.abort(crashError(tab))));
    // An action may close its own tab, so the handler gets a turn to report that before the call is failed.
    this.cleanup.add(
      tab.session.closed.on((reason) => {
        if (reason.details.released) abort.abort(reason);
        else {
          const isEffect = op.mayCloseTab && !tab.connection.root.closeReason;
          setTimeout(() => abort.abort(reason), CLOSE_GRACE_MS[isEffect ? 'afterInput' : 'usual']).unref();
        }
      }),
    );

    const execute = async () => {
      this.phase = 'executing';
      if (tab.session.closeReason) throw tab.session.closeReason;
      // First, since the error for a dialog quotes the page.
      if (use !== 'navigate') sites.checkRead(tab.frames.main.siteUrl);
      checkTabState(tab, use, caller, tool.leavesDialogs);
      const guarded = tab.state.navigationGuard.enter(sites);
      this.cleanup.add(guarded);
      // A frozen page never gets ready, and has to be left all the same.
      if (use === 'read' || use === 'act') await op.wait(Promise.all([tab.ready, guarded.ready]));
      else if (use === 'navigate' && !tab.crashed)
        await within(READY_TIMEOUT_MS, Promise.all([tab.ready, guarded.ready]));
      if (actsInTab(tool, args, services)) sites.checkAct(tab.frames.main.siteUrl);
      else if (use !== 'navigate') sites.checkRead(tab.frames.main.siteUrl);
      return tool.run(args, { ...context, op, acquired });
    };
    if (use === 'read' || use === 'immediate') return execute();
    this.acts = true;
    // An action that is under way must not go on typing between the user's keys.
    const stopIfHeld = () =>
      isHeldFrom(tab, caller) && abort.abort(takenOverError(tab, 'This call was stopped, and may have had effects.'));
    if (!tab.takenOver) this.cleanup.add(tab.changed.on(stopIfHeld));
    return tab.actions.run(
      () => untilAborted(execute(), signal).finally(() => this.termination ?? this.lateTermination),
      signal,
    );
  }

  private timeOut(): void {
    const { op, phase, timeout } = this;
    if (op && phase === 'executing') {
      if (timeout >= BUSY_SCRIPT_TIMEOUT_MS || this.tool.runsCallerScript)
        this.termination = op.tab.stopRunawayScripts();
      else if (this.acts) this.lateTermination = op.tab.stopRunawayScripts(BUSY_SCRIPT_TIMEOUT_MS - timeout);
    }
    const remedy =
      phase === 'executing'
        ? this.tool.readOnly && op
          ? `The page is busy or very large. ${NARROW_THE_READ}`
          : 'It may have taken effect: check the page before you repeat it.'
        : `It never started, because ${op ? 'an earlier action held the tab' : 'the browser was not ready'}. Call again.`;
    const general = new ToolError(
      'E_TIMEOUT',
      `${this.tool.name} timed out after ${timeout} ms while ${phase}`,
      remedy,
    );
    const specific = op ? op.explainTimeout?.() : this.context.services.browsers.waitingFor;
    this.abort.abort((specific ?? general).withDetails({ phase }));
  }

  private cancellation(reason: unknown): ToolError {
    if (reason instanceof ToolError) return reason;
    const remedy = this.phase === 'queued' ? 'It never started.' : 'It may have taken effect: check the page.';
    return new ToolError('E_CANCELLED', `${this.tool.name} was cancelled while ${this.phase}`, remedy, {
      phase: this.phase,
    });
  }
}

const CALL_ENDED = new ToolError('E_CANCELLED', 'The call has ended', 'Make a new one.');
