import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

export const CLI = path.resolve(__dirname, '../../dist/cli.js');

/** The MCP SDK's client, connected to a server that it starts. */
export async function connectStdio({
  command = process.execPath,
  args,
  env = {},
  cwd = undefined,
  client = new Client({ name: 'test', version: '1' }),
}) {
  const transport = new StdioClientTransport({ command, args, cwd, env: { ...process.env, ...env }, stderr: 'ignore' });
  await client.connect(transport);
  const call = async (name, given = {}, options = { timeout: 120_000 }) => {
    const result = await client.callTool({ name, arguments: given }, undefined, options);
    return { ...result, text: result.content.flatMap((part) => part.text ?? []).join('\n') };
  };
  return { client, call, pid: transport.pid };
}
