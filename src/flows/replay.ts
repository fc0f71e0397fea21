import { sleep } from '../base/async';
import { ToolError, toToolError } from '../base/errors';
import { clip, lines } from '../base/text';
import type { Tab } from '../browser/tab';
import { stepText, type Flow, type Problem, type Step } from './format';
import { describeProblem, distinct, requestName, problemsSince, signatureOf, type ObservedProblem } from './problems';
import { refFor } from './resolve';
import type { PageContext } from '../tools/definition';
import { SELECTOR_ARGUMENT, type ArgsOf, type ResultOf, type StepTool } from './calls';

export interface Verdict extends Problem {
  /** `unchecked`: the replay stopped before its step, a request never ended, or a mock answered, then or now. */
  state: 'gone' | 'remains' | 'new' | 'unchecked';
  step: number;
}

const PROBLEM_TIMEOUT_MS = 10_000;
const GRACE_MS = 1000;
const POLL_MS = 50;
const RELOAD: Step = { tool: 'navigate', arguments: { action: 'reload' } };
const WORDS = { gone: 'Gone', remains: 'Still there', new: 'New', unchecked: 'Not checked' };

const isIn = (list: Problem[], one: Problem) => list.some((other) => signatureOf(other) === signatureOf(one));

/** A step's arguments, with `target` standing for each of its elements. */
async function argumentsOf(step: Step, target: (locator: NonNullable<Step['element']>) => Promise<string> | string) {
  const { tool, element, to, fields } = step;
  const filled: NonNullable<ArgsOf<'fill'>['fields']> = [];
  for (const field of fields ?? []) filled.push({ selector: await target(field.element), value: field.value });
  return {
    ...step.arguments,
    ...(element && { [SELECTOR_ARGUMENT[tool] ?? 'selector']: await target(element) }),
    ...(to && ({ to: await target(to) } satisfies Step<'mouse_action'>['arguments'])),
    ...(fields && { fields: filled }),
  };
}

/** A later field may appear only once an earlier one is set, so each is found in its turn. */
function callsOf(step: Step): Step[] {
  const { fields } = step;
  return (
    fields?.map((field, at) => ({
      ...step,
      fields: [field],
      ...(at < fields.length - 1 && { arguments: undefined }),
    })) ?? [step]
  );
}

/** Refuses a flow with a step that could not run, before any has. */
export async function checkSteps({ steps }: Flow, checkCall: PageContext['checkCall']): Promise<void> {
  for (const [at, step] of steps.entries()) {
    try {
      checkCall(step.tool, await argumentsOf(step, ({ css }) => css));
    } catch (error) {
      const { code, problem, remedy } = toToolError(error);
      throw new ToolError(
        code,
        `Step ${at + 1} of the flow (${step.tool}) cannot run: ${problem}`,
        `${remedy} No step ran.`,
      );
    }
  }
}

export function verdictLines(verdicts: Verdict[]): string[] {
  return verdicts.map(
    ({ state, kind, message, mocked, at, step }) =>
      `${WORDS[state]}: ${kind === 'request' ? 'failed request ' : ''}${message}${mocked ? ' from a mock' : ''} (step ${step}${at ? `, ${state === 'remains' || state === 'new' ? 'at' : 'was at'} ${at}` : ''})`,
  );
}

/** Runs a flow's steps, and compares what goes wrong with what did when it was recorded. */
export class Replay {
  private readonly seen: (ObservedProblem & { step: number })[] = [];
  /** The requests that mocks answered. */
  readonly mocked = new Set<string>();
  /** The requests that were still pending when a step timed out, and those steps. */
  readonly unanswered = new Set<string>();
  private readonly unsettled = new Set<number>();
  private readonly startedAt = performance.now();
  private readonly tab: Tab;
  private firstMark = 0;
  private mark = 0;
  private finished = 0;

  constructor(
    private readonly flow: Flow,
    private readonly context: PageContext,
  ) {
    this.tab = context.op.tab;
  }

