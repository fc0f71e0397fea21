import { sleep } from '../base/async';
import { ToolError, hasCode, ignore, toToolError } from '../base/errors';
import { clip, quote } from '../base/text';
import type { Tab } from '../browser/tab';
import { FIND_TIMEOUT_MS } from '../page/locate';
import { dialogError, type Operation } from '../page/operation';
import type { PageContext } from '../tools/definition';
import { inTab } from '../tools/devtools/operation';
import { faultOf } from './attempts';
import type { ResultOf, StepTool } from './calls';
import { checkExpectation, type ExpectationResult, type Scene } from './checks';
import { PageComparison } from './comparison';
import { Conditions } from './conditions';
import { isSetup, skipsWaiting, stepText, type Flow, type Step } from './format';
import { Freshness } from './freshness';
import { readPage } from './pages';
import { ReplayProblems } from './replay-problems';
import { ReplayTabs } from './replay-tabs';
import { refFor } from './resolve';
import { decide, isPresent, type RunResult, type StepResult } from './result';
import { argumentsOf, callsOf } from './step-calls';

const EXPECTATION_TIMEOUT_MS = 3000;
const POLL_MS = 100;

export interface RunOptions {
  /** Hides the flow's secrets in page text, as they were hidden when it was saved. */
  mask: (text: string) => string;
  /** The page is an earlier run's, so its unsaved work may be given up. */
  isRepeat: boolean;
  onStep(step: number, tab: Tab): void;
}

/** One run of a flow. */
export class Replay {
  private readonly tabs: ReplayTabs;
  private readonly conditions: Conditions;
  private readonly problems: ReplayProblems;
  private readonly comparison: PageComparison;
  private readonly freshness = new Freshness();
  private readonly expectations = new Map<number, ExpectationResult>();
  private readonly durations: number[] = [];
  /** The steps whose problems have not been waited for. */
  private due: number[] = [];
  private hasPage = false;

  constructor(
    private readonly flow: Flow,
    private readonly context: PageContext,
    private readonly options: RunOptions,
  ) {
    this.tabs = new ReplayTabs(context);
    this.conditions = new Conditions(flow, context, context.op.tab);
    this.problems = new ReplayProblems(flow, this.tabs, context);
    this.comparison = new PageComparison(flow, options.mask);
  }

  async run(): Promise<RunResult> {
    try {
      await this.tabs.closeEarlier(this.flow);
      await this.leaveDialog();
      await this.conditions.enter();
      return await this.result(await this.runSteps());
    } finally {
      this.tabs.dispose();
      await this.conditions.leave();
    }
  }

  /** A dialog of the page before would refuse the steps that set the flow's conditions. */
  private async leaveDialog(): Promise<void> {
    const { tab } = this.context.op;
    const opensPage = this.flow.steps.find((step) => !isSetup(step))?.tool === 'navigate';
    if (tab.dialog && opensPage) await this.call(tab, 'handle_dialog', { action: 'dismiss' }).catch(ignore);
  }

  private async runSteps(): Promise<RunResult['stopped']> {
    for (const [at, step] of this.flow.steps.entries()) {
      const started = performance.now();
      try {
        await this.perform(step, at + 1);
        await this.observe(step, at + 1);
        this.durations.push(Math.round(performance.now() - started));
      } catch (error) {
        this.context.signal.throwIfAborted();
        const { code, problem, remedy } = toToolError(error);
        return { step: at + 1, code, problem, remedy };
      }
    }
    return undefined;
  }

  private opIn(tab: Tab): Operation {
    return inTab(this.context, tab, {}, this.context.op.remaining()).op;
  }

  private call(tab: Tab, tool: StepTool, args: object) {
    return this.context.callTool(tool, { ...args, tab_id: tab.id }).then(({ data }) => data as ResultOf<StepTool>);
  }

