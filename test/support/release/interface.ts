// Each name that a user's program, prompt or setting can depend on becomes one line, so that a loss is a missing line.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { send } from '../cli';
import { connectStdio } from '../mcp';
import { TOOLSETS, readJson } from './server';

export const sortedSet = (lines) => [...new Set(lines)].sort();

function schemaLines(name, schema) {
  const properties = Object.entries(schema.properties ?? {});
  return [
    name,
    ...[schema.type ?? []].flat().map((type) => `${name}: ${type}`),
    ...(schema.type === 'number' ? [`${name}: integer`] : []),
    ...(schema.enum ?? []).map((value) => `${name} = ${value}`),
    ...(schema.anyOf ?? []).flatMap((form) => schemaLines(name, form)),
    ...(schema.items ? schemaLines(`${name}[]`, schema.items) : []),
    ...properties.flatMap(([key, value]) => schemaLines(`${name}.${key}`, value)),
    ...properties.flatMap(([key]) => (schema.required?.includes(key) ? [] : `${name}.${key} is optional`)),
  ];
}

/** Read from the source, because the list that clients get leaves out rare arguments. */
async function argumentLines(load) {
  const { argumentSchema } = await load('src/tools/schema.ts');
  const { parseConfig } = await load('src/runtime/options.ts');
  const { createLogger } = await load('src/base/log.ts');
  const { Runtime } = await load('src/runtime/runtime.ts');
  const runtime = new Runtime(parseConfig({ toolsets: TOOLSETS }), createLogger('off'));
  const tools = runtime.dispatcher.tools();
  await runtime.dispose();
  return tools.flatMap((tool) => [
    `${tool.name} is in ${tool.toolset}`,
    ...schemaLines(tool.name, z.toJSONSchema(argumentSchema(tool), { io: 'input', unrepresentable: 'any' })),
  ]);
}

async function commandLine({ cli, checkout }) {
  const help = await cli('--help');
  const [flags, commands] = help.slice(help.indexOf('Options:')).split('Commands:');
  const names = (text) => [...text.matchAll(/^ {2}(-\w(?=,)|[\w-]+)(?:, (--\w+))?( <)?/gm)];
  const actions = /Allowed choices are (.*)\./.exec(await cli('serve', '?').catch((error) => error.message))[1];
  // Only the generated reference lists the values of a flag.
  const reference = fs.readFileSync(path.join(checkout, 'docs/tools.md'), 'utf8');
  const choices = [...reference.matchAll(/^\| `(--[\w-]+).*One of (.*)\. \|$/gm)];
  return {
    flags: [
      ...names(flags).flatMap(([, name, long, takesValue]) =>
        [takesValue ? `${name} <value>` : name, long ?? []].flat(),
      ),
      ...choices.flatMap(([, flag, list]) => list.split(', ').map((value) => `${flag} = ${value.slice(1, -1)}`)),
    ],
    cliCommands: [...names(commands).map(([, name]) => name), ...actions.split(', ').map((name) => `serve ${name}`)],
  };
}

/** A server cannot list its routes, so a new one has to be added here. `serve stop` covers DELETE /control. */
async function routeLines({ port, home }) {
  const { key } = readJson(home, 'servers', `${port}.json`);
  const headers = {
    authorization: `Bearer ${key}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const rpc = (method, params = undefined) => ({ jsonrpc: '2.0', id: 1, method, params });
  const call = { name: 'tabs', arguments: {} };
  const requests = [
    ['GET /health'],
    ['HEAD /health'],
    ['GET /control'],
    ['POST /mcp', rpc('initialize', params)],
    ['DELETE /mcp'],
    ['POST /mcp/tools/call', call],
    ['POST /mcp/tools/call?format=text', call],
    ['POST /mcp/tools/call initialize', rpc('initialize', params)],
    ['POST /mcp/tools/call ping', rpc('ping')],
    ['POST /mcp/tools/call tools/list', rpc('tools/list')],
    ['POST /mcp/tools/call tools/call', rpc('tools/call', call)],
  ];
  const lines = [];
  for (const [name, body] of requests) {
    const [method, route] = name.split(' ');
    const reply = await send(port, route, { method, headers, body });
    if (reply.headers['mcp-session-id']) headers['mcp-session-id'] = reply.headers['mcp-session-id'];
    const fields = reply.text.startsWith('{') ? Object.keys(JSON.parse(reply.text)) : [];
    lines.push(`${name} answers ${reply.status}`, ...fields.map((field) => `${name}: ${field}`));
  }
  return lines;
}

async function mcpLines({ program, home }) {
  const { client } = await connectStdio({ args: [program, `--toolsets=${TOOLSETS}`], env: { WEB_DEBUG_HOME: home } });
  const [{ tools }, { prompts }] = await Promise.all([client.listTools(), client.listPrompts()]).finally(() =>
    client.close(),
  );
  return {
    tools: tools.map(({ name }) => name),
    prompts: prompts.flatMap(({ name, arguments: list = [] }) => [name, ...list.map((one) => `${name}.${one.name}`)]),
  };
}

function manifestLines({ checkout }) {
  const { configuration, commands, languageModelTools } = readJson(checkout, 'package.json').contributes;
  const settings = [configuration].flat().flatMap(({ properties }) => Object.entries(properties));
  return {
    settings: settings.flatMap(([name, schema]) => schemaLines(name, schema)),
    editorCommands: commands.map(({ command }) => command),
    languageModelTools: languageModelTools.flatMap(({ name, toolReferenceName }) => [name, `#${toolReferenceName}`]),
  };
}

/** The public names of a running build, by kind. `load` imports one of its source files. */
export async function describeInterface(server, load) {
  const kinds = {
    ...(await mcpLines(server)),
    arguments: await argumentLines(load),
    ...(await commandLine(server)),
    routes: await routeLines(server),
    ...manifestLines(server),
  };
  return Object.fromEntries(Object.entries(kinds).map(([kind, lines]) => [kind, sortedSet(lines)]));
}

/** Objects whose keys come from the page or the browser. */
const OPEN_MAPS = /headers$/i;

/** The path of every field in a JSON value. */
export function fieldPaths(value, at = '') {
  if (Array.isArray(value)) return value.flatMap((item) => fieldPaths(item, `${at}[]`));
  if (typeof value !== 'object' || value === null || OPEN_MAPS.test(at)) return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${at}.${key}`, ...fieldPaths(inner, `${at}.${key}`)]);
}
