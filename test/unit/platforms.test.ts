import { expect, test } from 'vitest';
import { stateFolder } from '../../src/base/product';
import { browserLocations, hasDisplay } from '../../src/browser/find';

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