  private async perform(step: Step, number: number): Promise<void> {
    const tab =
      step.tool === 'page_monitor' ? (this.tabs.open()[0] ?? this.context.op.tab) : await this.tabs.get(step.tab);
    const op = this.opIn(tab);
    const opensFirstPage = !this.hasPage && step.tool === 'navigate';
    this.options.onStep(number, tab);
    if (step.tool === 'handle_dialog') await this.awaitDialog(op);
    // navigate would dismiss it, and so skip whatever an answer runs.
    else if (tab.dialog && this.hasPage) throw dialogError(tab.dialog);
    for (const [at, call] of callsOf(step).entries()) {
      const args = await argumentsOf(call, (locator) => refFor(op, locator));
      if (at === 0) await this.beginStep(number);
      const { document } = tab.frames.main;
      const result = await this.call(tab, call.tool, args).catch((error: unknown) => {
        // It removes a rule that the flow does not hold.
        if (call.tool === 'page_monitor' && hasCode(error, 'E_NOT_FOUND')) return {};
        // The flow was saved with this step failing, so that is its bug.
        const fault = step.problems?.some(({ kind }) => kind === 'step') && faultOf(call.tool, toToolError(error));
        if (!fault) throw error;
        this.problems.noteFault(tab, fault, number);
        return {};
      });
      const pause = 'effects' in result && (result.effects as { pause?: string }).pause;
      if (pause)
        throw new ToolError(
          'E_PAUSED',
          `${stepText(call)} paused.\n${pause}\n`,
          'Call debug with action=stop, then replay.',
        );
      if (!opensFirstPage) continue;
      if (tab.dialog?.type === 'beforeunload' && !this.options.isRepeat) throw dialogError(tab.dialog);
      if (tab.dialog?.type === 'beforeunload') await this.call(tab, 'handle_dialog', { action: 'accept' });
      // Navigating to a URL with a fragment may not reload the page, which would keep the old code.
      if (document === tab.frames.main.document) await this.call(tab, 'navigate', { action: 'reload' });
      this.problems.startAtPage(tab);
    }
    this.hasPage ||= !isSetup(step);
  }

  private async awaitDialog(op: Operation): Promise<void> {
    for (const end = performance.now() + FIND_TIMEOUT_MS; !op.tab.dialog; await sleep(POLL_MS / 4, op.signal)) {
      if (performance.now() > end)
        throw new ToolError(
          'E_NOT_FOUND',
          'the dialog that it answers did not open',
          'If that is intended, save the flow again.',
        );
    }
  }

  private async beginStep(number: number): Promise<void> {
    const previous = this.flow.steps[number - 2];
    if (previous && this.hasPage && !skipsWaiting(previous) && this.comparison.saved[number - 2])
      await this.look(previous, number - 1, false);
    this.problems.beginStep();
  }

  /** Waits for what a step may still cause, and checks what is expected after it. */
  private async observe(step: Step, number: number): Promise<void> {
    const isLast = number === this.flow.steps.length;
    this.due.push(number);
    const waits = this.hasPage && !skipsWaiting(step) && this.flow.steps[number]?.tool !== 'handle_dialog';
    if (waits) await this.look(step, number, false);
    if (waits || isLast) {
      await this.problems.settle(this.due.splice(0), isLast);
      await this.freshness.check(this.tabs.open(), this.problems.requests());
    }
    await this.checkExpectations(number);
    if (isLast) await this.look(step, number, true);
  }

  private async look(step: Step, number: number, isEnd: boolean): Promise<void> {
    const own = this.tabs.find(step.tab);
    for (const tab of isEnd ? this.tabs.open() : own ? [own] : []) {
      const page = await readPage(this.opIn(tab));
      if (!page) continue;
      // Before the end, a page may be empty only because it is loading.
      this.problems.notePage(tab, page, number, !(isEnd && tab === own && this.comparison.saved[number - 1]?.length));
      if (tab === own) this.comparison.note(number, page, isEnd);
    }
  }

  /** They get a while to come true, and have to hold at the same time. */
  private async checkExpectations(number: number): Promise<void> {
    const { steps, expect = [] } = this.flow;
    const due = [...expect.entries()].filter(([, { step = steps.length }]) => step === number);
    const scene: Scene = {
      requests: () => this.problems.requests(),
      opFor: (name) => {
        const tab = this.tabs.find(name);
        return tab && this.opIn(tab);
      },
    };
    for (const end = performance.now() + EXPECTATION_TIMEOUT_MS; ; await sleep(POLL_MS, this.context.signal)) {
      const results = await Promise.all(due.map(([at, one]) => checkExpectation(one, at + 1, scene)));
      for (const result of results) this.expectations.set(result.number, result);
      const isBlocked = this.freshness.reasons.size > 0 || this.tabs.open().some((tab) => tab.dialog);
      if (
        results.every(({ state, malformed }) => state === 'holds' || malformed) ||
        isBlocked ||
        performance.now() > end
      )
        return;
    }
  }

