// How time and memory grow with ten times the work, and how much being watched slows a page.
// Run `npm run build`, then `npx tsx test/bench/scale.ts`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { ensureBrowser } from '../../scripts/setup/browser';
import { tablePage } from '../support/corpus';
import { temporaryFolder } from '../support/offline';
import { startSite } from '../support/site';
import { CONTESTANTS, OURS } from './contestants';
import { measure, median } from './operations';
import { memoryOf, writeChromeWrapper } from './peers';
import { rawCdp } from './raw-cdp';

const WORKLOADS = {
  'computing and promises': 'let sum = 0; for (let n = 0; n < 1e6; n++) sum += await Math.sqrt(n)',
  'building DOM':
    'for (let n = 0; n < 20000; n++) document.body.append(Object.assign(document.createElement("p"), {textContent: n})); document.body.offsetHeight',
  '200 requests in turn': 'for (let n = 0; n < 200; n++) await (await fetch("/item?" + n)).text()',
  '2,000 logged objects': 'for (let n = 0; n < 2000; n++) console.log("row", {n, tags: ["a"], user: {name: "x"}})',
};

const time = async (agent, operation, check) => (await measure([agent], 3, operation, check))[0].ms;

const openTable = (agent, site, rows) =>
  agent.navigate(site.url(site.add(`${tablePage(rows)}<button id="add" onclick="this.textContent++">0</button>`)));

/** The floor of a click with a report: the press, and the frame that shows its effect. */
async function rawClick(setup, site, rows) {
  const raw = await rawCdp(setup);
  await openTable(raw, site, rows);
  const drawn = () =>
    raw.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(add.textContent))))');
  await raw.evaluate('add.scrollIntoView()').then(drawn);
  const check = ({ text }, _, run) => assert.equal(Number(text), run + 1);
  return time(raw, () => raw.click({ id: 'add' }).then(drawn), check).finally(() => raw.stop());
}

async function onTable(agent, site, rows) {
  await openTable(agent, site, rows);
  const has =
    (part) =>
    ({ text }) =>
      assert(text.includes(part), text.slice(0, 300));
  return {
    'read_page, ms': await time(agent, () => agent.snapshot(), has(`user${rows}@`)),
    'read_page of every row, ms': await time(agent, () => agent.snapshot({ whole: true }), has(`user${rows / 2}@`)),
    'click with its report, ms': await time(agent, () => agent.click({ id: 'add' }), has('~ button')),
  };
}

async function onMessages(agent, site, rows) {
  const count = rows * 5;
  await agent.navigate(site.url(site.add('Messages')));
  const started = performance.now();
  for (let from = 0; from < count; from += 5000)
    await agent.evaluate(`for (let n = 1; n <= 5000; n++) console.log('message', ${from} + n)`);
  const recording = performance.now() - started;
  return {
    'recording the messages, ms': recording,
    'page_log, ms': await time(
      agent,
      () => agent.messages(),
      ({ text }) => assert(text.includes(`message ${count}`)),
    ),
  };
}

/** The page times itself, while no call is under way. */
async function timeWorkload(agent, site, code) {
  const times = [];
  for (let run = 0; run < 5; run++) {
    const reported = new Promise(
      (resolve) =>
        (site.routes['/took'] = (request, response) => resolve(response.end() && Number(request.url.split('?')[1]))),
    );
    await agent.navigate(
      site.url(
        site.add(
          `<body><script>setTimeout(async () => { const start = performance.now(); ${code}; fetch('/took?' + (performance.now() - start)) }, 700)</script>`,
        ),
      ),
    );
    times.push(await reported);
  }
  return median(times);
}

async function main() {
  const folder = temporaryFolder();
  const setup = { folder, chrome: writeChromeWrapper(folder, await ensureBrowser()), mark: `scale-${process.pid}` };
  const site = await startSite({ '/item': 'ok' });
  const growth = {};
  for (const rows of [2000, 20_000]) {
    const agent = await CONTESTANTS[OURS](setup);
    const figures = {
      ...(await onTable(agent, site, rows)),
      ...(await onMessages(agent, site, rows)),
      'server memory, MB': memoryOf(setup.mark) ?? NaN,
    };
    await agent.stop();
    figures['raw CDP click and the next frame, ms'] = await rawClick(setup, site, rows);
    for (const [name, value] of Object.entries(figures))
      (growth[name] ??= {})[`${rows} rows, ${rows * 5} messages`] = Math.round(value);
  }
  console.table(growth);

  const slowdown = {};
  for (const [column, start] of [
    ['unwatched, ms', () => rawCdp({ ...setup, domains: ['Page'] })],
    // The floor: Chrome reports messages and requests, and the client does nothing with them.
    ['raw CDP, ms', () => rawCdp(setup)],
    ['watched, ms', () => CONTESTANTS[OURS](setup)],
  ]) {
    const agent = await start();
    for (const [name, code] of Object.entries(WORKLOADS))
      (slowdown[name] ??= {})[column] = Math.round(await timeWorkload(agent, site, code));
    await agent.stop();
  }
  console.table(slowdown);
  await site.close();
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

void main();
