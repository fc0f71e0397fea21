import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { useEngine } from '../support/engine';

const script = `function load() {\n  return fetch('/api').then((reply) => reply.json());\n}`;
const t = useEngine({}, { '/api': '<!doctype html>The app itself', '/load.js': script });

test('a reply that is not JSON is blamed on its request, not on the first line of the page', async () => {
  fs.writeFileSync(path.join(t.workspace, 'load.js'), script);
  await t.open('<script src="/load.js"></script><button onclick="load()">Go</button>');
  expect(await t.text('click', { selector: 'button' })).toMatch(
    /SyntaxError.*\(probably the reply to #\d+, 200 text\/html\)\n {2}at load\.js:2:/,
  );
});

test('an export replaces an earlier export, and no other file', async () => {
  await t.open('Hi');
  for (const name of ['own.json', 'own.har', 'own.csv', 'own.html']) {
    for (let time = 0; time < 2; time++) await t.text('page_monitor', { command: 'export', path: name });
    fs.writeFileSync(path.join(t.workspace, name), 'mine');
    expect(await t.failure('page_monitor', { command: 'export', path: name })).toMatch(/^E_FILE: .* exists/);
    expect(fs.readFileSync(path.join(t.workspace, name), 'utf8')).toBe('mine');
  }
});

test('an action says when the monitors could not have seen an error', async () => {
  await t.open('<button onclick="nope()">Go</button>');
  await t.text('page_monitor', { command: 'pause' });
  const report = await t.text('click', { selector: 'button' });
  await t.text('page_monitor', { command: 'resume' });
  expect(report).toMatch(/\]\.\nNot recorded, .*errors\.$/);
});

test('a typed password is masked in its form encoding, and a bare scheme is not', async () => {
  await t.open(
    `<input type=password oninput="console.log(String(new URLSearchParams({q: value})), {Authorization: 'Bearer '})">`,
  );
  await t.text('fill', { fields: [{ selector: 'input', value: 'p@ss w"rd&9Z' }] });
  expect(await t.text('page_log')).toContain('q=[masked] {Authorization: "Bearer "}');
});

test('a mocked local page still reaches its own socket', async () => {
  const sockets = new WebSocketServer({ server: t.site.server });
  await t.text('page_monitor', {
    command: 'mock',
    url: '*/mocked',
    response: { headers: { 'content-type': 'text/html' }, body: 'Mocked' },
  });
  await t.text('navigate', { url: t.site.url('/mocked') });
  const code = `new Promise((resolve) => { const socket = new WebSocket(location.origin.replace('http', 'ws')); socket.onerror = socket.onopen = (event) => { resolve(event.type); socket.close() } })`;
  expect(await t.evaluate(code)).toBe('open');
  sockets.close();
});
