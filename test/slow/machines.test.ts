import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findBrowser } from '../../src/browser/find';
import { CLI } from '../support/mcp';
import { OFFLINE_ARGS, temporaryFolder, removeFolder } from '../support/offline';

const NOBODY = { uid: 23456, gid: 23456 };
const doctor = (...args) => [
  CLI,
  'doctor',
  '--headless',
  ...[...OFFLINE_ARGS, ...args].map((arg) => `--browser-arg=${arg}`),
];
const outputOf = (program, args, options) =>
  new Promise((resolve) => execFile(program, args, options, (_error, stdout, stderr) => resolve(stdout + stderr)));
const isRoot = process.platform === 'linux' && process.getuid() === 0;

function sharedFolder() {
  const folder = temporaryFolder();
  fs.chmodSync(folder, 0o777);
  onTestFinished(() => removeFolder(folder));
  return folder;
}

describe.runIf(isRoot && spawnSync(process.execPath, [CLI, '--version'], NOBODY).status === 0)('without root', () => {
  const asNobody = (args, env) => {
    const TMPDIR = sharedFolder();
    return outputOf(process.execPath, args, {
      ...NOBODY,
      cwd: TMPDIR,
      env: { PATH: process.env.PATH, CHROME_PATH: findBrowser(), TMPDIR, ...env },
    });
  };

  test('a container with no sandbox and no home folder gets a browser, and is told', async () => {
    const args = doctor('--disable-namespace-sandbox', '--disable-setuid-sandbox');
    expect(await asNobody(args, { HOME: '/', container: 'test' })).toMatch(/^Healthy[^]*without its sandbox/);
  });

  test('a user that the system does not know gets a browser', async () => {
    expect(await asNobody(doctor(), { container: 'test' })).toMatch(/^Healthy/);
  });

  test('a port file that may not be read is named as the cause', async () => {
    const profile = sharedFolder();
    fs.writeFileSync(path.join(profile, 'DevToolsActivePort'), '', { mode: 0o600 });
    const args = [...doctor(`--user-data-dir=${profile}`), '--endpoint', 'auto'];
    expect(await asNobody(args, { HOME: profile })).toMatch(/^Broken at the driver[^]*may not read the file.*EACCES/);
  });
});

// The policy is written in a private mount namespace, so no other browser on the machine sees it.
const canHidePolicy =
  isRoot && findBrowser() === '/usr/bin/chromium' && spawnSync('unshare', ['--mount', 'true']).status === 0;

test.runIf(canHidePolicy).each([
  [{ RemoteDebuggingAllowed: false }, /driver: broken.*RemoteDebuggingAllowed policy forbids/],
  [{ HeadlessMode: 2 }, /driver: broken.*HeadlessMode policy.*--headed/],
  [{ DeveloperToolsAvailability: 2 }, /page: broken.*DeveloperToolsAvailability policy/],
  [{ IncognitoModeAvailability: 2 }, /page: broken.*IncognitoModeAvailability/],
])('doctor names the policy %j', async (policy, expected) => {
  const script = `mount -t tmpfs none /etc/chromium && mkdir -p /etc/chromium/policies/managed &&
    echo "$0" > /etc/chromium/policies/managed/test.json && exec "$@"`;
  const args = [
    '--mount',
    '--propagation',
    'private',
    'sh',
    '-c',
    script,
    JSON.stringify(policy),
    process.execPath,
    ...doctor(),
  ];
  expect(await outputOf('unshare', args, { env: { ...process.env, WEB_DEBUG_HOME: sharedFolder() } })).toMatch(
    expected,
  );
});
