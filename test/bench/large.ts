// A 60 MB source map, and a page's own 50 MB upload.
// Run `npm run build`, then `npx tsx test/bench/large.ts`. It exits with status 1 if a target is missed.
import fs from 'node:fs';
import { ensureBrowser } from '../../scripts/setup/browser';
import { largeBundle } from '../support/large-map';
import { connectStdio, CLI } from '../support/mcp';
import { OFFLINE_ARGS, temporaryFolder } from '../support/offline';
import { startSite } from '../support/site';
import { CONTESTANTS, OURS } from './contestants';
import { median } from './operations';
import { writeChromeWrapper } from './peers';
import { rawCdp } from './raw-cdp';

const TARGET = { megabytes: 500, slowdown: 1.5 };
const BODIES = {
  bytes: 'new Uint8Array(50e6)',
  text: '"x".repeat(50e6)',
  file: 'new File([new Uint8Array(50e6)], "a.bin")',
};

/** Linux alone records a process's highest resident size. */
function peakMegabytes(pid) {
  const status = fs.existsSync(`/proc/${pid}`) ? fs.readFileSync(`/proc/${pid}/status`, 'utf8') : '';
  return Math.round(/VmHWM:\s+(\d+)/.exec(status)?.[1] / 1024);
}

async function measureMap(site, { folder, chrome }, mappingsShare) {
  const { script, map } = largeBundle(60, { mappingsShare });
  let fetched = 0;
  site.routes['/bundle.js'] = script;
  site.routes['/bundle.js.map'] = (_request, response) => response.end(++fetched && map);
  const flags = [
    '--headless',
    '--isolated',
    `--executable-path=${chrome}`,
    ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`),
  ];
  const { client, call, pid } = await connectStdio({ args: [CLI, ...flags], env: { WEB_DEBUG_HOME: folder } });
  await call('navigate', {
    url: site.url(site.add('<script src=/bundle.js></script><button onclick="fail()">Go</button>')),
  });
  const times = [];
  let mapped = 0;
  for (let click = 0; click < 5; click++) {
    const started = performance.now();
    if ((await call('click', { selector: 'button' })).text.includes('src/last.js:2:3')) mapped++;
    times.push(Math.round(performance.now() - started));
  }
  const peak = peakMegabytes(pid);
  await client.close();
  return { fetched, 'mapped of 5': mapped, 'first ms': times[0], 'later ms': median(times.slice(1)), 'peak MB': peak };
}

async function measureUploads(site, setup) {
  const agents = [await rawCdp({ ...setup, domains: ['Page'] }), await CONTESTANTS[OURS](setup)];
  const rows = {};
  for (const [name, body] of Object.entries(BODIES)) {
    const times = [[], []];
    for (let run = 0; run < 10; run++) {
      const reported = new Promise((resolve) => {
        site.routes['/took'] = (request, response) => resolve(response.end() && Number(request.url.split('?')[1]));
      });
      const code = `const body = ${body}, start = performance.now();
        await fetch('/upload', { method: 'POST', body }); fetch('/took?' + (performance.now() - start))`;
      await agents[run % 2].navigate(site.url(site.add(`<script>setTimeout(async () => { ${code} }, 700)</script>`)));
      times[run % 2].push(await reported);
    }
    const [unwatched, watched] = times.map((some) => Math.round(median(some)));
    rows[name] = { 'unwatched ms': unwatched, 'watched ms': watched };
  }
  for (const agent of agents) await agent.stop();
  return rows;
}

async function main() {
  const folder = temporaryFolder();
  const setup = { folder, chrome: writeChromeWrapper(folder, await ensureBrowser()), mark: `large-${process.pid}` };
  const site = await startSite({ '/upload': (request, response) => request.resume().on('end', () => response.end()) });
  const maps = {};
  for (const share of [0.05, 0.5, 0.95]) maps[`${share * 100}% mappings`] = await measureMap(site, setup, share);
  console.table(maps);
  const uploads = await measureUploads(site, setup);
  console.table(uploads);
  await site.close();
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  const missed =
    Object.values(maps).some((row) => row.fetched > 1 || row['mapped of 5'] < 5 || row['peak MB'] > TARGET.megabytes) ||
    Object.values(uploads).some((row) => row['watched ms'] > TARGET.slowdown * row['unwatched ms']);
  console.log(missed ? 'A target is missed.' : 'Every target is met.');
  process.exitCode = missed ? 1 : 0;
}

void main();
