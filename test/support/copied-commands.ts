import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect } from 'vitest';
import { temporaryFolder } from './offline';
import { startSite } from './site';

export const textOf = (characters) =>
  fc.string({ unit: fc.constantFrom(...characters, '%PATH%', '%PATH:a=b%', '$(x)') });
export const ASCII = `'"\\$\`!;&|(){}<>@*?~#%^=, a-`;
const ANY = `${ASCII}\n\r\t\x1b\x1a\u2028\u202e‘’“”é😀`;

const requestsOf = (characters, bodies) =>
  fc.record({
    method: fc.constantFrom('POST', 'PUT'),
    query: textOf(ASCII).map((text) => new URL(`http://a/?q${text.replaceAll('#', '')}`).search),
    note: textOf(ASCII).map((text) => text.trim()),
    bytes: fc.oneof(
      ...bodies,
      textOf(characters).map((text) => Buffer.from(text)),
    ),
  });
const binary = fc.uint8Array().map((bytes) => Buffer.from([0, ...bytes]));
const long = { method: 'POST', query: '?long', note: '', bytes: Buffer.from('"é\n'.repeat(50_000)) };
const requests = [...fc.sample(requestsOf(ANY, [binary]), { seed: 18, numRuns: 40 }), long];

/** Runs the copied commands as a script, against a server of its own, which must get the same requests. */
export async function expectSameRequests(commandOf, file, program, ...flags) {
  const seen = [];
  const site = await startSite({
    '/a': async (request, response) => {
      const { method, url, headers } = request;
      const bytes = Buffer.concat(await request.toArray());
      seen.push({ method, query: url.slice(2), note: headers['x-note'], bytes, type: headers['content-type'] });
      response.end();
    },
  });
  const commands = requests.map(({ method, query, note, bytes }) => {
    const body = bytes.includes(0) ? { text: bytes.toString('base64'), base64: true } : { text: bytes.toString() };
    return commandOf({ method, url: site.url(`/a${query}`), requestHeaders: { 'x-note': note } }, body);
  });
  expect(commands.join('')).not.toMatch(/[^\P{Cc}\n]|[\p{Cf}\p{Zl}]/u);
  const cwd = temporaryFolder();
  fs.writeFileSync(path.join(cwd, file), commands.join('\n'));
  const env = { PATH: process.env.PATH, HOME: cwd, POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
  await promisify(execFile)(program, [...flags, file], { cwd, env }).finally(() => site.close());
  fs.rmSync(cwd, { recursive: true });
  expect(seen).toEqual(requests);
}
