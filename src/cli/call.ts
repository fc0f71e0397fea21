import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import path from 'node:path';
import { json, text as readText } from 'node:stream/consumers';
import { ToolError, invalidArgs, messageOf } from '../base/errors';
import { writeFileAtomic } from '../base/files';
import { stateFolder } from '../base/product';
import { withoutBom } from '../base/text';
import type { Invocation } from './flags';
import { chosenServer, serverUrl, type ServerRecord } from './servers';

interface Reply {
  content?: { text?: string; data?: string; mimeType?: string }[];
  isError?: boolean;
  error?: { message: string };
}

async function parseArguments(given: string): Promise<unknown> {
  try {
    return JSON.parse(withoutBom(given === '-' ? await readText(process.stdin) : given));
  } catch (error) {
    throw invalidArgs(
      `The arguments are not JSON: ${messageOf(error)}`,
      `Quote them, as in '{"url": "localhost:3000"}', or give - to read standard input.`,
    );
  }
}

// Not fetch, which gives up after five minutes: a call may take ten.
async function post({ port, key }: ServerRecord, query: string, body: object): Promise<Reply> {
  const sent = request(`${serverUrl(port)}/mcp/tools/call${query}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}` },
  });
  try {
    const [response] = (await once(sent.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    return (await json(response)) as Reply;
  } catch (error) {
    throw new ToolError(
      'E_SESSION_EXPIRED',
      `The server went away during the call: ${messageOf(error)}`,
      'Check with serve status.',
    );
  }
}

export async function call(name: string, given: string, { port, config }: Invocation): Promise<void> {
  const args = await parseArguments(given);
  const server = await chosenServer(port);
  if (!server) {
    const problem = `No server is running${port ? ` on port ${port}` : ''}`;
    throw new ToolError('E_DRIVER_UNAVAILABLE', problem, 'Start one with web-debug serve start.');
  }
  const {
    content = [],
    isError,
    error,
  } = await post(server, config.json ? '' : '?format=text', { name, arguments: args });
  if (error) throw new Error(error.message);
  for (const [index, { text, data = '', mimeType }] of content.entries()) {
    if (text !== undefined) {
      console.log(text);
      continue;
    }
    const file = path.join(
      stateFolder(),
      'output',
      'screenshots',
      `call-${Date.now()}-${index}.${mimeType === 'image/png' ? 'png' : 'jpg'}`,
    );
    await writeFileAtomic(file, Buffer.from(data, 'base64'));
    console.log(`Image: ${file}`);
  }
  if (isError) process.exitCode = 1;
}
