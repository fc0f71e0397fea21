import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { INSPECTOR_PORTS } from '../../src/server/probe/events';
import { runCli } from '../support/cli';
import { startEngine, useEngine } from '../support/engine';
import { connectDebugger, lineOf, startServer, writeFiles } from '../support/servers';

const FILES = {
  'app.cjs': `const http = require('node:http');
if (process.env.STOPS) process.on('SIGUSR1', () => process.exit(7));
function greet(word) {
  const size = word.length * 111;
  return size;
}
function login(body) {
  const { password } = body;
  const score = greet(password);
  const city = 'Lisbon';
  return { score, city };
}
function statement() {
  // Not first: there the trace's breakpoint, whose condition is false, would mute it.
  const word = 'passed';
  debugger;
  return word;
}
function other() {
  return 'other';
}
const PAGE = '<button>Go</button><p id="score"></p><p id="city"></p><script src="/page.js"></script>';
const server = http.createServer((request, response) => {
  if (request.url === '/block') {
    console.log('blocked');
    require('node:child_process').execFileSync(process.execPath, ['-e', 'setInterval(() => fs.existsSync("release") && process.exit(), 20); setTimeout(process.exit, 60000)']);
  }
  if (request.url === '/statement') return response.end(statement());
  if (request.url === '/other') return response.end(other());
  if (request.url === '/page.js') return response.setHeader('content-type', 'text/javascript').end(require('node:fs').readFileSync('page.js'));
  if (request.url !== '/login') return response.setHeader('content-type', 'text/html').end(PAGE);
  const result = login({ password: ['open', 'sesame'].join(' ') });
  response.setHeader('content-type', 'application/json').end(JSON.stringify(result));
});
server.listen(0, '127.0.0.1', () => console.log('port ' + server.address().port));
`,
  'page.js': `document.querySelector('button').onclick = async () => {
  const result = await (await fetch('/login', { method: 'POST' })).json();
  document.querySelector('#score').textContent = result.score;
  document.querySelector('#city').textContent = result.city;
};
`,
};

const engine = useEngine();
const eventually = (read) => expect.poll(read, { timeout: 20_000 });
beforeAll(() => writeFiles(engine.workspace, FILES));
afterEach(() => engine.text('server', { action: 'detach' }));

async function start(args = ['--inspect-port=0'], env = {}, folder = engine.workspace) {
  const server = await startServer(folder, [...args, 'app.cjs'], { env });
  onTestFinished(() => server.stop());
  return server;
}

function secondEngine(options, home = undefined) {
  const second = startEngine(options, home);
  onTestFinished(() => second.stop());
  return second;
}

describe.skipIf(process.platform === 'win32')('the signal', () => {
  test('an inspector that opens after a failed attach is taken over, and closes on detach', async () => {
    const server = await start();
    const blocked = server.get('/block');
    await eventually(server.output).toContain('blocked');
    expect(await engine.failure('server', { action: 'attach' })).toContain('did not open');
    fs.writeFileSync(path.join(engine.workspace, 'release'), '');
    await blocked;
    await eventually(async () => (await server.ports()).some((port) => INSPECTOR_PORTS.includes(port))).toBe(true);
    expect(await engine.text('server', { action: 'attach' })).not.toContain('open already');
    await engine.text('server', { action: 'detach' });
    expect(await server.ports()).toEqual([server.port]);
  });

  test('a server that it stops is not signalled after a restart, and is attached with its own inspector', async () => {
    const automatic = secondEngine({ attachServers: true });
    writeFiles(automatic.workspace, FILES);
    const run = (env = {}) => start([], { STOPS: '1', ...env }, automatic.workspace);
    const first = await run();
    await eventually(() => automatic.text('server').then(() => automatic.text('server', { action: 'log' }))).toContain(
      'stopped when it was sent SIGUSR1',
    );
    expect(await first.ended).toEqual([7, null]);
    const second = await run();
    await eventually(() => automatic.text('server')).toMatch(new RegExp(`pid ${second.pid}.*SIGUSR1.*--inspect=0`));
    expect(await second.get('/other')).toBe('other');
    const third = await run({ NODE_OPTIONS: '--inspect=0' });
    await eventually(() => automatic.text('server')).toContain(`(pid ${third.pid}): attached`);
  });
});

