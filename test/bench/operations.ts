import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { FIELDS, MESSAGES, REQUESTS, ROUTES, TABLE_ROWS } from './pages';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const tokensOf = (text) => encode(text, { disallowedSpecial: new Set() }).length;

// An agent thinks between calls, and meanwhile the last contestant's browser finishes drawing.
const PAUSE_MS = 100;
const RUNS = { short: 17, long: 3 };

/** Who goes in which order in a run. It rotates, so that nobody always follows the same contestant's clean-up. */
export function inTurn(contestants, run) {
  const order = [...contestants.keys()];
  const rotated = [...order.slice(run % order.length), ...order.slice(0, run % order.length)];
  return run % 2 ? rotated.reverse() : rotated;
}

/**
 * Times an operation for each agent, after one untimed run. They take turns call by call, since a shared machine's
 * speed drifts. Each run's effect is checked, outside the timing.
 */
export async function measure(agents, runs, operation, check) {
  const times = agents.map(() => []);
  const texts = [];
  for (let run = 0; run <= runs; run++) {
    for (const at of inTurn(agents, run)) {
      await sleep(PAUSE_MS);
      const started = performance.now();
      const result = await operation(agents[at], run);
      if (run) times[at].push(performance.now() - started);
      assert(!result.isError, result.text);
      await check(result, agents[at], run);
      texts[at] = result.text;
    }
  }
  return agents.map((_, at) => ({ ms: median(times[at]), tokens: tokensOf(texts[at]) }));
}

const has = (text, part) => assert(text.includes(part), `Expected ${part} in: ${text.slice(0, 300)}`);
const inPage = async (agent, code, expected) => has((await agent.evaluate(code)).text, expected);

/** The rows of the benchmark, each with a cell for every agent. */
export async function measureOperations(agents, site) {
  const rows = {};
  const row = async (name, runs, operation, check) => {
    console.error(`Measuring ${name}…`);
    rows[name] = await measure(agents, runs, operation, check);
  };
  const open = async (path) => {
    for (const agent of agents) {
      await agent.warmUp?.();
      await agent.navigate(site.url(path));
      if (ROUTES[path].includes('window.ready'))
        while (!(await agent.evaluate('"is" + window.ready')).text.includes('istrue')) await sleep(50);
    }
  };
  await row(
    'navigate',
    RUNS.short,
    (agent, run) => agent.navigate(site.url(`/form?visit=${run}`)),
    (_, agent, run) => inPage(agent, 'location.search + add.id', `visit=${run}add`),
  );
  const snapshots = new Map();
  await row(
    'snapshot, form',
    RUNS.short,
    (agent) => agent.snapshot(),
    ({ text }, agent) => has(snapshots.set(agent, text).get(agent), 'phone'),
  );
  await row(
    'click',
    RUNS.short,
    (agent) => agent.click({ id: 'add', label: 'Add' }, snapshots.get(agent)),
    (_, agent, run) => inPage(agent, 'count.textContent + "."', `Clicks: ${run + 1}.`),
  );
  const fields = (run) => FIELDS.map((id) => ({ id, label: id, value: `${id}${run}` }));
  const values = '[...document.querySelectorAll("input")].map((input) => input.value).join()';
  await row(
    'fill 5 fields',
    RUNS.short,
    (agent, run) => agent.fill(fields(run), snapshots.get(agent)),
    (_, agent, run) => inPage(agent, values, FIELDS.map((id) => id + run).join()),
  );
  await row(
    'evaluate',
    RUNS.short,
    (agent, run) => agent.evaluate(`document.title + ${run} * 1001`),
    ({ text }, _, run) => has(text, `Form${run * 1001}`),
  );
  await row(
    'screenshot',
    RUNS.short,
    (agent) => agent.screenshot(),
    ({ content }) => assert(content.find((part) => part.type === 'image').data.length > 2000),
  );

  await open('/table');
  await row(
    'snapshot, whole 2,000-row table',
    RUNS.long,
    (agent) => agent.snapshot({ whole: true }),
    ({ text }) => assert.equal(new Set(text.match(/user\d+@/g)).size, TABLE_ROWS),
  );
  if (ROUTES['/article']) {
    await open('/article');
    await row(
      'snapshot, long article',
      RUNS.long,
      (agent) => agent.snapshot(),
      ({ text }) => ['Etymology', 'External links'].forEach((part) => has(text, part)),
    );
  }
  await open('/messages');
  await row(
    'list 1,000 messages',
    RUNS.short,
    (agent) => agent.messages(),
    ({ text }) => has(text, `message number ${MESSAGES}`),
  );
  await open('/requests');
  await row(
    'list 200 requests',
    RUNS.short,
    (agent) => agent.requests(),
    ({ text }) => has(text, `n=${REQUESTS}`),
  );
  return rows;
}
