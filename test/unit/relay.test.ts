import { createHash } from 'node:crypto';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { explainRefusal } from '../../src/browser/relay/refusals';
import { RelayServer } from '../../src/browser/relay/server';
import manifest from '../../src/companion/manifest.json';
import { COMPANION_ORIGIN, proofOf } from '../../src/protocol/relay';
import { UPGRADE, send } from '../support/cli';

let relay;
beforeEach(async () => (relay = await RelayServer.listen([0], 'right', true)));
afterEach(() => relay.close());

async function ask(step, { token = 'right', nonce = 'n', version = 1, port = relay.port, ...headers } = {}) {
  const query = new URLSearchParams({ version, nonce, proof: await proofOf(token, step, port, nonce) });
  const request = step === 'hello' ? { headers: {} } : { method: 'GET', headers: UPGRADE };
  return send(relay.port, `/${step}?${query}`, {
    ...request,
    headers: { origin: COMPANION_ORIGIN, ...request.headers, ...headers },
  });
}
const freshNonce = async () => JSON.parse((await ask('hello')).text).nonce;

test.each([
  [{ token: 'wrong' }, 401],
  [{ port: 1 }, 401],
  [{ origin: 'http://localhost:3000' }, 403],
  [{ origin: 'chrome-extension://aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa' }, 403],
  [{ host: 'rebound.test' }, 403],
])('%j is refused, on the upgrade too', async (change, status) => {
  expect((await ask('hello', change)).status).toBe(status);
  expect((await ask('socket', { nonce: await freshNonce(), ...change })).status).toBe(status);
  expect(relay.companion).toBeUndefined();
});

test('one companion is admitted, and its proof works only once', async () => {
  expect((await ask('hello', { version: 2 })).text).toContain('another version');
  const nonce = await freshNonce();
  expect((await ask('socket', { nonce })).status).toBe(101);
  expect((await ask('socket', { nonce })).status).toBe(401);
  expect((await ask('hello')).status).toBe(409);
});

test('without a token check, Origin is still checked', async () => {
  relay.close();
  relay = await RelayServer.listen([0], 'right', false);
  expect((await ask('socket', { origin: 'http://localhost:3000' })).status).toBe(403);
  expect((await ask('socket', { token: '' })).status).toBe(101);
});

test('a port in use gives way to the next, or is refused', async () => {
  await expect(RelayServer.listen([relay.port], 'right', true)).rejects.toThrow(/in use.*--relay-port/);
  const next = await RelayServer.listen([relay.port, 0], 'right', true);
  expect(next.port).not.toBe(relay.port);
  next.close();
});

test("the origin is the one that Chrome derives from the manifest's key", () => {
  const digits = createHash('sha256').update(manifest.key, 'base64').digest('hex').slice(0, 32);
  const id = [...digits].map((digit) => String.fromCharCode(97 + parseInt(digit, 16))).join('');
  expect(COMPANION_ORIGIN).toBe(`chrome-extension://${id}`);
});

test("another extension's frame is named as the cause, and an ordinary failure stays one", () => {
  const blocked = explainRefusal(
    'Target.attachToTarget',
    'Cannot access a chrome-extension:// URL of different extension',
  );
  expect(blocked.message).toMatch(/another extension.*--driver launch/);
  expect(explainRefusal('DOM.focus', 'Element is not focusable')).toBeUndefined();
  expect(explainRefusal('Page.navigate', 'Cannot navigate to invalid URL')).toBeUndefined();
});
