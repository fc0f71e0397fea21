import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '../../support/offline';
import { startApp } from '../../support/start-app';
import { CONTESTANTS, OURS } from '../contestants';
import { median, tokensOf } from '../operations';
import { writeChromeWrapper } from '../peers';
import { APPS } from './bugs';
import { ourRoute, peerRoute } from './routes';
import { Sources, namesLine } from './sources';

const SERVERS = {
  [OURS]: 'Web Debug',
  'chrome-devtools-mcp': 'chrome-devtools-mcp',
  'playwright-mcp-tuned': 'Playwright MCP',
  'agent-browser': 'agent-browser',
};
const WAIT_MS = 20_000;

/** Waits in the page, and fails unless the expression becomes truthy. */
async function until(agent, expression) {
  const { text } = await (agent.read ?? agent.evaluate)(`(async () => {
    for (const end = Date.now() + ${WAIT_MS}; !(${expression}) && Date.now() < end; ) await new Promise((go) => setTimeout(go, 20));
    return 'is' + Boolean(${expression});
  })()`);
  if (!text.includes('istrue')) throw new Error(`The page never had ${expression}\n${text}`);
}

/** The call for a step. The snapshot that a server needs for its refs is taken first, and is not counted. */
async function prepare(agent, { url, click, fill }) {
  if (url) return () => agent.navigate(url);
  const snapshot = agent.needsRefs && (await agent.snapshot()).text;
  return () => (click ? agent.click(click, snapshot) : agent.fill(fill, snapshot));
}

async function diagnose(agent, route, { url, ready, sources }, { steps, shows, symptom, fault }) {
  const faulty = sources.lineWith(...fault);
  const all = [{ url }, ...steps];
  await agent.warmUp?.();
  for (const step of all.slice(0, -1)) {
    await (
      await prepare(agent, step)
    )();
    if (step.url) await until(agent, ready);
  }

  const results = [];
  let ms = 0;
  const again = await prepare(agent, all.at(-1));
  async function count(call) {
    const started = performance.now();
    results.push((await call()).text);
    ms += performance.now() - started;
    if (call === again) await until(agent, steps.length ? shows : `${ready} && ${shows}`);
  }
  const isNamed = (line) => results.some((result) => namesLine(result, line));
  const nextToRead = () => sources.nextToRead(results, faulty.file);
  await count(again);
  for (const call of route({ agent, symptom, results, again, nextToRead })) {
    if (isNamed(faulty)) break;
    await count(call);
  }
  const lines = sources.lines.filter(isNamed).length;
  return { found: isNamed(faulty), calls: results.length, tokens: tokensOf(results.join('\n')), ms, lines, results };
}

/** So that each bug pays for attaching to the server and for starting the background browser. */
async function reset(agent) {
  await agent.call('trace', { action: 'stop' });
  await agent.call('server', { action: 'detach' });
}

async function measureApp(name, servers, setup) {
  const { kind, title, ready, bugs } = APPS[name];
  const folder = path.join(__dirname, 'apps', name);
  const sources = new Sources(folder);
  const app = await startApp(kind, folder);
  const rows = Object.keys(bugs).map((bug) => ({ bug: `${title}: ${bug}`, cells: [] }));
  try {
    // Next.js compiles a route at its first request, which no server should pay for.
    await fetch(`${app.url}/api/reservations`);
    for (const server of servers) {
      console.error(`${title}, ${SERVERS[server]}…`);
      const agent = await CONTESTANTS[server]({ ...setup, workspace: app.root, mark: server });
      try {
        await agent.navigate(app.url);
        await until(agent, ready);
        for (const [at, bug] of Object.values(bugs).entries()) {
          const cell = await diagnose(agent, server === OURS ? ourRoute : peerRoute, { ...app, ready, sources }, bug);
          if (server === OURS) await reset(agent);
          if (process.env.WEB_DEBUG_BENCH_SHOW) console.error(`=== ${rows[at].bug}\n${cell.results.join('\n---\n')}\n`);
          rows[at].cells.push(cell);
        }
      } finally {
        await agent.stop();
      }
    }
    return rows;
  } finally {
    await app.stop();
  }
}

function printTable(servers, rows) {
  const figures = ({ calls, tokens, ms, lines }) => `${calls} / ${tokens} / ${(ms / 1000).toFixed(1)} / ${lines}`;
  const shared = rows.filter(({ cells }) => cells.every(({ found }) => found));
  const medians = (at) =>
    Object.fromEntries(
      ['calls', 'tokens', 'ms', 'lines'].map((key) => [key, median(shared.map(({ cells }) => cells[at][key]))]),
    );
  const head = ['Calls / tokens / seconds / lines', ...servers.map((server) => SERVERS[server])];
  const table = [
    head,
    head.map(() => '---'),
    ...rows.map(({ bug, cells }) => [bug, ...cells.map((cell) => (cell.found ? figures(cell) : 'no way'))]),
    [
      '**Reached**',
      ...servers.map((_, at) => `${rows.filter(({ cells }) => cells[at].found).length} of ${rows.length}`),
    ],
    [`**Median of the ${shared.length} that all reach**`, ...servers.map((_, at) => figures(medians(at)))],
  ];
  console.log(table.map((cells) => `| ${cells.join(' | ')} |`).join('\n'));
}

/** `chosen` may name servers and apps. Where it names none, all run. */
export async function compare(chosen, chrome) {
  const known = [...Object.keys(SERVERS), ...Object.keys(APPS)];
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no server or app "${unknown}". Choose from: ${known.join(', ')}.`);
  const pick = (names) =>
    names.some((name) => chosen.includes(name)) ? names.filter((name) => chosen.includes(name)) : names;
  const servers = pick(Object.keys(SERVERS));
  const folder = temporaryFolder();
  try {
    const setup = { folder, chrome: writeChromeWrapper(folder, chrome) };
    const rows = [];
    for (const name of pick(Object.keys(APPS))) rows.push(...(await measureApp(name, servers, setup)));
    printTable(servers, rows);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
