import type { ErrorCode } from '../base/errors';
import { lines, plural } from '../base/text';
import { expectationLine, type ExpectationResult } from './checks';
import type { Problem } from './format';
import { differenceText, type Difference } from './pages';
import { problemText } from './problems';

export type Verdict = 'passed' | 'failed' | 'not_checked';

/** A position in a workspace file. The path is absolute, and lines and columns count from 1. */
export interface SourcePosition {
  file: string;
  line: number;
  column: number;
}

export interface ProblemResult extends Problem {
  /** `unchecked`: the replay stopped before its step, a request never ended, or a mock answered, then or now. */
  state: 'gone' | 'remains' | 'new' | 'unchecked';
  step: number;
  /** For one that remains or is new. */
  source?: SourcePosition;
}

export interface StepResult {
  /** Counts from 1. */
  number: number;
  text: string;
  /** `failed` happened, and has a problem or a failing expectation of its own. `stopped` could not be done. */
  outcome: 'passed' | 'failed' | 'stopped' | 'skipped';
  /** In the flow's file. */
  line?: number;
  duration_ms: number;
}

/** What one run of a flow found. */
export interface RunResult {
  verdict: Verdict;
  /** Why, as the rest of a sentence that starts with the verdict. */
  reason: string;
  steps: StepResult[];
  problems: ProblemResult[];
  /** `line` is in the flow's file. */
  expectations: (ExpectationResult & { line?: number })[];
  /** How the page differs from when the flow was saved. Undefined if it was not compared. */
  differences?: (Difference & { step: number })[];
  /** The step that could not be done, and the error of its tool. */
  stopped?: { step: number; code: ErrorCode; problem: string; remedy: string };
  notes: string[];
  url: string;
  tab_id: number;
}

/** The result of `flow replay`. With `times`, the details are those of the first run that has its verdict. */
export interface ReplayResult extends RunResult {
  name: string;
  /** The flow's file. */
  path: string;
  runs: { total: number; passed: number; failed: number; not_checked: number };
  duration_ms: number;
  /** The verdict is `passed`. */
  clean: boolean;
  /** All of it as text, starting with the verdict. */
  summary: string;
}

export interface ReplayProgress {
  callerId: string;
  path: string;
  /** Both count from 1. */
  run: number;
  step: number;
  steps: number;
  text: string;
  tabId: number;
}

const VERDICT_WORDS = { passed: 'Passed', failed: 'Failed', not_checked: 'Not checked' };
const STATE_WORDS = { gone: 'Gone', remains: 'Still there', new: 'New', unchecked: 'Not checked' };
const MAX_DIFFERENCES = 12;

export const isPresent = ({ state }: ProblemResult): boolean => state === 'remains' || state === 'new';

/**
 * `blockers` make a run worthless either way, since it did not do the flow or did not run today's code. `doubts` only
 * keep it from passing.
 */
export function decide(
  { steps, problems, expectations }: Pick<RunResult, 'steps' | 'problems' | 'expectations'>,
  { blockers, doubts }: Record<'blockers' | 'doubts', string[]>,
): Pick<RunResult, 'verdict' | 'reason'> {
  if (blockers.length) return { verdict: 'not_checked', reason: blockers.join('; ') };
  const count = <T extends { state: string }>(items: T[], state: T['state']) =>
    items.filter((one) => one.state === state).length;
  const counted = (...parts: [number, string, string][]) =>
    parts.flatMap(([number, one, many]) => (number ? plural(number, one, many) : []));
  const failures = counted(
    [count(expectations, 'fails'), 'expectation fails', 'expectations fail'],
    [count(problems, 'remains'), 'problem remains', 'problems remain'],
    [count(problems, 'new'), 'problem is new', 'problems are new'],
  );
  if (failures.length) return { verdict: 'failed', reason: failures.join(', ') };
  const open = counted(
    [count(expectations, 'unchecked'), 'expectation could not be checked', 'expectations could not be checked'],
    [count(problems, 'unchecked'), 'problem could not be checked', 'problems could not be checked'],
  );
  if (doubts.length || open.length) return { verdict: 'not_checked', reason: [...doubts, ...open].join('; ') };
  const held = counted([expectations.length, 'expectation holds', 'expectations hold']);
  const ran = `${plural(steps.length, 'step')} ran, with no error or failed request`;
  return { verdict: 'passed', reason: [ran, ...held].join(', and ') };
}

export function problemLine(problem: ProblemResult): string {
  const { state, at, step } = problem;
  return `${STATE_WORDS[state]}: ${problemText(problem)} (step ${step}${at ? `, ${isPresent(problem) ? 'at' : 'was at'} ${at}` : ''})`;
}

export const headline = ({ verdict, reason }: Pick<RunResult, 'verdict' | 'reason'>): string =>
  `${VERDICT_WORDS[verdict]}: ${reason}.`;

function differenceLines({ differences, verdict, problems, expectations }: RunResult): string[] {
  const isBare = verdict === 'passed' && !problems.length && !expectations.length;
  if (!differences?.length)
    return isBare
      ? [`${differences ? 'The page is as it was when saved. ' : ''}No value was checked: that takes expect.`]
      : [];
  const more = differences.length - MAX_DIFFERENCES;
  return [
    'The page differs from when it was saved:',
    ...differences.slice(0, MAX_DIFFERENCES).map((one) => `  step ${one.step}: ${differenceText(one)}`),
    ...(more > 0 ? [`  and ${more} more`] : []),
  ];
}

/** What follows the verdict's line. */
export function detailText(result: RunResult): string {
  return lines(
    ...result.problems.map(problemLine),
    ...result.expectations.filter(({ state }) => state !== 'holds').map(expectationLine),
    ...differenceLines(result),
    ...result.notes,
  );
}
