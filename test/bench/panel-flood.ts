// How long a flood of console messages blocks the extension host while the Console is open, and how the full list scrolls.
// Run `npm run package`, then `npx tsx test/bench/panel-flood.ts`. It exits with status 1 if the target is missed.
import os from 'node:os';
import { startEditor } from '../editor/harness';
import { startSite } from '../support/site';

const MESSAGES = 100_000;
const TARGET_MS = 100;
const FLOODS = {
  text: 'console.log("message " + i)',
  objects: 'console.log("message " + i, { id: i, tags: ["a", "b"], user: { name: "Ann" } })',
  errors: 'console.error(new Error("message " + i))',
};

/**
 * In the extension host: the longest gap between ticks of a 1 ms timer. `own` leaves out the time that the thread spent
 * waiting for a free core, which Linux counts, so it stays comparable on a busy machine.
 */
function startWatching() {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- this runs in the extension host
  const { existsSync, readFileSync } = require('node:fs');
  const file = '/proc/thread-self/schedstat';
  const queued = existsSync(file) ? () => readFileSync(file, 'utf8').split(' ')[1] / 1e6 : () => 0;
  const now = () => ({ wall: performance.now(), queued: queued() });
  const longest = { wall: 0, own: 0 };
  let last = now();
  const timer = setInterval(() => {
    const tick = now();
    // A wait between reading the two clocks would be charged to the wrong gap.
    while (queued() !== tick.queued || performance.now() - tick.wall > 1) Object.assign(tick, now());
    longest.wall = Math.max(longest.wall, tick.wall - last.wall);
    longest.own = Math.max(longest.own, tick.wall - last.wall - (tick.queued - last.queued));
    last = tick;
  }, 1);
  globalThis.stopWatching = () => (clearInterval(timer), longest);
}

/** In the panel: scrolls a notch of the wheel each frame, and returns the time that frames took. */
const SCROLL = `(async () => {
  const grid = document.querySelector('.grid');
  const times = [];
  for (let frame = 0, last = await new Promise(requestAnimationFrame); frame < 200; frame++) {
    grid.scrollTop -= 120;
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times.sort((a, b) => a - b);
})()`;

async function measure(editor, site, statement) {
  const page = site.add(`<script>function flood() { for (let i = 1; i <= ${MESSAGES}; i++) ${statement} }</script>`);
  await editor.invokeTool('webdebug_tabs', { action: 'close_mine' });
  await editor.invokeTool('webdebug_navigate', { url: site.url(page) });
  await editor.command('webDebug.showConsole');
  const panel = await editor.webview('body[data-panel=console] .prompt');

  await editor.evaluate(startWatching);
  const started = performance.now();
  await editor.invokeTool('webdebug_execute_js', { code: 'void setTimeout(flood, 1000)' });
  await panel.getByText(`message ${MESSAGES}`).waitFor({ timeout: 600_000 });
  const seconds = (performance.now() - started) / 1000 - 1;
  const { wall, own } = await editor.evaluate(() => globalThis.stopWatching());
  const rows = Number(await panel.getByRole('grid').getAttribute('aria-rowcount'));
  const frames = await panel.evaluate(SCROLL);
  return {
    'longest block, ms': Math.round(wall),
    'without waits for a core': Math.round(own),
    'last row shown, s': Number(seconds.toFixed(1)),
    rows,
    'scroll frame, median ms': Math.round(frames[100]),
    'p95 ms': Math.round(frames[190]),
  };
}

async function main() {
  const site = await startSite();
  const editor = await startEditor({ settings: { 'webDebug.browser.headless': true } });
  try {
    const results = {};
    const chosen = Object.entries(FLOODS).filter(([name]) => process.argv.length < 3 || process.argv.includes(name));
    for (const [name, statement] of chosen) results[name] = await measure(editor, site, statement);
    console.log(`${MESSAGES} messages, ${os.availableParallelism()} cores, load ${os.loadavg()[0].toFixed(1)}`);
    console.table(results);
    if (Object.values(results).some((result) => result['longest block, ms'] > TARGET_MS)) {
      console.error(`The extension host was blocked for more than ${TARGET_MS} ms.`);
      process.exitCode = 1;
    }
  } finally {
    await Promise.all([editor.close(), site.close()]);
  }
}

void main();
