import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createLogger } from '../../src/base/log';
import { parseConfig } from '../../src/runtime/options';
import { Runtime } from '../../src/runtime/runtime';
import { OFFLINE_ARGS, temporaryFolder } from './offline';
import { startSite } from './site';

const CALLERS = 4;
const TIMEOUT_MS = 4000;
// Stopping a runaway script takes up to half a second, and a loaded machine delays any timer.
const GRACE_MS = 3000;

function randomSource(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const page = (
  mark,
  frameUrl,
) => `<!doctype html><title>${mark}</title><h1>${mark}</h1><input id="field" aria-label="Field"><p id="out">0</p>
  <button id="count" onclick="out.textContent++; console.log('${mark}', {n: out.textContent})">Count</button>
  <button id="fail" onclick="fetch('/fail?${mark}'); throw new Error('${mark}')">Fail</button>
  <button id="ask" onclick="confirm('${mark}')">Ask</button>
  <button id="leave" onclick="setTimeout(() => location.reload(), out.textContent % 30)">Leave</button>
  <button id="later" onclick="setTimeout(() => Math.random() < 0.5 ? location.reload() : alert('${mark}'), 520)">Later</button>
  ${frameUrl ? `<iframe src="${frameUrl}"></iframe>` : ''}`;

const click = (selector) => () => ['click', { selector }];
const read =
  (tool, args = {}) =>
  () => [tool, args];

/** By weight: each gives a call. */
const CALLS = [
  [6, ({ url }) => ['navigate', { url }]],
  [12, click('#count')],
  [6, click('#fail')],
  [2, click('#ask')],
  [3, click('#leave')],
  [3, click('#later')],
  [2, ({ ref }) => ['click', { selector: ref ?? 'e1' }]],
  [10, read('read_page')],
  [4, read('read_page', { diff: true })],
  [4, read('find', { query: 'count' })],
  [4, read('query_dom', { selector: 'button' })],
  [3, read('fetch_page', { format: 'text' })],
  [6, ({ mark }) => ['fill', { fields: [{ selector: '#field', value: mark }] }]],
  [3, read('keyboard_action', { action_type: 'type', text: 'ab', target_selector: '#field' })],
  [2, read('mouse_action', { action: 'hover', selector: 'h1' })],
  [8, read('execute_js', { code: 'document.title' })],
  [3, read('execute_js', { code: 'out.textContent++; document.title' })],
  [2, read('screenshot')],
  [2, read('wait_for', { selector: 'h1' })],
  [4, read('page_log')],
  [4, read('page_network')],
  [4, read('page_errors')],
  [1, read('tabs', { action: 'close' })],
];
const TOTAL_WEIGHT = CALLS.reduce((sum, [weight]) => sum + weight, 0);

function chooseCall(random, state) {
  if (state.code === 'E_DIALOG_OPEN') return ['handle_dialog', { action: 'accept' }];
  if (state.code === 'E_SESSION_EXPIRED' || state.code === 'E_NO_TAB') return ['navigate', { url: state.url }];
  let roll = random() * TOTAL_WEIGHT;
  return CALLS.find(([weight]) => (roll -= weight) < 0)[1](state);
}

const commandLines = () => execFileSync('ps', ['-axww', '-o', 'command'], { encoding: 'utf8' }).split('\n');

/**
 * Mixed calls from four callers, while tabs crash and close, calls are cancelled and the browser is killed. The seed
 * fixes each caller's choices, though not how they interleave. Returns what went wrong, and how the calls ended.
 */
export async function soak({ calls, seed, killEvery, onProgress = () => {} }) {
  const home = temporaryFolder();
  process.env.WEB_DEBUG_HOME = home;
  const site = await startSite({
    '/fail': (_, response) => response.writeHead(500).end('no'),
    '/frame': '<button>Framed</button>',
  });
  const [faults, outcomes, profiles] = [[], {}, new Set()];
  const log = createLogger('info', (line) => {
    if (line.includes('[error]')) faults.push(line);
    const profile = /with the profile (.*)$/.exec(line)?.[1];
    if (profile) profiles.add(profile);
  });
  const runtime = new Runtime(parseConfig({ headless: true, isolated: true, args: OFFLINE_ARGS, roots: [home] }), log);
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
      url: site.url(site.add(page(mark, number % 2 && site.crossUrl('/frame')))),
      code: 'E_NO_TAB',
    };
    while (made < calls) {
      if (++made % killEvery === 0) void sleep(random() * 30).then(killBrowser);
      const count = made;
      const [tool, args] = chooseCall(random, state);
      const signal = random() < 0.04 ? AbortSignal.timeout(Math.floor(random() * 25)) : undefined;
      if (random() < 0.004)
        void sleep(random() * 20).then(() => runtime.tabs.current(caller)?.session.post('Page.crash'));
      const timeout = tool === 'navigate' ? 5 * TIMEOUT_MS : TIMEOUT_MS;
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
      Object.assign(state, { code: error?.code, ref: /"Count" \[(e\d+)/.exec(text)?.[1] ?? state.ref });
      onProgress(count, text);
    }
  }

  await Promise.all(Array.from({ length: CALLERS }, (_, number) => runCaller(number)));
  await sleep(100);
  await runtime.dispose();
  await site.close();
  const left = () => commandLines().filter((line) => [...profiles].some((profile) => line.includes(profile)));
  for (let tries = 0; tries < 50 && left().length; tries++) await sleep(100);
  faults.push(...left().map((line) => `Process left: ${line.slice(0, 100)}`));
  faults.push(
    ...[...profiles].filter((profile) => fs.existsSync(profile)).map((profile) => `Profile left: ${profile}`),
  );
  process.off('unhandledRejection', onRejection);
  fs.rmSync(home, { recursive: true, force: true });
  return { faults, outcomes, launches: profiles.size };
}
