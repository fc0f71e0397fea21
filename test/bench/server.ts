// What attaching costs a Node server: the time to attach, its slow-down, and memory while it prints 10,000 lines a second.
// Run `npm run build`, then `npx tsx test/bench/server.ts [express|sveltekit|next]`. It exits with status 1 if a target is missed.
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { startApp } from '../support/start-app';
import { residentMemory } from './memory';
import { inTurn, median } from './operations';

const TARGET = { attachMs: 2000, slowDown: 1.2, megabytes: 250 };
const ATTACHES = 5;
const WARM_UP_MS = 6000;
const MEASURE_MS = 8000;
const FLOOD_SECONDS = 20;

const LIST = `Array.from({ length: 50 }, (_, id) => ({ id, name: 'Product ' + id, price: id * 3 }))`;
const WORK = `await new Promise(setImmediate); const products = ${LIST};`;
const FLOOD = `let line = 0; const start = Date.now();
  const timer = setInterval(() => {
    while (line < (Date.now() - start) * 10) console.log('line', line++, 'of a server that has a lot to say');
    if (line >= ${FLOOD_SECONDS * 10_000}) clearInterval(timer);
  }, 5);`;
const APPS = {
  express: {
    'routes.js': `import { Router } from 'express';
      export default Router()
        .get('/api', async (request, response) => { ${WORK} response.json(products); })
        .get('/flood', (request, response) => { ${FLOOD} response.end(); });`,
  },
  sveltekit: { 'src/routes/api/+server.js': `export async function GET() { ${WORK} return Response.json(products); }` },
  next: { 'app/api/route.ts': `export async function GET() { ${WORK} return Response.json(products); }` },
};

const agent = new http.Agent({ keepAlive: true });
const get = (url) =>
  new Promise((resolve, reject) =>
    http
      .get(url, { agent }, (response) => {
        if (response.statusCode !== 200) reject(new Error(`${url} answered ${response.statusCode}`));
        response.resume().on('end', resolve);
      })
      .on('error', reject),
  );

/** The median time of a request to each address. They take turns, so that a busy machine slows them alike. */
async function requestTimes(urls, ms) {
  const times = urls.map(() => []);
  for (let run = 0, end = performance.now() + ms; performance.now() < end || run < 15; run++) {
    for (const at of inTurn(urls, run)) {
      const start = performance.now();
      await get(urls[at]);
      times[at].push(performance.now() - start);
    }
  }
  return times.map(median);
}

/** Nanoseconds on a core, where the system counts them. Unlike the clock, it leaves out the waits for one. */
const cpuTime = ({ pid }) =>
  process.platform === 'linux' ? parseInt(fs.readFileSync(`/proc/${pid}/schedstat`, 'utf8')) : 0;

async function measureFlood(app, call, enginePid) {
  await get(`${app.url}/flood`);
  const samples = [];
  for (let second = 0; second < FLOOD_SECONDS; second += 5) {
    await sleep(5000);
    samples.push([residentMemory(enginePid).now, residentMemory(app.pid).now]);
  }
  const last = await call({ action: 'log', limit: 1 });
  console.log(
    `Every 5 s of 10,000 lines a second, in MB: engine ${samples.map(([own]) => own).join(', ')}; server ${samples.map(([, its]) => its).join(', ')}`,
  );
  const recorded = Number(/line (\d+)/.exec(last)?.[1]);
  return [
    Math.max(...samples.map(([own]) => own)) >= TARGET.megabytes && 'memory under the flood',
    !(recorded >= FLOOD_SECONDS * 9000) && 'the log fell behind the flood',
  ];
}

async function measure(kind) {
  const [app, twin] = await Promise.all([startApp(kind, APPS[kind]), startApp(kind, APPS[kind])]);
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-bench-'));
  const args = ['dist/cli.js', 'stdio', '--root', app.root];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    env: { ...process.env, WEB_DEBUG_HOME: home },
  });
  const client = new Client({ name: 'bench', version: '1' });
  const call = async (given) => {
    const { content, isError } = await client.callTool({ name: 'server', arguments: given });
    if (isError) throw new Error(content[0].text);
    return content[0].text;
  };
  try {
    await client.connect(transport);
    const urls = [twin, app].map(({ url }) => `${url}/api`);
    await Promise.all(urls.map(get));
    const attaches = [];
    for (let run = 0; run < ATTACHES; run++) {
      await call({ action: 'detach' });
      const start = performance.now();
      await call({ action: 'attach' });
      attaches.push(performance.now() - start);
    }
    await requestTimes(urls, WARM_UP_MS);
    const cpuBefore = [twin, app].map(cpuTime);
    const [plain, attached] = await requestTimes(urls, MEASURE_MS);
    const [plainCpu, attachedCpu] = [twin, app].map((one, at) => cpuTime(one) - cpuBefore[at]);
    // Next.js serves from a child of the process that was started.
    if (plainCpu && kind !== 'next')
      console.log(`${kind}: its main thread works ${(attachedCpu / plainCpu).toFixed(2)}× as long`);
    const [attachMs, slowDown] = [median(attaches), attached / plain];
    console.log(
      `${kind}: attaches in ${attachMs.toFixed(0)} ms; a request takes ${plain.toFixed(2)} ms plain and ${attached.toFixed(2)} ms attached, ${slowDown.toFixed(2)}×`,
    );
    return [
      attachMs > TARGET.attachMs && `attaching to ${kind}`,
      slowDown > TARGET.slowDown && `the slow-down of ${kind}`,
      ...(kind === 'express' ? await measureFlood(app, call, transport.pid) : []),
    ];
  } finally {
    await client.close();
    await Promise.all([app.stop(), twin.stop()]);
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function main() {
  const missed = [];
  for (const kind of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(APPS))
    missed.push(...(await measure(kind)).filter(Boolean));
  agent.destroy();
  console.log(missed.length ? `Missed: ${missed.join('; ')}` : 'Every target is met.');
  process.exitCode = missed.length ? 1 : 0;
}

void main();