  async run(): Promise<Verdict[]> {
    const { steps } = this.flow;
    const history = this.context.services.monitors.history(this.tab.id);
    if (!history?.settings.records('errors') || !history.settings.records('network')) {
      const problem = 'The errors or network monitor is off, so a replay could not tell what is gone';
      throw new ToolError('E_UNSUPPORTED', problem, 'Start both with page_monitor.');
    }
    this.mark = this.firstMark = history.mark();
    for (const step of steps) {
      try {
        await this.perform(step);
        this.finished++;
      } catch (error) {
        this.context.signal.throwIfAborted();
        this.collectProblems();
        const { code, problem, remedy, details } = toToolError(error);
        const verdicts = await this.verdicts();
        const where = `The replay stopped at step ${this.finished + 1} of ${steps.length} (${clip(step.tool, 40)})`;
        throw new ToolError(code, `${where}: ${problem}`, lines(remedy, ...verdictLines(verdicts)), {
          ...details,
          step: this.finished + 1,
          problems: verdicts,
        });
      }
    }
    return this.verdicts();
  }

  private async perform(step: Step): Promise<void> {
    const { op, callTool } = this.context;
    for (const call of callsOf(step)) {
      const args = await argumentsOf(call, (locator) => refFor(op, locator));
      const { document } = this.tab.frames.main;
      const result = (await callTool(call.tool, { ...args, tab_id: this.tab.id })).data as ResultOf<StepTool>;
      const effects = 'effects' in result ? result.effects : undefined;
      if (effects?.pause)
        throw new ToolError(
          'E_PAUSED',
          `${stepText(call)} paused.\n${effects.pause}\n`,
          'Call debug with action=stop, then replay.',
        );
      if (this.finished || call.tool !== 'navigate') continue;
      // Navigating to a URL with a fragment may not reload the page, which would keep the old code.
      if (document === this.tab.frames.main.document)
        await callTool(RELOAD.tool, { ...RELOAD.arguments, tab_id: this.tab.id });
      // Late errors from the previous page are not part of the flow.
      this.mark = Math.max(this.mark, this.context.services.monitors.history(this.tab.id)?.pageStart ?? 0);
    }
    await this.awaitProblems(step);
  }

  /** A problem counts as gone only after its recorded delay, and once the requests that could cause it have ended. */
  private async awaitProblems(step: Step): Promise<void> {
    const started = performance.now();
    const isLast = step === this.flow.steps.at(-1);
    for (let busyAt = -Infinity; ; await sleep(POLL_MS, this.context.signal)) {
      this.collectProblems();
      const now = performance.now();
      const missing = step.problems?.filter((problem) => !isIn(this.seen, problem)) ?? [];
      if (!missing.length && !isLast) return;
      const pending = this.tab.state.traffic.awaited(this.startedAt);
      if (pending.length) busyAt = now;
      const due = Math.max(busyAt, ...missing.map(({ after_ms = 0 }) => started + after_ms));
      if (now > due + GRACE_MS) return;
      if (now - started < PROBLEM_TIMEOUT_MS) continue;
      for (const { method, url } of pending) this.unanswered.add(`${method} ${clip(url, 200)}`);
      if (pending.length) this.unsettled.add(this.finished + 1);
      return;
    }
  }

  private collectProblems(): void {
    const { monitors, secrets } = this.context.services;
    const history = monitors.history(this.tab.id);
    for (const observation of history ? problemsSince(history, this.mark) : [])
      this.seen.push({ ...observation, message: secrets.maskText(observation.message), step: this.finished + 1 });
    for (const request of history?.requests(this.firstMark) ?? [])
      if (request.servedBy === 'mock') this.mocked.add(requestName(request));
    this.mark = history?.mark() ?? this.mark;
  }

  private async verdicts(): Promise<Verdict[]> {
    const recorded = distinct(
      this.flow.steps.flatMap(({ problems = [] }, at) => problems.map((one) => ({ ...one, step: at + 1 }))),
    );

    const present = distinct(this.seen).map(async (observation): Promise<Verdict> => {
      const problem = await describeProblem(observation, this.context.services.monitors);
      return { ...problem, step: observation.step, state: isIn(recorded, problem) ? 'remains' : 'new' };
    });
    const absent = recorded
      .filter((problem) => !isIn(this.seen, problem))
      .map((problem): Verdict => {
        const isMocked = [...this.mocked].some((name) => problem.message.startsWith(`${name} `));
        const wasReached =
          problem.step <= this.finished &&
          !this.unsettled.has(problem.step) &&
          (problem.after_ms ?? 0) <= PROBLEM_TIMEOUT_MS;
        return { ...problem, state: wasReached && !problem.mocked && !isMocked ? 'gone' : 'unchecked' };
      });
    return [...(await Promise.all(present)), ...absent];
  }
}
