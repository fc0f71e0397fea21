import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import path from 'node:path';
import { json, text as readText } from 'node:stream/consumers';
import { windowsOn } from '../base/editor-windows';
import { ToolError, invalidArgs, messageOf } from '../base/errors';
import { writeFileAtomic } from '../base/files';
import { stateFolder } from '../base/product';
import { withoutBom } from '../base/text';
import type { Invocation } from './flags';
import { chosenServer, serverUrl } from './servers';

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

interface Target {
  origin: string;
  token: string;
}

/** A running server, else the VS Code window that is open on the folder. */
async function targetOf({ port, editor, config }: Invocation): Promise<Target> {
  const server = editor ? undefined : await chosenServer(port);
  if (server) return { origin: serverUrl(server.port), token: server.key };
  const folder = config.roots[0] ?? process.cwd();
  const [window] = port && !editor ? [] : await windowsOn(folder);
  if (window) return { origin: new URL(window.url).origin, token: window.token };
  const unavailable = (problem: string, remedy: string) => new ToolError('E_DRIVER_UNAVAILABLE', problem, remedy);
  if (editor)
    throw unavailable(`No VS Code window with Web Debug is open on ${folder}`, 'Open that folder in VS Code.');
  throw unavailable(
    `No server is running${port ? ` on port ${port}` : ''}`,
    `Start one with web-debug serve start${port ? '' : ', or open this folder in VS Code'}.`,
  );
}

// Not fetch, which gives up after five minutes: a call may take ten.
async function post({ origin, token }: Target, query: string, body: object): Promise<Reply> {
  const sent = request(`${origin}/mcp/tools/call${query}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
  });
  try {
    const [response] = (await once(sent.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    // An editor window refuses in plain text.
    if (response.headers['content-type'] === 'text/plain') return { error: { message: await readText(response) } };
    return (await json(response)) as Reply;
  } catch (error) {
    throw new ToolError(
      'E_SESSION_EXPIRED',
      `The server went away during the call: ${messageOf(error)}`,
      'Check with serve status.',
    );
  }
}

export async function call(name: string, given: string, invocation: Invocation): Promise<void> {
  const args = await parseArguments(given);
  const target = await targetOf(invocation);
  const {
    content = [],
    isError,
    error,
  } = await post(target, invocation.config.json ? '' : '?format=text', { name, arguments: args });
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
