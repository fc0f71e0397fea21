import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { dataFolders, refuseUndebuggable, sandboxFolder } from '../../src/browser/data-folders';
import { parseIni } from '../../src/cli/config-file';
import { invocationOf } from '../../src/cli/flags';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

function load(content, flags = {}) {
  const config = path.join(folder, 'my.ini');
  fs.writeFileSync(config, content);
  return invocationOf({ auth: true, ...flags, config });
}

const SAMPLE = `# Ours
[server]
port = 9000 ; a comment
no-auth = true
[browser]
headless = false
root = café
proxy = http://pat:a%23b;c@proxy:3128
browser-arg = --lang=fr
browser-arg = "--user-agent=Test # 1"
toolsets = core, recipes
`;

test.each([
  ['plain', SAMPLE],
  ['with a BOM and CRLF', `\uFEFF${SAMPLE.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\uFEFF${SAMPLE}`, 'utf16le')],
  ['in Latin-1', Buffer.from(SAMPLE, 'latin1')],
  [
    'with other keys and colons',
    SAMPLE.replace(/^([\w-]+) =/gm, (_, key) => `\t${key.toUpperCase().replace('-', '_')}:`),
  ],
])('a file %s is read', (_form, content) => {
  expect(load(content)).toMatchObject({
    port: 9000,
    followRoots: false,
    config: {
      noAuth: true,
      headless: false,
      roots: [path.join(folder, 'café')],
      proxy: 'http://pat:a%23b;c@proxy:3128',
      args: ['--lang=fr', '--user-agent=Test # 1'],
      toolsets: ['core', 'recipes'],
    },
  });
});

test('a flag overrides its key', () => {
  expect(load('headed\nport = 1', { headless: true, port: '2' })).toMatchObject({
    port: 2,
    config: { headless: true, noAuth: false },
  });
  expect(load('headless', { headed: true }).config.headless).toBe(false);
});

test.each([
  ['\nhedless = true', /my\.ini, line 2: there is no key "hedless".*headless/],
  ['[server', /line 1: it is not a key = value/],
  ['endpoint = "9222', /line 1: its quote is not closed/],
  ['isolated = perhaps', /line 1: isolated cannot be "perhaps"/],
  ['isolated = constructor', /cannot be "constructor"/],
  ['endpoint', /endpoint has no value/],
  ['port = 1\nport = 2', /line 2: port is also set on line 1/],
  ['port = 70000', /line 1: port cannot be "70000"/],
  ['\n\ndriver = firefox', /line 3: driver cannot be "firefox"/],
  ['endpoint-header = hunter2', /^(?!.*hunter2).*expected Name: value/],
  ['#'.repeat(300_000), /larger than 256 KB/],
])('a broken file is refused with its line: %#', (content, expected) => {
  expect(() => load(content)).toThrow(expected);
});

test('any quoted value comes back as written, and any text is read or refused by line', () => {
  const seeded = { seed: 6, numRuns: 500 };
  const value = fc.string({ unit: 'grapheme' }).filter((text) => !/["\r\n\u2028\u2029]/.test(text));
  fc.assert(
    fc.property(value, (text) => parseIni(`key = "${text}" ; note`, 'f')[0].value === text),
    seeded,
  );
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'ab =:#;"\'[]\n\r\\') }), (text) => {
      try {
        return parseIni(text, 'f').every(({ key, line }) => /^[ab]+$/.test(key) && line >= 1);
      } catch (error) {
        return /^E_INVALID_ARGS: f, line \d+/.test(error.message);
      }
    }),
    seeded,
  );
});

test("each platform's profile folders are known, those of Snap and Flatpak too", () => {
  expect(dataFolders('win32', { LOCALAPPDATA: 'C:\\L' }, 'C:\\U')).toContain('C:\\L\\Google\\Chrome\\User Data');
  expect(dataFolders('darwin', {}, '/U')).toContain('/U/Library/Application Support/Microsoft Edge');
  expect(dataFolders('linux', {}, '/h')).toEqual(
    expect.arrayContaining([
      '/h/.config/chromium',
      '/h/snap/chromium/common/chromium',
      '/h/.var/app/com.google.Chrome/config/google-chrome',
    ]),
  );
  expect(sandboxFolder('/snap/bin/chromium', '/h')).toBe('/h/snap/chromium/common');
  expect(sandboxFolder('/var/lib/flatpak/exports/bin/org.chromium.Chromium', '/h')).toBe(
    '/h/.var/app/org.chromium.Chromium',
  );
  expect(sandboxFolder('/usr/bin/chromium', '/h')).toBeUndefined();
});

test("Google Chrome's default profile is refused from version 136, with the ways that work", async () => {
  const [chrome, chromium] = ['google-chrome', 'chromium'].map((name) => path.join(folder, name));
  const check = (profile, version) => {
    fs.mkdirSync(profile, { recursive: true });
    fs.writeFileSync(path.join(profile, 'Last Version'), version);
    return refuseUndebuggable(profile, [chrome, chromium]);
  };
  await expect(check(chrome, '136.0.1.2')).rejects.toThrow(/--endpoint auto.*--driver extension/);
  await expect(check(chrome, '135.0.1.2')).resolves.toBeUndefined();
  await expect(check(chromium, '150.0.1.2')).resolves.toBeUndefined();
});
