import { ToolError } from '../base/errors';
import { lines } from '../base/text';
import type { Tab } from '../browser/tab';
import { checkNotHeld, rootOf } from '../browser/takeover';
import type { ToolContext } from '../tools/definition';
import { inTab, tabOrNew } from '../tools/devtools/operation';
import { checkExpectations, type Expectation } from './expectations';
import { readFlow, stepText } from './format';
import { Replay } from './replay';
import { detailText, headline, type ReplayResult, type RunResult, type Verdict } from './result';
import { SecretVariables, withSecrets } from './secrets';
import { checkSteps } from './step-calls';
import { linesIn } from './store';

export const MAX_TIMES = 100;
const RUN_TIMEOUT_MS = 300_000;
const MAX_REPLAY_TIMEOUT_MS = 1_800_000;

interface ReplayArguments {
  times?: number;
  /** Checked beside the flow's own. */
  expect?: Expectation[];
  tab_id?: number;
  timeout?: number;
}

export const replayTimeout = ({ times = 1 }: ReplayArguments): number =>
  Math.min(times * RUN_TIMEOUT_MS, MAX_REPLAY_TIMEOUT_MS);

function checkMonitors({ services }: ToolContext, tab: Tab): void {
  const settings = services.monitors.history(tab.id)?.settings;
  if (settings?.records('errors') && settings.records('network')) return;
  const problem = 'The errors or network monitor is off, so a replay could not tell what is gone';
  throw new ToolError('E_UNSUPPORTED', problem, 'Start both with page_monitor.');
}

/** One verdict for all runs: a single failure fails it, and it passes only if every run that was asked for did. */
function summarize(runs: RunResult[], times: number): RunResult & Pick<ReplayResult, 'runs'> {
  const having = (verdict: Verdict) => runs.filter((run) => run.verdict === verdict);
  const [passed, failed, unchecked] = [having('passed'), having('failed'), having('not_checked')];
  const counts = { total: runs.length, passed: passed.length, failed: failed.length, not_checked: unchecked.length };
  const shown = (failed[0] ?? unchecked[0] ?? runs.at(-1)) as RunResult;
  if (times === 1) return { ...shown, runs: counts };
  const number = runs.indexOf(shown) + 1;
  if (shown.verdict !== 'passed') {
    const others = unchecked.length ? `, and ${unchecked.length} could not be checked` : '';
    return {
      ...shown,
      runs: counts,
      reason: `${failed.length} of ${runs.length} runs failed${others}. In run ${number}, ${shown.reason}`,
    };
  }
  return runs.length < times
    ? {
        ...shown,
        runs: counts,
        verdict: 'not_checked',
        reason: `there was time for only ${runs.length} of ${times} runs, and none failed`,
      }
    : { ...shown, runs: counts, reason: `0 of ${times} runs failed. In each, ${shown.reason}` };
}

/** A replay that stops is an error with its step's code, and still starts with its verdict. */
function stoppedError(
  result: Omit<ReplayResult, 'summary'>,
  { step, code, problem, remedy }: NonNullable<RunResult['stopped']>,
): ToolError {
  const tool = result.steps[step - 1]?.text.split(' ')[0];
  const where = `The replay stopped at step ${step} of ${result.steps.length} (${tool}): ${problem}`;
  const advice = lines(remedy, detailText(result));
  const summary = lines(headline(result), `${where.replace(/[.\s]*$/, '.')} ${advice}`);
  const error = new ToolError(code, where, advice, { ...result, summary, step });
  const { verdict, reason } = result;
  // A refusal is about the caller, and not about the page.
  return code === 'E_DENIED'
    ? error
    : Object.assign(error, { preface: { text: headline(result), fields: { verdict, reason } } });
}

/** Runs the flow in a file, `times` times. */
export async function replayFlow(file: string, args: ReplayArguments, context: ToolContext): Promise<ReplayResult> {
  const { services, caller } = context;
  const { times = 1, timeout = replayTimeout(args) } = args;
  const started = performance.now();
  const written = await readFlow(file);
  const variables = new SecretVariables(services.secrets);
  const remembered = services.flows.remembered.get(file);
  const flow = withSecrets({ ...written, expect: [...(written.expect ?? []), ...(args.expect ?? [])] }, (name) => {
    const value = process.env[name] ?? remembered?.get(name);
    if (value) context.noteSecret(value);
    variables.variable(value ?? '', name);
    return value;
  });
  checkExpectations(flow.expect, flow.steps.length);
  await checkSteps(flow, context.checkCall);
  const fileLines = await linesIn(file);

  const runs: RunResult[] = [];
  const left = () => started + timeout - performance.now();
  for (let longest = 0; runs.length < times && (!runs.length || left() > 2 * longest);) {
    const runStarted = performance.now();
    const current = await tabOrNew(context, args.tab_id);
    const tab =
      args.tab_id === undefined && flow.steps.some(({ tool }) => tool === 'navigate') ? rootOf(current) : current;
    checkNotHeld(tab, caller);
    checkMonitors(context, tab);
    const onStep = (step: number, { id: tabId }: Tab) => {
      const text = written.steps
        .slice(step - 1, step)
        .map(stepText)
        .join();
      services.flows.progress.emit({
        callerId: caller.id,
        path: file,
        run: runs.length + 1,
        step,
        steps: flow.steps.length,
        text,
        tabId,
      });
    };
    const options = { mask: (text: string) => variables.masked(text), isRepeat: runs.length > 0, onStep };
    const run = await new Replay(flow, inTab(context, tab, {}, left()), options).run();
    runs.push(run);
    longest = Math.max(longest, performance.now() - runStarted);
    // Another run would end the same way.
    if (/E_(DENIED|PAUSED|NAV_FAILED)/.test(run.stopped?.code ?? '')) break;
  }

  const overall = summarize(runs, times);
  const result = {
    ...overall,
    steps: overall.steps.map((step, at) => ({ ...step, line: fileLines.steps[at] })),
    expectations: overall.expectations.map((one, at) => ({ ...one, line: fileLines.expect[at] })),
    name: flow.name,
    path: file,
    duration_ms: Math.round(performance.now() - started),
    clean: overall.verdict === 'passed',
  };
  if (result.stopped) throw stoppedError(result, result.stopped);
  return { summary: lines(headline(result), detailText(result)), ...result };
}