  /** Why the run shows nothing about today's code. */
  private blockers(stopped: RunResult['stopped']): string[] {
    const { steps, left_out: leftOut } = this.flow;
    const [dialog] = this.tabs.open().flatMap((tab) => tab.dialog ?? []);
    const rules = this.conditions.leftovers().map(({ id, action, url }) => `rule ${id} (${action} ${clip(url, 100)})`);
    const refused = this.problems.refusedOrigin();
    const isMocked = this.problems.mocked().length > 0 && !steps.some(({ tool }) => tool === 'page_monitor');
    return [
      ...this.freshness.reasons,
      refused && `no server answers at ${clip(refused, 100)}`,
      dialog && `a dialog is open (${dialog.type} ${quote(dialog.message, 100)}), so what its answer runs has not run`,
      this.tabs.open().some((tab) => tab.pause) && 'the page is paused in the debugger',
      stopped && `step ${stopped.step} of ${steps.length} did not happen`,
      (rules.length > 0 || isMocked) &&
        `${rules.join(', ') || 'a mock'} acted on a request, and is not part of the flow: unmock it`,
      leftOut?.length ? `the flow lacks a step (${clip(leftOut.join('; '), 200)})` : undefined,
    ].filter((reason) => typeof reason === 'string');
  }

  private async result(stopped: RunResult['stopped']): Promise<RunResult> {
    const { flow, tabs, problems: watch, conditions } = this;
    if (stopped && this.hasPage) {
      await this.freshness.check(tabs.open(), watch.requests());
      for (const tab of tabs.open())
        watch.notePage(tab, (await readPage(this.opIn(tab))) ?? [], Math.max(1, stopped.step - 1), true);
    }
    await this.context.services.servers.sync(watch.requests());
    const blockers = this.blockers(stopped);
    // What did not show under other code, behind a dialog or under a stray mock is not gone.
    const problems = await watch.results(
      blockers.length > (stopped ? 1 : 0) ? 0 : this.durations.length - this.due.length,
    );
    const expectations = (flow.expect ?? []).map(
      (expected, at): ExpectationResult =>
        this.expectations.get(at + 1) ?? {
          number: at + 1,
          expected,
          state: 'unchecked',
          actual: 'the replay stopped before it',
        },
    );
    const failedSteps = [
      ...problems.filter(isPresent).map(({ step }) => step),
      ...expectations.flatMap(({ state, expected }) => (state === 'fails' ? (expected.step ?? []) : [])),
    ];
    const steps = flow.steps.map((step, at): StepResult => {
      const [number, duration] = [at + 1, this.durations[at]];
      const ran = failedSteps.includes(number) ? 'failed' : 'passed';
      const outcome = duration !== undefined ? ran : number === stopped?.step ? 'stopped' : 'skipped';
      return { number, text: clip(this.options.mask(stepText(step)), 160), outcome, duration_ms: duration ?? 0 };
    });
    const doubts = [
      watch.unanswered.size > 0 && 'a request was never answered',
      problems.some(({ kind, state }) => kind === 'server' && state === 'unchecked') &&
        "the server's errors are not visible without server attach or --attach-servers",
    ].filter((doubt) => typeof doubt === 'string');
    const mocked = watch.mocked();
    const notes = [
      watch.unanswered.size > 0 && `Still waiting for ${clip([...watch.unanswered].join(', '), 300)}`,
      mocked.length > 0 && `Mocks answered ${clip(mocked.join(', '), 300)}, which proves nothing about the server.`,
      this.freshness.timedOut && 'There was no time to compare every script with its sources.',
      conditions.setAside && `It ran as it was saved, without the tab's emulation (${conditions.setAside}).`,
    ].filter((note) => typeof note === 'string');
    const { tab } = this.context.op;
    const last = tabs.find(flow.steps.at(-1)?.tab);
    const differences = await this.comparison.differences(last && this.opIn(last));
    const verdict = decide({ steps, problems, expectations }, { blockers, doubts });
    return { ...verdict, steps, problems, expectations, differences, stopped, notes, url: tab.url, tab_id: tab.id };
  }
}
