// The server's memory and speed after a page has logged 100,000 messages and made 10,000 requests.
// Run `npm run build`, then `npx tsx test/bench/flood.ts`. It exits with status 1 if a target is missed.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { startSite } from '../support/site';
import { residentMemory } from './memory';

const MESSAGES = 100_000;
const REQUESTS = 10_000;
const ROUNDS = 100;
const TARGET = { megabytes: 250, chars: 12_000, tokens: 5000 };
const PAGE = `<script>
setTimeout(() => { throw new Error('The early error'); });
fetch('/early-failure');
async function flood(round) {
  for (let i = round * ${MESSAGES / ROUNDS}; i < (round + 1) * ${MESSAGES / ROUNDS}; i++) {
    (i % 10 ? console.log : console.error)('message ' + i, { id: i, tags: ['a', 'b'], user: { name: 'Ann' } });
  }
  const calls = Array.from({ length: ${REQUESTS / ROUNDS} }, (_, i) => fetch((i % 20 ? '/data.json?' : '/gone?') + round + '-' + i));
  await Promise.all(calls.map(async (call) => (await call).text()));
}
</script>`;

async function main() {
  const site = await startSite({ '/': PAGE, '/data.json': JSON.stringify({ text: 'x'.repeat(4000) }) });
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-flood-'));
  const offline = '--browser-arg=--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: ['dist/cli.js', 'stdio', '--headless', '--isolated', '--root', home, offline],
    env: { ...process.env, WEB_DEBUG_HOME: home },
  });
  const client = new Client({ name: 'flood', version: '1' });
  await client.connect(transport);
  const call = async (name, args = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    if (isError) throw new Error(content[0].text);
    return content[0].text;
  };
  const missed = [];
  try {
    await call('navigate', { url: site.url() });
    const before = residentMemory(transport.pid);
    const started = performance.now();
    for (let round = 0; round < ROUNDS; round++) await call('execute_js', { code: `flood(${round})` });
    console.log(
      `${MESSAGES} messages and ${REQUESTS} requests in ${Math.round((performance.now() - started) / 1000)} s`,
    );

    const rows = {};
    for (const [name, args] of [['page_log'], ['page_network'], ['page_errors'], ['execute_js', { code: '1' }]]) {
      const times = [];
      let text;
      for (let run = 0; run < 11; run++) {
        const start = performance.now();
        text = await call(name, args);
        times.push(performance.now() - start);
      }
      rows[name] = {
        'median ms': Number(times.sort((a, b) => a - b)[5].toFixed(1)),
        chars: text.length,
        tokens: encode(text).length,
      };
      if (text.length > TARGET.chars || rows[name].tokens > TARGET.tokens) missed.push(`${name} is over its budget`);
    }
    console.table(rows);
    const early = await call('page_errors', { filters: { errors: { message_pattern: 'early' } } });
    if (!early.includes('The early error') || !early.includes('/early-failure')) missed.push('an early error was lost');
    const { now, peak = now } = residentMemory(transport.pid);
    console.log(
      `Memory: ${before.now} MB before, ${now} MB after, ${peak} MB at most (${os.cpus().length} cores, Node ${process.version})`,
    );
    if (peak >= TARGET.megabytes) missed.push(`memory reached ${peak} MB`);
  } finally {
    await client.close();
    await site.close();
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
  console.log(missed.length ? `Missed: ${missed.join('; ')}` : 'Every target is met.');
  process.exitCode = missed.length ? 1 : 0;
}

void main();
