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

/** In the extension host: the longest gap between ticks of a 1 ms timer, and the process's CPU time in the busiest gap. */
function startWatching() {
  const now = () => ({
    wall: performance.now(),
    cpu: Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1000,
  });
  const longest = { wall: 0, cpu: 0 };
  let last = now();
  const timer = setInterval(() => {
    const tick = now();
    longest.wall = Math.max(longest.wall, tick.wall - last.wall);
    longest.cpu = Math.max(longest.cpu, Math.min(tick.cpu - last.cpu, tick.wall - last.wall));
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
