import fs from 'node:fs';
import fsp from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../src/base/log';
import { noneAnnounced } from '../../src/browser/attach';
import { BrowserProcess } from '../../src/browser/browser-process';
import { announcedSockets } from '../../src/browser/data-folders';
import { findBrowser, withWritableHome } from '../../src/browser/find';
import { launchArguments } from '../../src/browser/flags';
import { isContainer, isWsl } from '../../src/browser/machine';
import { turnOffBubbles, warnsOfLeakedPasswords } from '../../src/browser/preferences';
import { startFailure } from '../../src/browser/start-failure';
import { temporaryFolder } from '../support/offline';

function folderFor() {
  const folder = temporaryFolder();
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

describe('flags', () => {
  const flags = (args, mode = {}) => launchArguments({ args }, '/profile', { sandbox: true, ...mode });
  const features = (args, kind) => flags(args).filter((flag) => flag.startsWith(`--${kind}-features=`));

  test('the mock keychain is only for our own profiles', () => {
    const keychain = (mode) => flags([], mode).filter((flag) => /keychain|password-store/.test(flag));
    expect([keychain({}).length, keychain({ chosenProfile: true })]).toEqual([2, []]);
  });

  test("the user's features join ours in one flag, and win over ours", () => {
    const args = ['--disable-features=A,WebMCP', '--enable-features=HttpsUpgrades:mode/1', '--disable-features=B'];
    const [disabled, ...repeated] = features(args, 'disable');
    expect(repeated).toEqual([]);
    expect(disabled.split(/[=,]/)).toEqual(
      expect.arrayContaining(['A', 'B', 'WebMCP', 'TcpPortRandomizationWin', 'msForceBrowserSignIn']),
    );
    expect(disabled).not.toContain('HttpsUpgrades');
    expect(features(args, 'enable')).toEqual(['--enable-features=CDPScreenshotNewSurface,HttpsUpgrades:mode/1']);
  });
});

describe('preferences', () => {
  function profileWith(text) {
    const folder = folderFor();
    const file = path.join(folder, 'Default/Preferences');
    fs.mkdirSync(path.dirname(file));
    fs.writeFileSync(file, text);
    return { folder, read: () => fs.readFileSync(file, 'utf8') };
  }

  test('everything else keeps its text, so that a double stays one', async () => {
    const { folder, read } = profileWith('{"zoom":{"x":1.0},"id":9007199254740993,"profile":{"name":"é"}}');
    expect(await warnsOfLeakedPasswords(folder, [])).toBe(true);
    await turnOffBubbles(folder, []);
    expect(read()).toContain('{"zoom":{"x":1.0},"id":9007199254740993,"profile":{"name":"é",');
    expect(await warnsOfLeakedPasswords(folder, [])).toBe(false);
  });

  test('a damaged file is left for Chrome', async () => {
    const { folder, read } = profileWith('{"profile":');
    await expect(turnOffBubbles(folder, [])).rejects.toThrow();
    expect(read()).toBe('{"profile":');
  });

  test('--profile-directory says where they are', async () => {
    const folder = folderFor();
    await turnOffBubbles(folder, ['--profile-directory=Work']);
    expect(fs.readdirSync(folder)).toEqual(['Work']);
  });
});

describe('a browser that does not start', () => {
  test.each([
    ['DevTools remote debugging is disallowed by the system admin.', /RemoteDebuggingAllowed policy.*administrator/],
    [
      'DevTools remote debugging requires a non-default data directory. Specify this',
      /default profile.*--endpoint auto/,
    ],
    ['[1:1:ERROR:zygote_host_impl_linux.cc:130] No usable sandbox! If this is', /create its sandbox.*--no-sandbox/],
    ['Failed to move to new namespace: PID namespaces supported', /create its sandbox/],
    ['chrome: error while loading shared libraries: libnss3.so: cannot open shared', /library libnss3\.so is missing/],
    ["Command '/usr/bin/chromium-browser' requires the chromium snap to be installed.", /placeholder/],
    ['Something new', /status 1\. It printed:\nSomething new\n/],
  ])('%s', (line, expected) => {
    expect(startFailure('chrome', 'it exited with status 1', [line]).message).toMatch(expected);
  });

  const connectTo = (script) =>
    new BrowserProcess(process.execPath, ['-e', script], process.env, createLogger('off')).connect();

  test('is not waited for once it has refused', async () => {
    const script = 'console.error("Cannot start http server for devtools."); setInterval(() => {}, 1000)';
    const started = Date.now();
    await expect(connectTo(script)).rejects.toThrow('could not open its debugging port');
    // The time allowed for a start.
    expect(Date.now() - started).toBeLessThan(25_000);
  });

  test('has its cause kept, however long the stack trace after it', async () => {
    const script = `console.error('[1:1:FATAL:x.cc] Out of luck\\n' + '#1 0x55d0 base::Run()\\n'.repeat(200)); process.exitCode = 5`;
    await expect(connectTo(script)).rejects.toThrow(/status 5\. It printed:\n.*Out of luck\n /);
  });
});

describe('machines', () => {
  test('WSL is told by its kernel, which a container on Docker Desktop shares', () => {
    const kernel = '6.6.87.2-microsoft-standard-WSL2';
    const inDocker = (file) => file === '/.dockerenv';
    expect([isWsl(kernel, () => false), isWsl(kernel, inDocker), isWsl('6.8.0-generic', () => false)]).toEqual([
      true,
      false,
      false,
    ]);
    expect([isContainer({ container: 'podman' }, () => false), isContainer({}, () => false)]).toEqual([true, false]);
  });

  test("in WSL, Windows' browser is refused at once, with the ways that work", () => {
    expect(() => findBrowser('/mnt/c/Program Files/Google/Chrome/Application/chrome.EXE', true)).toThrow(
      /is a Windows program.*Install Chrome or Chromium in WSL.*--driver extension/,
    );
    expect(noneAnnounced([], 'linux', true).message).toContain('networkingMode=mirrored');
  });

  test("a port file that macOS keeps from us is not blamed on the browser's switch", async () => {
    const refusal = Object.assign(new Error("EPERM: operation not permitted, open 'DevToolsActivePort'"), {
      code: 'EPERM',
    });
    const read = vi.spyOn(fsp, 'readFile').mockRejectedValueOnce(refusal);
    onTestFinished(() => read.mockRestore());
    const { sockets, unreadable } = await announcedSockets([folderFor(), folderFor()]);
    expect([sockets, unreadable]).toEqual([[], [refusal.message]]);
    expect(noneAnnounced(unreadable, 'darwin', false).message).toMatch(
      /may not read.*EPERM.*--endpoint.*Full Disk Access/,
    );
  });

  test.runIf(process.platform === 'linux')('a home folder that cannot be written is replaced for the browser', () => {
    const HOME = folderFor();
    expect(withWritableHome({ HOME }, '/spare')).toEqual({ HOME });
    expect(withWritableHome({ HOME: '/dev/null' }, '/spare')).toMatchObject({ XDG_CONFIG_HOME: '/spare/.config' });
  });
});
