import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { temporaryFolder } from '../support/offline';

// No process is started or ended here: these stand in for Windows' programs and its console.
const system = vi.hoisted(() => ({ spawn: vi.fn(), spawnSync: vi.fn(), execFile: vi.fn(), isatty: vi.fn() }));
vi.mock('cross-spawn', () => ({ default: system.spawn }));
vi.mock('node:tty', () => ({ isatty: system.isatty }));
vi.mock('node:child_process', () => ({
  spawnSync: system.spawnSync,
  execFile: Object.assign(() => {}, { [promisify.custom]: system.execFile }),
}));

const real = process.platform;
Object.defineProperty(process, 'platform', { value: 'win32' });
afterAll(() => void Object.defineProperty(process, 'platform', { value: real }));
const { startChild } = await import('../../src/cli/child');
const { platform } = await import('../../src/server/processes');
const { startService } = await import('../../scripts/setup/processes');
const { cachePath, which } = await import('../../scripts/setup/machine');

const TASKKILL = ['D:\\Win\\System32\\taskkill.exe', ['/pid', '42', '/t', '/f']];
const killed = () => system.spawnSync.mock.calls.map((call) => call.slice(0, 2));
let child;
beforeEach(() => {
  vi.resetAllMocks();
  vi.stubEnv('SystemRoot', 'D:\\Win');
  child = Object.assign(new EventEmitter(), { pid: 42, exitCode: null, kill: vi.fn() });
  system.spawn.mockReturnValue(child);
  return () => vi.unstubAllEnvs();
});

describe('run', () => {
  test.each(['SIGINT', 'SIGBREAK'])('leaves %s to the console, which sends it to the command too', (signal) => {
    system.isatty.mockReturnValue(true);
    startChild(['npm', 'run', 'dev']).forward(signal);
    expect(system.spawn.mock.calls).toMatchObject([['npm', ['run', 'dev'], {}]]);
    expect([killed(), child.kill.mock.calls]).toEqual([[], []]);
  });

  test.each([
    ['SIGHUP', true],
    ['SIGBREAK', false],
  ])('ends the whole tree on %s, but never an id that may have been reused', (signal, hasConsole) => {
    system.isatty.mockReturnValue(hasConsole);
    const { forward } = startChild(['npm', 'run', 'dev']);
    forward(signal);
    child.exitCode = 1;
    forward(signal);
    expect([killed(), child.kill.mock.calls]).toEqual([[TASKKILL], []]);
  });
});

test("listeners come from System32's own programs, with no console window", async () => {
  const row = { pid: 42, parent: 7, executable: 'C:\\node.exe', command: 'node app.js', cwd: 'C:\\商店\\' };
  system.execFile
    .mockResolvedValueOnce({ stdout: '  TCP    0.0.0.0:3000    0.0.0.0:0    LISTENING    42\r\n' })
    .mockResolvedValueOnce({ stdout: JSON.stringify([row]) });
  expect(await platform.listeners()).toMatchObject([{ pid: 42, ports: [3000], cwd: row.cwd, ancestors: [7] }]);
  const [[netstat], [shell, args, options]] = system.execFile.mock.calls;
  expect([netstat, shell, options.windowsHide]).toEqual([
    'D:\\Win\\System32\\netstat.exe',
    'D:\\Win\\System32\\WindowsPowerShell\\v1.0\\powershell.exe',
    true,
  ]);
  expect(Buffer.from(args.at(-1), 'base64').toString('utf16le')).toContain('@(42) -contains');
  // The limit of a command line.
  expect(args.join(' ').length).toBeLessThan(32_767);
});

describe('set-up', () => {
  test('a service gets no console of its own, and is ended with its children', async () => {
    const stopped = startService(['code', 'C:\\My "Shop"\\'], {}).stop();
    child.emit('exit', 1);
    await stopped;
    expect(system.spawn.mock.calls).toMatchObject([['code', ['C:\\My "Shop"\\'], { detached: false }]]);
    expect(killed()).toEqual([TASKKILL]);
  });

  test('a batch file on PATH is found, and not the shell script beside it', () => {
    const folder = temporaryFolder();
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    for (const name of ['code', 'code.cmd', 'conda.bat']) fs.writeFileSync(path.join(folder, name), '');
    vi.stubEnv('PATH', folder);
    expect([which('code'), which('micromamba', 'conda')]).toEqual(
      ['code.cmd', 'conda.bat'].map((name) => path.join(folder, name)),
    );
  });

  test('downloads go under LOCALAPPDATA', () => {
    vi.stubEnv('WEB_DEBUG_CACHE', '');
    vi.stubEnv('LOCALAPPDATA', 'Local');
    expect(cachePath('editor')).toBe(path.join('Local', 'web-debug', 'Cache', 'editor'));
  });
});
