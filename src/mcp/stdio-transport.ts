import { Transform } from 'node:stream';
import type { Server } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { deferred } from '../base/async';
import { INVALID_REQUEST } from './body';

const NEWLINE = 10;
const EDGE_BYTES = 256;
const ID = String.raw`"id"\s*:\s*(0|-?[1-9]\d*|"[\w .:-]*")`;
const SCALAR = String.raw`"\w+"\s*:\s*"[^"]*"`;
/** Clients put a request's id before its params or after them. */
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${SCALAR}\s*,\s*)*${ID}`);
const TRAILING_ID = new RegExp(String.raw`${ID}(?:\s*,\s*${SCALAR})*\s*\}\s*$`);

/** Passes on whole lines. Of a line that is too long, it keeps only enough to find the request's id. */
export function limitLines(maxBytes: number, onRefused: (id: unknown) => void): Transform {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer) => {
    parts.push(part);
    if ((size += part.length) <= maxBytes) return;
    const held = Buffer.concat(parts);
    if (held.length > 2 * EDGE_BYTES) parts = [held.subarray(0, EDGE_BYTES), held.subarray(-EDGE_BYTES)];
  };
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start) + 1) > 0; start = end) {
        add(chunk.subarray(start, end));
        const line = Buffer.concat(parts);
        if (size <= maxBytes) this.push(line);
        else onRefused(JSON.parse((LEADING_ID.exec(String(line)) ?? TRAILING_ID.exec(String(line)))?.[1] ?? 'null'));
        [parts, size] = [[], 0];
      }
      add(chunk.subarray(start));
      done();
    },
  });
}

/**
 * Serves until the client has gone, in the revision that its first message asks for. The SDK's transport alone stops
 * reading for good at a message that is too large.
 */
export async function serveOnStdio(createServer: () => Server, maxMegabytes: number): Promise<void> {
  const { stdin, stdout } = process;
  const input = limitLines(maxMegabytes * 1024 * 1024, (id) => {
    const error = { code: INVALID_REQUEST, message: `The message is larger than ${maxMegabytes} MB. Send less.` };
    stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, error })}\n`);
  });
  const gone = deferred<unknown>();
  input.once('end', gone.resolve);
  for (const stream of [stdin, stdout, input]) stream.on('error', gone.resolve);
  const transport = new StdioServerTransport(stdin.pipe(input), stdout, { maxBufferSize: Infinity });
  const connection = serveStdio(createServer, { transport });
  await gone.promise;
  await connection.close();
}
