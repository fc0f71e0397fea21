// What `trace` costs on a generated React app under Vite. It fails if a target is missed.
// Run `npx vitest run --config test/bench/vitest.config.mts`.
import { afterAll, expect, test } from 'vitest';
import { callSource } from '../../src/cdp/injected';
import { useApp } from '../support/frameworks';
import { residentMemory } from './memory';
import { median, tokensOf } from './operations';
import { APP } from './trace-app';

const TARGET = { tokens: 1500, answerMs: 2000, slowDown: 3, megabytes: 200 };
const CLICKS = 9;
const WHY = { action: 'why', selector: '#total-41' };
const CAUSE = /f41\/pricing\.ts:4 [^\n]*\n +! A string is added to a number/;

const app = useApp('vite-react', APP);
const rows = {};
const tab = () => app.runtime.tabs.current(app.caller);
const inPage = async (expression, contextId) =>
  (await tab().session.send('Runtime.evaluate', { expression, contextId, awaitPromise: true })).result.value;

async function timed(work) {
  const started = performance.now();
  const result = await work();
  return { result, ms: Math.round(performance.now() - started) };
}

async function medianOf(count, measure) {
  const times = [];
  while (times.length < count) times.push(await measure());
  return Number(median(times).toFixed(1));
}

/** React renders a click's update in a microtask. */
const clickInPage = (id) =>
  inPage(
    `(async () => { const start = performance.now(); ${id}.click(); await 0; return performance.now() - start })()`,
  );

async function measureActions() {
  const load = await timed(() => app.open('/'));
  return {
    'load, ms': load.ms,
    "a click's own script, ms": await medianOf(CLICKS, () => clickInPage('more')),
    'click with its report, ms': await medianOf(
      CLICKS,
      async () => (await timed(() => app.text('click', { selector: '#more' }))).ms,
    ),
  };
}

async function rendererMemory() {
  const { processInfo } = await tab().connection.root.send('SystemInfo.getProcessInfo');
  const [largest] = processInfo
    .filter(({ type }) => type === 'renderer')
    .map(({ id }) => residentMemory(id))
    .sort((a, b) => b.now - a.now);
  return largest;
}

afterAll(() => {
  console.log(`${Object.keys(APP).length} source files`);
  for (const [name, row] of Object.entries(rows)) console.log(`${name}: ${JSON.stringify(row, undefined, 2)}`);
});

test('without a recording', async () => {
  await app.open('/');
  await app.text('click', { selector: '#more' });
  const first = await timed(() => app.text('trace', WHY));
  const second = await timed(() => app.text('trace', { action: 'calls' }));
  const source = callSource('journal.start', []);
  const startJournal = async () => {
    const world = { frameId: tab().frames.main.id, worldName: `bench ${Math.random()}` };
    const { executionContextId } = await tab().session.send('Page.createIsolatedWorld', world);
    return inPage(
      `{ const start = performance.now(); eval(${JSON.stringify(source)}); performance.now() - start }`,
      executionContextId,
    );
  };
  rows['no recording'] = {
    'why, ms': first.ms,
    'a further question, ms': second.ms,
    'why, tokens': tokensOf(first.result),
    "the journal's script in each document, ms": await medianOf(5, startJournal),
  };
  await app.text('trace', { action: 'stop' });
  expect(first.result).toMatch(CAUSE);
  expect(tokensOf(first.result)).toBeLessThanOrEqual(TARGET.tokens);
});

test('a traced action, and answers from a recording', async () => {
  const plain = (rows.plain = await measureActions());
  await app.text('navigate', { url: 'about:blank' });
  await app.text('trace', { action: 'start' });
  const traced = (rows.traced = await measureActions());
  for (const name of Object.keys(plain).slice(1))
    expect.soft(traced[name] / plain[name], name).toBeLessThanOrEqual(TARGET.slowDown);

  for (const args of [WHY, { action: 'calls' }, { action: 'values', location: 'src/features/f41/pricing.ts:4' }]) {
    // Each question follows an action, so none finds the recording indexed already.
    await app.text('click', { selector: '#more' });
    const { result, ms } = await timed(() => app.text('trace', args));
    rows[args.action] = { ms, tokens: tokensOf(result) };
    expect.soft(result).toMatch(args === WHY ? CAUSE : args.location ? /item\.handling: "5"/ : /on click/);
    expect.soft(ms, args.action).toBeLessThanOrEqual(TARGET.answerMs);
    expect.soft(tokensOf(result), args.action).toBeLessThanOrEqual(TARGET.tokens);
  }
});

test('a loop of a million passes', async () => {
  // A new tab has a new process, whose peak is its own.
  await app.text('tabs', { action: 'close_mine' });
  await app.text('trace', { action: 'start' });
  await app.open('/');
  const before = await rendererMemory();
  const ms = Math.round(await clickInPage('loop'));
  const answer = await timed(() => app.text('trace', { action: 'why', selector: '#sum' }));
  const { now, peak = now } = await rendererMemory();
  rows.loop = {
    ms,
    'why, ms': answer.ms,
    tokens: tokensOf(answer.result),
    'growth of the page at its peak, MB': peak - before.now,
  };
  expect.soft(answer.result).toMatch(/checksum\.ts:5[^]*Left out: /);
  expect.soft(peak - before.now).toBeLessThanOrEqual(TARGET.megabytes);
  expect.soft(answer.ms).toBeLessThanOrEqual(TARGET.answerMs);
});
