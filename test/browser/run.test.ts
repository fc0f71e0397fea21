import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { runCli } from '../support/cli';
import { startEngine } from '../support/engine';
import { CLI } from '../support/mcp';

// No browser is started: an engine launches one only for a page.
let web;
beforeEach(() => void (web = startEngine()));
afterEach(() => web.stop());

const node = (code) => [process.execPath, '-e', code];
const run = (words, options) => runCli(web.runtime.home, ['run', '--', ...words], { cwd: web.workspace, ...options });
const poll = (read) => expect.poll(read, { timeout: 30_000 });
const log = (engine = web) => engine.text('server', { action: 'log' });
const stored = () =>
  fs.readdirSync(path.join(web.runtime.home, 'runs')).map((name) => path.join(web.runtime.home, 'runs', name));
const STAY = 'setInterval(() => {}, 1000); process.stdin.on("end", () => process.exit()).resume();';

function start(program, args) {
  const child = spawn(program, args, { cwd: web.workspace, env: { ...process.env, WEB_DEBUG_HOME: web.runtime.home } });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
  const ended = once(child, 'close');
  onTestFinished(() => void (child.stdin.end(), child.kill()));
  return { child, ended, output: () => output, printed: (text) => poll(() => output).toContain(text) };
}
const startRun = (words) => start(process.execPath, [CLI, 'run', '--', ...words]);

describe('as if unwrapped', () => {
  test('arguments, input, both streams and the status pass through unchanged', async () => {
    const code = `process.stdout.write(require('fs').readFileSync(0) + '\\x1b[31m' + process.argv.slice(1)); console.error('err'); process.exit(3)`;
    const result = await run([...node(code), '--', '--port', "a 'b' $c", '--json'], { input: '商店\r\n' });
    expect(result).toEqual({ status: 3, stdout: "商店\r\n\x1b[31m--port,a 'b' $c,--json", stderr: 'err\n' });
  });

  test('a missing command has status 127, and a flag that would be lost is refused', async () => {
    expect(await run(['no-such-program'])).toMatchObject({
      status: 127,
      stderr: expect.stringContaining('command not found'),
    });
    const { status, stderr } = await runCli(web.runtime.home, ['run', 'flask', '--port', '5000'], {
      cwd: web.workspace,
    });
    expect([status, stderr]).toEqual([1, expect.stringContaining('The command has to follow --')]);
  });

  test('it runs even if its output cannot be stored', async () => {
    const env = { WEB_DEBUG_HOME: path.join(CLI, 'home') };
    expect(await run(node('console.log(1)'), { env })).toEqual({
      status: 0,
      stdout: '1\n',
      stderr: expect.stringContaining('not shared'),
    });
  });

  test.skipIf(process.platform === 'win32')(
    'a signal reaches the command, and one that kills it kills us',
    async () => {
      const { child, printed, ended } = startRun(
        node(`process.on('SIGHUP', () => console.log('reloaded')); console.log('ready'); ${STAY}`),
      );
      await printed('ready');
      child.kill('SIGHUP');
      await printed('reloaded');
      child.kill('SIGTERM');
      expect(await ended).toEqual([null, 'SIGTERM']);
    },
  );

  describe.runIf(process.platform === 'linux')('in a terminal', () => {
    const PROBE = `
      const { stdin, stdout, stderr } = process;
      let count = 0;
      process.on('SIGINT', () => console.log('interrupt ' + ++count));
      process.on('SIGTERM', () => process.exit(7));
      stdin.on('data', (line) => console.log('read ' + String(line).trim() + ' after ' + count));
      console.error('to stderr');
      console.log('terminal', [stdin, stdout, stderr].map(({ isTTY }) => +!!isTTY).join(''), 'width' + stdout.columns, process.argv[2]);`;
    function inTerminal(redirection = '') {
      fs.writeFileSync(path.join(web.workspace, 'probe.cjs'), PROBE);
      const command = `stty cols 97 rows 30; exec '${process.execPath}' '${CLI}' run -- '${process.execPath}' probe.cjs "it's \\$x" ${redirection}`;
      return start('script', ['-qefc', command, '/dev/null']);
    }
    const wrapper = () =>
      JSON.parse(
        fs.readFileSync(
          stored().find((file) => file.endsWith('.json')),
          'utf8',
        ),
      ).pid;

    test.each([
      ['', "terminal 111 width97 it's $x"],
      ['2>errors.txt', 'terminal 110 width97'],
      ['| cat', 'terminal 100'],
    ])('with %j, the command gets input, one Ctrl+C and signals', async (redirection, expected) => {
      const { child, printed, ended, output } = inTerminal(redirection);
      await printed(expected);
      // Ctrl+C would end the rest of a pipeline.
      if (redirection !== '| cat') {
        child.stdin.write('\x03');
        await printed('interrupt 1');
      }
      child.stdin.write('hello\n');
      await printed(`read hello after ${redirection === '| cat' ? 0 : 1}`);
      process.kill(wrapper(), 'SIGTERM');
      expect((await ended)[0]).toBe(redirection === '| cat' ? 0 : 7);
      const errors = redirection.startsWith('2>')
        ? fs.readFileSync(path.join(web.workspace, 'errors.txt'), 'utf8')
        : output();
      expect(errors).toContain('to stderr');
      expect(await log()).toMatch(/read hello[^]*exited with status 7/);
    });

    test('Ctrl+C arrives once through pipes too', async () => {
      const { child, printed } = inTerminal('>out.txt');
      const out = () => fs.readFileSync(path.join(web.workspace, 'out.txt'), 'utf8');
      await printed('to stderr');
      child.stdin.write('\x03');
      await poll(out).toContain('interrupt 1');
      child.stdin.write('hello\n');
      await poll(out).toContain('read hello after 1');
    });
  });
});

