import type { IncomingMessage, ServerResponse } from 'node:http';
import { LATEST_PROTOCOL_VERSION, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/server';
import { sendJson } from '../base/http-guard';
import { PRODUCT_NAME, productVersion } from '../base/product';
import { clip } from '../base/text';
import type { Caller } from '../browser/ownership';
import type { Runtime } from '../runtime/runtime';
import { listingOf } from '../tools/schema';
import { HttpRefusal, INVALID_REQUEST, METHOD_NOT_FOUND, readJson } from './body';
import { toMcpResult } from './server';

/** The route is stateless, so all its clients share one current tab. */
const CALLER: Caller = { id: 'http', label: 'HTTP' };
const USAGE = 'Send {"name": "<tool>", "arguments": {…}}, or a JSON-RPC request.';

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

async function callTool(runtime: Runtime, call: unknown, request: IncomingMessage, response: ServerResponse) {
  if (!isObject(call) || typeof call.name !== 'string') throw new HttpRefusal(400, `The call names no tool. ${USAGE}`);
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const json = !/[?&]format=text(&|$)/.test(request.url ?? '');
  const result = await runtime.dispatcher.dispatch(call.name, call.arguments, {
    caller: CALLER,
    json,
    signal: gone.signal,
  });
  if (!json) return toMcpResult(result);
  const screenshot = result.images.at(-1)?.data;
  const text = screenshot ? JSON.stringify({ ...(JSON.parse(result.text) as object), screenshot }) : result.text;
  return toMcpResult({ ...result, text, images: [] });
}

/** `POST /mcp/tools/call`: one call as plain JSON, or the stateless subset of MCP. */
export async function servePlain(runtime: Runtime, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const body = await readJson(request);
  if (!isObject(body)) throw new HttpRefusal(400, `The body is not an object. ${USAGE}`);
  if (!('method' in body)) return sendJson(response, 200, await callTool(runtime, body, request, response));

  const { id = null, method, params } = body;
  if (String(method).startsWith('notifications/')) return void response.writeHead(202).end();
  const asked = isObject(params) ? params.protocolVersion : undefined;
  const methods: Record<string, () => unknown> = {
    initialize: () => ({
      protocolVersion: SUPPORTED_PROTOCOL_VERSIONS.find((version) => version === asked) ?? LATEST_PROTOCOL_VERSION,
      capabilities: { tools: {} },
      serverInfo: { name: PRODUCT_NAME, version: productVersion() },
    }),
    ping: () => ({}),
    'tools/list': () => ({ tools: runtime.dispatcher.tools().map(listingOf) }),
    'tools/call': () => callTool(runtime, params, request, response),
  };
  const fail = (code: number, message: string) =>
    sendJson(response, 200, { jsonrpc: '2.0', id, error: { code, message } });
  if (typeof method !== 'string') return fail(INVALID_REQUEST, USAGE);
  if (!Object.hasOwn(methods, method))
    return fail(
      METHOD_NOT_FOUND,
      `There is no method "${clip(method, 60)}". Methods: ${Object.keys(methods).join(', ')}.`,
    );
  try {
    sendJson(response, 200, { jsonrpc: '2.0', id, result: await methods[method]?.() });
  } catch (error) {
    if (!(error instanceof HttpRefusal)) throw error;
    fail(error.code, error.message);
  }
}
