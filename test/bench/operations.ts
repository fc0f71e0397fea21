import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { FIELDS, MESSAGES, REQUESTS, ROUTES, TABLE_ROWS } from './pages';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const tokensOf = (text) => encode(text, { disallowedSpecial: new Set() }).length;

// An agent thinks between calls, and the browser finishes drawing meanwhile.
const PAUSE_MS = 40;

/** Times an operation, after one untimed run. Each run's effect is checked, outside the timing. */
export async function measure(runs, operation, check) {
  const times = [];
  let result;
  for (let run = 0; run <= runs; run++) {
    await sleep(PAUSE_MS);
    const started = performance.now();
    result = await operation(run);
    if (run) times.push(performance.now() - started);
    assert(!result.isError, result.text);
    await check(result, run);
  }
  return { ms: median(times), tokens: tokensOf(result.text) };
}

const has = (text, part) => assert(text.includes(part), `Expected ${part} in: ${text.slice(0, 300)}`);

/** The rows of the benchmark, for one contestant that is already running. */
export async function measureOperations(agent, site) {
  const inPage = async (code, expected) => has((await agent.evaluate(code)).text, expected);
  const open = async (path) => {
    await agent.warmUp?.();
    await agent.navigate(site.url(path));
    if (ROUTES[path].includes('window.ready'))
      while (!(await agent.evaluate('"is" + window.ready')).text.includes('istrue')) await sleep(50);
  };
  const rows = {};
  rows.navigate = await measure(
    15,
    (run) => agent.navigate(site.url(`/form?visit=${run}`)),
    (_, run) => inPage('location.search + add.id', `visit=${run}add`),
  );
  let snapshot;
  rows['snapshot, form'] = await measure(
    15,
    () => agent.snapshot(),
    ({ text }) => has((snapshot = text), 'phone'),
  );
  rows.click = await measure(
    15,
    () => agent.click({ id: 'add', label: 'Add' }, snapshot),
    (_, run) => inPage('count.textContent + "."', `Clicks: ${run + 1}.`),
  );
  const fields = (run) => FIELDS.map((id) => ({ id, label: id, value: `${id}${run}` }));
  const values = '[...document.querySelectorAll("input")].map((input) => input.value).join()';
  rows['fill 5 fields'] = await measure(
    15,
    (run) => agent.fill(fields(run), snapshot),
    (_, run) =>
      inPage(
        values,
        fields(run)
          .map(({ value }) => value)
          .join(),
      ),
  );
  rows.evaluate = await measure(
    15,
    (run) => agent.evaluate(`document.title + ${run} * 1001`),
    ({ text }, run) => has(text, `Form${run * 1001}`),
  );
  rows.screenshot = await measure(
    15,
    () => agent.screenshot(),
    ({ content }) => assert(content.find((part) => part.type === 'image').data.length > 2000),
  );

  await open('/table');
  const everyRow = ({ text }) => assert.equal(new Set(text.match(/user\d+@/g)).size, TABLE_ROWS);
  rows['snapshot, whole 2,000-row table'] = await measure(3, () => agent.snapshot({ whole: true }), everyRow);
  if (ROUTES['/article']) {
    await open('/article');
    rows['snapshot, long article'] = await measure(
      3,
      () => agent.snapshot(),
      ({ text }) => ['Etymology', 'External links'].forEach((part) => has(text, part)),
    );
  }
  await open('/messages');
  rows['list 1,000 messages'] = await measure(
    15,
    () => agent.messages(),
    ({ text }) => has(text, `message number ${MESSAGES}`),
  );
  await open('/requests');
  rows['list 200 requests'] = await measure(
    15,
    () => agent.requests(),
    ({ text }) => has(text, `n=${REQUESTS}`),
  );
  return rows;
}
