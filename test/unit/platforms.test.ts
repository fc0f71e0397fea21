import fs from 'node:fs/promises';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeFileAtomic } from '../../src/base/files';
import { stateFolder } from '../../src/base/product';
import { browserEnvironment, browserLocations, hasDisplay } from '../../src/browser/find';
import { editingCommands, parseChord, MODIFIER_BITS } from '../../src/page/keys';
import { temporaryFolder } from '../support/offline';

test.each([
  [
    'win32',
    { PROGRAMFILES: 'C:\\Program Files', 'PROGRAMFILES(X86)': 'C:\\x86' },
    ['C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe', 'C:\\x86\\Microsoft\\Edge\\Application\\msedge.exe'],
  ],
  [
    'darwin',
    {},
    [
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      '/home/Applications/Brave Browser.app/Contents/MacOS/Brave Browser',
    ],
  ],
  [
    'linux',
    { PATH: '.:/usr/bin:/snap/bin' },
    ['/usr/bin/google-chrome-stable', '/snap/bin/chromium', '/usr/bin/microsoft-edge', '/usr/bin/brave-browser'],
  ],
])('browsers are looked for where %s keeps them, Chrome first', (platform, env, expected) => {
  const locations = browserLocations(platform, env, '/home');
  expect(locations[0]).toBe(expected[0]);
  expect(locations).toEqual(expect.arrayContaining(expected));
});

test('a display is assumed on a desktop system, unless it is reached by SSH', () => {
  const cases = [
    ['linux', {}],
    ['linux', { WAYLAND_DISPLAY: 'w' }],
    ['darwin', {}],
    ['win32', { SSH_CONNECTION: 'x' }],
  ];
  expect(cases.map(([platform, env]) => hasDisplay(platform, env))).toEqual([false, true, true, false]);
});

test("state lives in the platform's usual folder", () => {
  expect(stateFolder({ LOCALAPPDATA: 'C:\\Local' }, 'win32', 'C:\\me')).toBe('C:\\Local\\web-debug');
  expect(stateFolder({}, 'darwin', '/me')).toBe('/me/Library/Application Support/web-debug');
  expect(stateFolder({}, 'linux', '/me')).toBe('/me/.local/state/web-debug');
  expect(stateFolder({ WEB_DEBUG_HOME: '/x' }, 'linux', '/me')).toBe('/x');
});

test('Edge is found on Windows with only the variables that an MCP client passes on', () => {
  expect(browserLocations('win32', { SYSTEMDRIVE: 'D:' })).toContain(
    'D:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
  );
});

test("a browser does not inherit the editor's variables", () => {
  expect(browserEnvironment({ ELECTRON_RUN_AS_NODE: '1', DISPLAY: ':0' })).toEqual({ DISPLAY: ':0' });
});

test.each(['Control', 'Meta'])('%s makes the editing shortcuts', (name) => {
  const command = (key, more = 0) => editingCommands(parseChord(key)[0], MODIFIER_BITS[name] | more);
  expect([command('a'), command('z'), command('z', MODIFIER_BITS.Shift), command('a', MODIFIER_BITS.Alt)]).toEqual([
    ['selectAll'],
    ['undo'],
    ['redo'],
    [],
  ]);
});

test('a file that Windows holds for a moment is replaced, and one that it keeps holding is left whole', async () => {
  const folder = temporaryFolder();
  const file = path.join(folder, 'report.csv');
  const held = Object.assign(new Error('resource busy or locked'), { code: 'EBUSY' });
  const rename = vi.spyOn(fs, 'rename').mockRejectedValueOnce(held);
  onTestFinished(() => (rename.mockRestore(), fs.rm(folder, { recursive: true })));
  await writeFileAtomic(file, 'first');
  rename.mockRejectedValue(held);
  await expect(writeFileAtomic(file, 'second')).rejects.toThrow(/Could not write .*busy/);
  expect([await fs.readdir(folder), await fs.readFile(file, 'utf8')]).toEqual([['report.csv'], 'first']);
});
