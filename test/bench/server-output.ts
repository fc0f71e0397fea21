// Memory and delay while a server prints 10,000 lines a second, through `web-debug run` and into a watched file.
// Run `npm run build`, then `npx tsx test/bench/server-output.ts [SECONDS]`. It exits with status 1 if a target is missed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, connectStdio } from '../support/mcp';
import { temporaryFolder } from '../support/offline';
import { residentMemory } from './memory';

const SECONDS = Number(process.argv[2] ?? 60);
const TARGET = { megabytes: 250, growth: 1.2 };
// Each hundred lines end in a Python traceback.
const SERVER = `
const fs = require('fs');
const out = process.argv[2] ? fs.openSync(process.argv[2], 'a') : 1;
const write = (text) => (out === 1 ? process.stdout.write(text) : fs.writeSync(out, text));
const started = Date.now();
let sent = 0;
const timer = setInterval(() => {
  for (; sent < Math.min(${SECONDS} * 10000, (Date.now() - started) * 10); sent += 100) {
    const lines = Array.from({ length: 96 }, (_, i) => '\\x1b[32mINFO\\x1b[0m 127.0.0.1 "GET /api/products/' + (sent + i) + '?page=2&sort=price HTTP/1.1" 200 in 3 ms');
    write(lines.join('\\n') + '\\nTraceback (most recent call last):\\n  File "app.py", line 1, in find\\n    products[id]\\nKeyError: ' + sent + '\\n');
  }
  if (sent < ${SECONDS} * 10000) return;
  clearInterval(timer);
  write('The last line\\n');
}, 10);`;

async function measure(kind) {
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, 'server.cjs'), SERVER);
  fs.writeFileSync(path.join(folder, 'app.py'), 'products[id]\n');
  const env = { ...process.env, WEB_DEBUG_HOME: path.join(folder, 'home') };
  const { client, call } = await connectStdio({ args: [CLI], cwd: folder, env });
  const log = async (args) => (await call('server', { action: 'log', ...args })).text;
  try {
    if (kind === 'watch') await call('server', { action: 'watch', path: 'dev.log' });
    const args = kind === 'run' ? [CLI, 'run', '--', process.execPath, 'server.cjs'] : ['server.cjs', 'dev.log'];
    const child = spawn(process.execPath, args, { cwd: folder, env, stdio: 'ignore' });
    const exited = once(child, 'exit');
    const [engine, wrapper, calls] = [[], [], []];
    for (let second = 1; second < SECONDS && child.exitCode === null; second++) {
      wrapper.push(residentMemory(child.pid).now);
      engine.push(residentMemory(client.transport.pid).now);
      const started = performance.now();
      await log();
      calls.push(performance.now() - started);
      await sleep(1000 - calls.at(-1));
    }
    await exited;
    const ended = performance.now();
    while (!(await log()).includes('The last line'))
      if (performance.now() - ended > 60_000) throw new Error('The last line never came.');
    const third = Math.floor(engine.length / 3);
    const [, kept, dropped] = /^(\d+) server entries.*? (\d+) older/.exec(await log());
    return {
      'engine MB, middle third': Math.max(...engine.slice(third, 2 * third)),
      'engine MB, last third': Math.max(...engine.slice(2 * third)),
      'run MB': kind === 'run' ? Math.max(...wrapper) : undefined,
      'log, median ms': Math.round(calls.sort((a, b) => a - b)[calls.length >> 1]),
      'last line after ms': Math.round(performance.now() - ended),
      // A hundred lines make 97 entries.
      'entries read, %': Number(((Number(kept) + Number(dropped)) / (SECONDS * 97)).toFixed(1)),
    };
  } finally {
    await client.close();
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function main() {
  const rows = { run: await measure('run'), watch: await measure('watch') };
  console.table(rows);
  const missed = Object.keys(rows).filter((kind) => {
    const last = rows[kind]['engine MB, last third'];
    return last >= TARGET.megabytes || last > TARGET.growth * rows[kind]['engine MB, middle third'];
  });
  console.log(missed.length ? `Memory is not bounded for: ${missed.join(', ')}` : 'Every target is met.');
  process.exitCode = missed.length ? 1 : 0;
}

void main();
