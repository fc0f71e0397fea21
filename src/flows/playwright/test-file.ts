import { requestParts } from '../expectations';
import { isSetup, skipsWaiting, stepText, type Flow, type Step } from '../format';
import { emulateCode, ruleCode, storageCode, type Translation } from './conditions';
import { expectationCode } from './expectations';
import { HELPERS, WATCH } from './helpers';
import { literal } from './literal';
import { callsOf } from './steps';

const MAX_LATE_MS = 10_000;
const HEADER =
  '// Exported by Web Debug. Delete this line to keep a later export from replacing the file.\n// @ts-nocheck\nimport { expect, test } from "@playwright/test";';

function translate(step: Step): Translation | undefined {
  if (step.tool === 'emulate') return emulateCode(step);
  if (step.tool === 'storage') return storageCode(step);
  const calls = step.tool === 'page_monitor' ? ruleCode(step) : callsOf(step);
  return calls && { calls };
}

/** The answers to the dialogs that a step opens, which Playwright needs beforehand. */
function answersAfter(steps: Step[], at: number): string[] {
  const next = steps[at + 1];
  if (next?.tool !== 'handle_dialog') return [];
  const { action, text } = next.arguments ?? {};
  const answer = action === 'accept' ? `accept(${text === undefined ? '' : literal(text)})` : 'dismiss()';
  return [`answers.push((dialog) => dialog.${answer});`, ...answersAfter(steps, at + 1)];
}

/** A Playwright test that repeats a flow, and fails on any error, failed request or unmet expectation. */
export function toPlaywright({ name, steps, expect = [], left_out = [] }: Flow): { code: string; skipped: string[] } {
  const skipped = [...left_out];
  const options: Record<string, unknown> = {};
  const firstAction = steps.findIndex((step) => !isSetup(step));
  let current: string | undefined;
  const switchTo = (tab: string | undefined) =>
    tab === current ? [] : [`page = await tabNamed(${literal((current = tab) ?? 'tab 1')});`];

  const body = steps.flatMap((step, at) => {
    const { calls, options: own = {}, missing = [] }: Partial<Translation> = translate(step) ?? {};
    const fixed = Object.entries(own).filter(([, value]) => value !== undefined);
    if (at < firstAction) Object.assign(options, Object.fromEntries(fixed));
    const lacking = [...missing, ...(at < firstAction ? [] : fixed.map(([option]) => `a change of ${option}`))];
    if (!calls || lacking.length) skipped.push(`${stepText(step)}${lacking.length ? ` (${lacking.join(', ')})` : ''}`);
    const late = Math.max(0, ...(step.problems ?? []).map(({ after_ms = 0 }) => after_ms));
    const isLast = at === steps.length - 1;
    return [
      ...(calls?.length ? switchTo(step.tab) : []),
      ...(step.tool === 'handle_dialog' ? [] : answersAfter(steps, at)),
      ...(calls ?? []).map((call) => `await ${call};`),
      ...(late
        ? [`await new Promise((done) => setTimeout(done, ${Math.min(MAX_LATE_MS, Math.round(late) + 500)}));`]
        : []),
      ...(isLast || (calls?.length && !isSetup(step) && !skipsWaiting(step)) ? ['await settled();'] : []),
      ...expect
        .filter(({ step: after = steps.length }) => after === at + 1)
        .flatMap((one) => [...(one.request ? [] : switchTo(one.tab)), `await ${expectationCode(one)};`]),
    ];
  });
  const intended = expect.flatMap(({ request, status, not }) =>
    request && status && !not ? { ...requestParts(request), status } : [],
  );
  const uses = (word: string) => body.some((line) => line.includes(word));
  const taken = ['problems', ...['answers', 'induced', 'sent', 'tabNamed'].filter(uses), 'settled'];
  const test = [
    `test(${JSON.stringify(name)}, async ({ page }) => {`,
    `  const { ${taken.join(', ')} } = watch(page${intended.length ? `, ${literal(intended)}` : ''});`,
    ...body.map((line) => `  ${line}`),
    ...(uses('answers.push')
      ? ['  await expect.poll(() => answers.length, "dialogs that did not open").toBe(0);']
      : []),
    '  expect(problems).toEqual([]);',
    '});',
  ].join('\n');
  const use = Object.keys(options).length ? [`test.use(${literal(options)});`] : [];
  const helpers = Object.entries(HELPERS).flatMap(([helper, code]) =>
    helper === 'matches' || [...use, test, WATCH].some((part) => part.includes(`${helper}(`)) ? code : [],
  );
  return { code: `${[HEADER, ...use, test, WATCH, ...helpers].join('\n\n')}\n`, skipped };
}
