import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { demoFolder } from '../../scripts/setup/machine';
import { startSite } from '../support/site';
import { CONTESTANTS, FLOOR, OURS } from './contestants';
import { inTurn, measureOperations, median, tokensOf } from './operations';
import { ROUTES } from './pages';
import { ensurePeers, memoryOf, writeChromeWrapper } from './peers';

const COLD_STARTS = 7;
// A browser goes on starting after its first page has loaded.
const START_PAUSE_MS = 1500;

async function listingTokens(client) {
  const tools = [];
  for (let page; !page || page.nextCursor; tools.push(...page.tools))
    page = await client.listTools({ cursor: page?.nextCursor });
  return tokensOf(JSON.stringify(tools));
}

async function runContestants(names, setup, site) {
  const markOf = (name) => `${name}-${process.pid}`;
  const starts = names.map(() => []);
  const agents = [];
  try {
    console.error('Measuring cold start…');
    for (let run = 0; run < COLD_STARTS; run++) {
      for (const at of inTurn(names, run)) {
        await agents[at]?.stop();
        delete agents[at];
        await sleep(START_PAUSE_MS);
        const started = performance.now();
        agents[at] = await CONTESTANTS[names[at]]({ ...setup, mark: markOf(names[at]) });
        await agents[at].navigate(site.url('/form'));
        starts[at].push(performance.now() - started);
        assert.match((await agents[at].evaluate('document.title + add.id')).text, /Formadd/);
      }
    }
    await sleep(START_PAUSE_MS);
    const rows = {
      'cold start': starts.map((times) => ({ ms: median(times), tokens: 0 })),
      ...(await measureOperations(agents, site)),
    };
    const memories = names.map((name) => memoryOf(markOf(name)));
    const results = {};
    for (const [at, name] of names.entries()) {
      results[name] = { rows: Object.fromEntries(Object.entries(rows).map(([row, cells]) => [row, cells[at]])) };
      if (name === FLOOR) continue;
      results[name].memory = memories[at];
      results[name].listing = await listingTokens(agents[at].client);
    }
    return results;
  } finally {
    await Promise.allSettled(agents.map((agent) => agent.stop()));
  }
}

const number = (value) => (value === undefined ? '' : value.toFixed(value < 10 && value % 1 ? 1 : 0));
const printTable = (head, rows) =>
  console.log(`\n${[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);

function report(results) {
  const names = Object.keys(results);
  const peers = names.filter((name) => name !== OURS && name !== FLOOR);
  const rowNames = Object.keys(results[names[0]].rows);
  const compared = results[OURS] && peers.length > 0;
  const fastest = (row) => Math.min(...peers.map((name) => results[name].rows[row].ms));
  const ratio = (row) => results[OURS].rows[row].ms / fastest(row);
  const verdict = (row) =>
    `${ratio(row).toFixed(2)}×${ratio(row) > 1.1 && results[OURS].rows[row].ms - fastest(row) > 2 ? ' MISSED' : ''}`;
  printTable(
    ['Median ms / tokens', ...names, ...(compared ? ['Against the fastest peer'] : [])],
    [
      ...rowNames.map((row) => [
        row,
        ...names.map((name) => `${number(results[name].rows[row].ms)} / ${results[name].rows[row].tokens}`),
        ...(compared ? [verdict(row)] : []),
      ]),
      ['server memory, MB', ...names.map((name) => number(results[name].memory))],
      ['tool list, tokens', ...names.map((name) => number(results[name].listing))],
    ],
  );
  if (compared)
    console.log(
      `\nGeometric mean against the fastest peer of each row: ${Math.exp(rowNames.reduce((sum, row) => sum + Math.log(ratio(row)), 0) / rowNames.length).toFixed(2)}×`,
    );
}

export async function compare(chosen, chrome) {
  const names = chosen.length ? chosen : Object.keys(CONTESTANTS);
  const unknown = names.find((name) => !Object.hasOwn(CONTESTANTS, name));
  if (unknown)
    throw new Error(`There is no contestant "${unknown}". Choose from: ${Object.keys(CONTESTANTS).join(', ')}.`);
  if (names.some((name) => name !== OURS && name !== FLOOR)) await ensurePeers();
  if (!ROUTES['/article']) console.error('The long article is skipped: WEB_DEBUG_CORPUS is not set.');
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-bench-'));
  const site = await startSite(ROUTES);
  try {
    const setup = { folder, workspace: demoFolder, chrome: writeChromeWrapper(folder, chrome) };
    report(await runContestants(names, setup, site));
  } finally {
    await site.close();
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
