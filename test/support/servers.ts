import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import WebSocket from 'ws';
import { platform } from '../../src/server/processes';

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
}

/** Starts a server that prints `port N` once it listens. */
export async function startServer(cwd, args, { env = {}, command = process.execPath } = {}) {
  const child = spawn(command, args, { cwd, env: { PATH: process.env.PATH, ...env } });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => (output = (output + chunk).slice(-100_000)));
  const ended = once(child, 'exit');
  await vi
    .waitFor(() => expect(output).toMatch(/port \d+\n/), { timeout: 20_000, interval: 20 })
    .catch((error) => {
      child.kill('SIGKILL');
      throw error;
    });
  const port = Number(/port (\d+)\n/.exec(output)[1]);
  const url = `http://127.0.0.1:${port}`;
  return {
    port,
    url,
    ended,
    pid: child.pid,
    output: () => output,
    ports: () => platform.portsOf(child.pid),
    get: async (route) => (await fetch(url + route, { signal: AbortSignal.timeout(20_000) })).text(),
    async stop() {
      child.kill('SIGKILL');
      await ended;
    },
  };
}

/** Another debugger, on a server that was started with `--inspect`. */
export async function connectDebugger(server) {
  const socket = new WebSocket(/ws:\S+/.exec(server.output())[0]);
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  const events = [];
  socket.on('message', (message) => events.push(JSON.parse(message).method));
  return { events, command: (method, params = {}) => socket.send(JSON.stringify({ id: 1, method, params })) };
}

/** `file:line` of the first line that holds the text. */
export function lineOf(files, file, text) {
  const index = files[file].split('\n').findIndex((line) => line.includes(text));
  if (index < 0) throw new Error(`${file} has no line with ${text}`);
  return `${file}:${index + 1}`;
}

const fixture = (name) => fs.readFileSync(path.join(import.meta.dirname, '../fixtures/node-server', name), 'utf8');

/** A small shop API on `node:http`, with a route for each case. */
export const SHOP = {
  'server.mjs': fixture('server.mjs'),
  'page.js': fixture('page.js'),
  'db.mjs': fixture('db.mjs'),
  'node_modules/tiny-framework/index.js': fixture('framework.cjs'),
};

/** Has the shop's page send requests, each `[path, body]`, with one click. Returns the click's report. */
export async function send(engine, calls, read = engine.text) {
  await engine.evaluate(`calls = ${JSON.stringify(calls)}`);
  return read('click', { selector: 'button' });
}

/** Where the shop's handler throws, for the product with id 3. */
export const THROW = lineOf(SHOP, 'db.mjs', 'product.supplier.name');
export const at = (text) => lineOf(SHOP, 'server.mjs', text);
export const order = (id, delay = 0) => ['/order', { id, delay }];

export async function attachAndOpen(engine, server) {
  const text = await engine.text('server', { action: 'attach', port: server.port });
  await engine.text('navigate', { url: server.url });
  return text;
}