describe('its output', () => {
  test('reaches the engines of its workspace, also one that starts later, and no other', async () => {
    const { child, printed, ended } = startRun(
      node(
        `console.log('Listening on http://localhost:' + 4999); process.stdin.on('data', () => console.log('mo' + 're')); ${STAY}`,
      ),
    );
    await printed('4999');
    await poll(log).toContain('Listening on http://localhost:4999');
    expect(await web.text('server')).toMatch(/\(run, on 4999\): watching/);
    const [later, other] = [[web.workspace], [path.join(web.workspace, 'elsewhere')]].map((roots) =>
      startEngine({ roots }, web.runtime.home),
    );
    onTestFinished(() => Promise.all([later.stop(), other.stop()]));
    child.stdin.end('x');
    await ended;
    for (const engine of [web, later]) expect(await log(engine)).toMatch(/:4999\n.*more\n.*exited with status 0/);
    expect(await log(other)).toContain('No server entries');
    expect(await web.text('server')).not.toContain('watching');
  });

  test("is stored with a version, for the user alone, without the environment's secrets", async () => {
    const { stdout } = await run(node('console.log("using", process.env.SHOP_API_KEY, "in", process.cwd())'), {
      env: { SHOP_API_KEY: 'plainwords', PWD: web.workspace },
    });
    expect(stdout).toContain('plainwords');
    const [record, lines] = stored()
      .sort()
      .map((file) => fs.readFileSync(file, 'utf8'));
    expect(JSON.parse(record)).toMatchObject({ version: 1, folders: [web.workspace] });
    expect(
      lines
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual([
      { time: expect.any(Number), stream: 1, text: `using [masked] in ${web.workspace}` },
      { time: expect.any(Number), exit: 0 },
    ]);
    if (process.platform !== 'win32')
      expect(stored().map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  });

  test('takes bounded room on disk, and a flood keeps its last line', async () => {
    const { ended } = startRun(
      node(`for (let i = 0; i < 4000; i++) console.log(i, 'x'.repeat(3000)); console.log('the', 'end')`),
    );
    await ended;
    expect(stored().reduce((sum, file) => sum + fs.statSync(file).size, 0)).toBeLessThan(9_000_000);
    await poll(log).toContain('the end');
  });

  test('of another version, or damaged, is passed over', async () => {
    await run(node('console.log("go" + "od")'));
    const [record, lines] = stored().sort();
    const home = path.join(web.workspace, 'home');
    fs.mkdirSync(path.join(home, 'runs'), { recursive: true });
    const write = (name, content) => fs.writeFileSync(path.join(home, 'runs', name), content);
    const text = fs.readFileSync(record, 'utf8');
    write('a.json', text);
    write('a.jsonl', `{"cut\nnull\n${fs.readFileSync(lines, 'utf8')}`);
    write('b.json', JSON.stringify({ ...JSON.parse(text), version: 2, command: 'newer' }));
    write('b.jsonl', '{"time":1,"stream":1,"text":"newer"}\n');
    write('c.json', '{"version":1}');
    const engine = startEngine({ roots: [web.workspace] }, home);
    onTestFinished(engine.stop);
    expect(await log(engine)).toMatch(/^2 server entries.*\n#\d+ good\n/);
  });
});

describe('server watch', () => {
  const inWorkspace = (name) => path.join(web.workspace, name);

  test('follows a file through rotation until detach, and resolves its traces', async () => {
    fs.writeFileSync(inWorkspace('app.py'), 'import db\ndb.find(3)\n');
    fs.writeFileSync(inWorkspace('dev.log'), 'earlier\n');
    expect(await web.text('server', { action: 'watch', path: 'dev.log' })).toContain('Watching dev.log.');
    await web.text('server', { action: 'watch', path: './dev.log' });
    fs.renameSync(inWorkspace('dev.log'), inWorkspace('dev.log.1'));
    fs.writeFileSync(
      inWorkspace('dev.log'),
      'Traceback (most recent call last):\n  File "app.py", line 2, in <module>\nKeyError: 3\n',
    );
    await poll(log).toMatch(
      /^2 server entries.\n#\d+ earlier\n#\d+ exception: KeyError: 3\n {2}at app.py:2 {2}db.find\(3\)$/,
    );
    expect(await web.text('server', { action: 'detach' })).toBe('Detached from dev.log.');
    fs.appendFileSync(inWorkspace('dev.log'), 'later\n');
    expect(await log()).not.toContain('later');
  });

  test('refuses what is not a log of the workspace, also after a rotation', async () => {
    const refusal = (file) => web.failure('server', { action: 'watch', path: file });
    fs.writeFileSync(inWorkspace('../outside.log'), 'private\n');
    expect(await refusal()).toContain('E_INVALID_ARGS: watch needs a path');
    expect(await refusal('../outside.log')).toContain('E_DENIED');
    expect(await refusal('.env')).toContain('E_DENIED');
    expect(await refusal('.')).toContain('E_FILE');
    expect(await web.text('server', { action: 'watch', path: 'new.log' })).toContain('does not exist yet');
    fs.symlinkSync(inWorkspace('../outside.log'), inWorkspace('new.log'));
    expect(await log()).toContain('No server entries');
  });
});