describe('a value trace', () => {
  const recordNext = (server, by = engine) =>
    by.runtime.servers.tracing.recordNext({ method: 'POST', url: `${server.url}/login` }, { value: 1 });

  test('masks a secret under any name, and records again for another value', async () => {
    const server = await start();
    await engine.text('server', { action: 'attach' });
    await engine.text('navigate', { url: server.url });
    await engine.text('trace', { action: 'start' });
    onTestFinished(() => engine.text('trace', { action: 'stop' }));
    await engine.text('navigate', { url: server.url });
    const why = (selector) => engine.text('trace', { action: 'why', selector });
    const click = () => engine.text('click', { selector: 'button' });
    await click();
    expect(await why('#score')).toContain('is not sent again');
    await click();
    const answer = await why('#score');
    expect(answer).toContain(lineOf(FILES, 'app.cjs', 'const size'));
    expect(answer).toContain('[masked]');
    expect(answer).not.toContain('open sesame');

    expect(await why('#city')).toContain('was recorded for another value');
    await click();
    expect(await why('#city')).toMatch(new RegExp(`"Lisbon" +${lineOf(FILES, 'app.cjs', 'const city')}`));
  });

  test('passes a debugger statement in a server that runs with --inspect', async () => {
    const server = await start(['--inspect=0']);
    await engine.text('server', { action: 'attach' });
    await recordNext(server);
    expect(await server.get('/statement')).toBe('passed');
  });

  test("leaves another debugger's breakpoint alone", async () => {
    const server = await start(['--inspect=0']);
    const { events, command } = await connectDebugger(server);
    const lineNumber = Number(lineOf(FILES, 'app.cjs', "return 'other'").split(':')[1]) - 1;
    command('Debugger.enable');
    command('Debugger.setBreakpointByUrl', { urlRegex: 'app.cjs$', lineNumber });
    await engine.text('server', { action: 'attach' });
    await recordNext(server);
    const answer = server.get('/other');
    await eventually(() => events).toContain('Debugger.paused');
    for (let trip = 0; trip < 3; trip++) await engine.runtime.servers.sync();
    expect(events).not.toContain('Debugger.resumed');
    command('Debugger.resume');
    expect(await answer).toBe('other');
  });

  test("leaves another engine's pauses alone", async () => {
    const server = await start();
    const second = secondEngine({ roots: [engine.workspace] });
    for (const one of [engine, second]) await one.text('server', { action: 'attach' });
    await engine.text('navigate', { url: server.url });
    await engine.text('debug', { action: 'break', location: lineOf(FILES, 'app.cjs', "return 'other'") });
    onTestFinished(() => engine.text('debug', { action: 'stop' }));
    await recordNext(server, second);
    const state = () => engine.text('debug', { action: 'state' });
    for (const route of ['/other', '/statement']) {
      const answer = server.get(route);
      await eventually(state).toContain('Paused on the server');
      // Round trips, after which the second engine has acted on the pause.
      for (let trip = 0; trip < 3; trip++) await second.runtime.servers.sync();
      expect(await state()).toContain('Paused on the server');
      await engine.text('debug', { action: 'resume' });
      await answer;
    }
  });
});

test("the engine in which trace repeats steps reads no server's output and attaches to nothing", async () => {
  const user = secondEngine({ attachServers: true });
  const background = user.runtime.background.createEngine();
  onTestFinished(() => background.dispose());
  await runCli(user.runtime.home, ['run', '--', process.execPath, '-p', '"hello"'], { cwd: user.workspace });
  await eventually(() => user.text('server', { action: 'log' })).toContain('hello');
  await background.servers.sync();
  expect(background.servers.log.records()).toEqual([]);
  expect(background.settings().attachServers).toBe(false);
});

test.each([
  ['sending', 'JSON.stringify', 'args[0]', 3],
  ['dropping', 'Array.prototype.filter', 'this', 4100],
])('a heartbeat that interrupts the probe while it is %s lines repeats none', async (_, builtIn, events, burst) => {
  // Node dispatches a heartbeat in the middle of any code, and here the built-in waits for one.
  const code = `require('http').createServer(async (_, response) => {
      const original = ${builtIn};
      ${builtIn} = function (...args) {
        if (${events}?.at?.(-1)?.type === 'output') {
          ${builtIn} = original;
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
        }
        return original.apply(this, args);
      };
      let count = 0;
      while (${builtIn} !== original) {
        for (let index = 0; index < ${burst}; index++) process.stdout.write('line ' + ++count + '\\n');
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
      response.end(String(count));
    }).listen(0, '127.0.0.1', function () { console.log('port ' + this.address().port); });`;
  const server = await startServer(engine.workspace, ['--inspect=0', '-e', code]);
  onTestFinished(() => server.stop());
  await engine.text('server', { action: 'attach' });
  const { servers } = engine.runtime;
  const since = servers.log.mark();
  const count = Number(await server.get('/'));
  await servers.threads()[0].sync();
  const numbers = servers.log.records(since).flatMap(({ text }) => Number(/^line (\d+)$/.exec(text)?.[1]) || []);
  expect(numbers.at(-1)).toBe(count);
  expect(numbers.length).toBe(new Set(numbers).size);
});
