import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createLogger } from '../../src/base/log';
import { parseConfig } from '../../src/runtime/options';
import { Runtime } from '../../src/runtime/runtime';
import { platform } from '../../src/server/processes';
import { readFiles } from '../frameworks/project';
import { OFFLINE_ARGS, temporaryFolder, removeFolder } from './offline';
import { startSite } from './site';
import { chooseCall, page } from './soak-calls';

const CALLERS = 4;
const TIMEOUT_MS = 4000;
// Stopping a runaway script takes up to half a second, and a loaded machine delays any timer.
const GRACE_MS = 3000;
const SLOW_TOOL = /^(navigate|trace|server|record|flow)$/;
/** Longer than any call, so only a pause that no caller knows of lasts this long. */
const MAX_PAUSE_MS = 40_000;
const FILES = readFiles(path.join(__dirname, '../fixtures/soak'));

function randomSource(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const commandLines = () => execFileSync('ps', ['-axww', '-o', 'command'], { encoding: 'utf8' }).split('\n');

/** A Node server in the workspace. `heap()` is its heap in MB after a collection, and fails while it stays paused. */
async function startServer(cwd) {
  for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(path.join(cwd, name), text);
  const args = ['--expose-gc', '--inspect-port=0', 'server.mjs'];
  const child = spawn(process.execPath, args, { cwd, env: {} });
  let errors = '';
  child.stderr.on('data', (data) => (errors = (errors + data).slice(-3000)));
  const exited = once(child, 'close').then(([code, signal]) => `The server exited (${signal ?? code}):\n${errors}`);
  const port = Number(/\d+/.exec(await once(child.stdout, 'data'))[0]);
  child.stdout.resume();
  const url = `http://127.0.0.1:${port}`;
  // After a long pause, the server would drop a kept-alive connection as idle before it read the request.
  const headers = { connection: 'close' };
  const heap = async () =>
    (await (await fetch(`${url}/heap`, { headers, signal: AbortSignal.timeout(MAX_PAUSE_MS) })).json()) / 2 ** 20;
  return { child, port, url, heap, exited };
}

/** Gives `find` a few seconds to find nothing. */
async function leftOver(find) {
  for (let tries = 0; tries < 50 && (await find()).length; tries++) await sleep(100);
  return find();
}

/**
 * Mixed calls from four callers, while tabs crash and close, calls are cancelled and the browser is killed. The seed
 * fixes each caller's choices, though not how they interleave. Returns what went wrong, how the calls ended, how many
 * of each tool succeeded, the milliseconds spent in each, and samples of the server's heap.
 */
export async function soak({ calls, seed, killEvery, onProgress = () => {} }) {
  const home = temporaryFolder();
  process.env.WEB_DEBUG_HOME = home;
  const workspace = temporaryFolder();
  const portsBefore = await platform.portsOf(process.pid);
  const server = await startServer(workspace);
  const site = await startSite({
    '/app.js': String(FILES['app.js']),
    '/fail': (_, response) => response.writeHead(500).end('no'),
    '/frame': '<button>Framed</button>',
  });
  const [faults, outcomes, successes, times, serverHeap, profiles] = [[], {}, {}, {}, [], new Set()];
  const log = createLogger('info', (line) => {
    if (line.includes('[error]')) faults.push(line);
    const profile = /with the profile (.*)$/.exec(line)?.[1];
    if (profile) profiles.add(profile);
  });
  const runtime = new Runtime(
    parseConfig({ headless: true, isolated: true, args: OFFLINE_ARGS, roots: [workspace] }),
    log,
  );
  const onRejection = (reason) => faults.push(`Unhandled rejection: ${reason?.stack ?? reason}`);
  process.on('unhandledRejection', onRejection);
  let made = 0;

  async function killBrowser() {
    const reply = await runtime.browsers.browser?.link.connection.root
      .send('SystemInfo.getProcessInfo')
      .catch(() => undefined);
    const own = reply?.processInfo.find(({ type }) => type === 'browser');
    if (own) process.kill(own.id, 'SIGKILL');
  }

  async function runCaller(number) {
    const random = randomSource(seed * 100 + number);
    const caller = { id: `soak-${number}`, label: `Caller ${number}` };
    const mark = `mark-${number}-of-soak`;
    const state = {
      mark,
      name: `flow-${number}`,
      url: site.url(site.add(page(mark, server.url, number % 2 && site.crossUrl('/frame')))),
      code: 'E_NO_TAB',
    };
    while (made < calls) {
      if (++made % killEvery === 0) void sleep(random() * 30).then(killBrowser);
      const count = made;
      const [tool, args] = chooseCall(random, state);
      const signal = random() < 0.04 ? AbortSignal.timeout(Math.floor(random() * 25)) : undefined;
      if (random() < 0.004)
        void sleep(random() * 20).then(() => runtime.tabs.current(caller)?.session.post('Page.crash'));
      const timeout = SLOW_TOOL.test(tool) ? 5 * TIMEOUT_MS : TIMEOUT_MS;
      const started = performance.now();
      const { text, error } = await runtime.dispatcher.dispatch(tool, { ...args, timeout }, { caller, signal });
      const fault = (what) =>
        faults.push(`Call ${count}, ${tool} ${JSON.stringify(args)}: ${what}\n${text.slice(0, 400)}`);
      if (performance.now() - started > timeout + GRACE_MS) fault('ended after its deadline');
      if (error?.code === 'E_INTERNAL') fault('failed without a cause of its own');
      if (text.match(/mark-\d-of-soak/g)?.some((seen) => seen !== mark) && tool !== 'tabs')
        fault("holds another caller's result");
      const outcome = error ? `${error.code}${/TIMEOUT/.test(error.code) ? ` (${tool})` : ''}` : 'success';
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      times[tool] = (times[tool] ?? 0) + performance.now() - started;
      const succeeded = (name) => (successes[name] = (successes[name] ?? 0) + 1);
      if (!error) succeeded(args.action ? `${tool} ${args.action}` : tool);
      state.isPaused = error?.code === 'E_PAUSED' || /^Paused /m.test(text);
      if (state.isPaused && !error) succeeded('(a pause in the server)');
      if (/^On the server /m.test(text)) succeeded('(a trail into the server)');
      if (tool === 'record') state.isRecording = args.action === 'start';
      Object.assign(state, { code: error?.code, ref: /"Count" \[(e\d+)/.exec(text)?.[1] ?? state.ref });
      onProgress(count, text);
    }
  }

  const checkServer = (when) =>
    server.heap().then(
      (size) => serverHeap.push(size),
      (error) => faults.push(`The server did not answer ${when}: ${error.cause ?? error}`),
    );
  async function watchServer() {
    for (; made < calls; await sleep(1000)) await checkServer(`after call ${made}`);
  }

  const watching = watchServer();
  await Promise.all(Array.from({ length: CALLERS }, (_, number) => runCaller(number)));
  await sleep(100);
  await runtime.dispose();
  await site.close();
  await watching;
  await checkServer('at the end');
  const openPorts = async () => [
    ...(await platform.portsOf(server.child.pid)).filter((port) => port !== server.port),
    ...(await platform.portsOf(process.pid)).filter((port) => !portsBefore.includes(port)),
  ];
  faults.push(...(await leftOver(openPorts)).map((port) => `Port left open: ${port}`));
  if (!server.child.kill('SIGKILL')) faults.unshift(await server.exited);
  const left = () => commandLines().filter((line) => [...profiles].some((profile) => line.includes(profile)));
  faults.push(...(await leftOver(left)).map((line) => `Process left: ${line.slice(0, 100)}`));
  faults.push(
    ...[...profiles].filter((profile) => fs.existsSync(profile)).map((profile) => `Profile left: ${profile}`),
  );
  process.off('unhandledRejection', onRejection);
  for (const folder of [home, workspace]) await removeFolder(folder);
  return { faults, outcomes, successes, times, serverHeap, launches: profiles.size };
}
