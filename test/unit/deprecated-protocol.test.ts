import fs from 'node:fs';
import path from 'node:path';
import browserProtocol from 'devtools-protocol/json/browser_protocol.json';
import jsProtocol from 'devtools-protocol/json/js_protocol.json';
import { expect, test } from 'vitest';

/** Each deprecated command or event that is still used, and the one file that uses it. */
const KEPT = {
  // On a tab's session, Storage.getCookies answers for the default profile even if the tab is in an isolated session.
  'Network.getAllCookies': ['devtools/storage/cookies.ts'],
  // Only after a browser has refused emulateNetworkConditionsByRule or overrideNetworkState.
  'Network.emulateNetworkConditions': ['devtools/emulation.ts'],
  // Their successors are in the Browser domain, which Chrome keeps from extensions.
  'Page.downloadWillBegin': ['browser/relay/transport.ts'],
  'Page.downloadProgress': ['browser/relay/transport.ts'],
};

test('no deprecated protocol call is used where its successor works', () => {
  const src = path.join(import.meta.dirname, '../../src');
  const sources = fs
    .readdirSync(src, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => [file.replaceAll(path.sep, '/'), fs.readFileSync(path.join(src, file), 'utf8')]);
  const used = [...browserProtocol.domains, ...jsProtocol.domains]
    .flatMap(({ domain, deprecated, commands = [], events = [] }) =>
      [...commands, ...events].filter((one) => deprecated || one.deprecated).map(({ name }) => `${domain}.${name}`),
    )
    .map((name) => [name, sources.filter(([, text]) => text.includes(`'${name}'`)).map(([file]) => file)])
    .filter(([, files]) => files.length);
  expect(Object.fromEntries(used)).toEqual(KEPT);
});
