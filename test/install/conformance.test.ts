import { exec } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runCli } from '../support/cli';

const SUITE = '@modelcontextprotocol/conformance@0.1.16';
// The others need the suite's sample tools and prompts, or resources and completions, which this server does not declare.
const SCENARIOS = [
  'server-initialize',
  'ping',
  'logging-set-level',
  'tools-list',
  'prompts-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];
const node = parseInt(process.versions.node) >= 22 ? process.execPath : process.env.WEB_DEBUG_NODE22;
const run = (command, cwd) => promisify(exec)(command, { cwd });

describe.skipIf(!node)('MCP conformance (needs Node 22, or its path in WEB_DEBUG_NODE22)', () => {
  let home, url;
  beforeAll(async () => {
    home = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-test-'));
    fs.writeFileSync(path.join(home, 'package.json'), '{}');
    await run(`npm install --no-audit --no-fund --ignore-scripts ${SUITE}`, home);
    // The suite cannot send a token.
    url = /http:\S+/.exec((await runCli(home, ['serve', 'start', '--port', '0', '--no-auth'])).stdout)[0];
  });
  afterAll(async () => {
    await runCli(home, ['serve', 'stop']);
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  test.each(SCENARIOS)('%s', async (scenario) => {
    const program = 'node_modules/@modelcontextprotocol/conformance/dist/index.js';
    const { stdout } = await run(`"${node}" ${program} server --url ${url} --scenario ${scenario}`, home).catch(
      (error) => error,
    );
    expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  });
});
