import { writeLauncher } from '../base/editor-windows';
import { PRODUCT_NAME, stateFolder } from '../base/product';

export interface ClientEntry {
  client: string;
  /** Where the text goes. */
  file: string;
  text: string;
}

/**
 * For each outside client, the entry that joins the editor window on a folder. It holds no token or port, so it outlasts
 * the window, and it runs on the editor's own Node, so the user needs none.
 */
export async function clientEntries(folder: string | undefined, home = stateFolder()): Promise<ClientEntry[]> {
  const command = process.execPath;
  const args = [await writeLauncher(home), 'stdio', '--editor', ...(folder ? ['--root', folder] : [])];
  // Clients pass few environment variables to a server, so the state folder is set explicitly.
  const env = { ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: '1' }), WEB_DEBUG_HOME: home };
  const json = (server: object) => JSON.stringify({ mcpServers: { [PRODUCT_NAME]: server } }, null, 2);
  // JSON strings and arrays are also valid TOML.
  const table = (name: string, values: object) => [
    `[${name}]`,
    ...Object.entries(values).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
    '',
  ];
  const toml = [
    ...table(`mcp_servers.${PRODUCT_NAME}`, { command, args }),
    ...table(`mcp_servers.${PRODUCT_NAME}.env`, env),
  ];
  return [
    { client: 'Claude Code', file: '.mcp.json', text: json({ type: 'stdio', command, args, env }) },
    { client: 'Cursor', file: '.cursor/mcp.json', text: json({ command, args, env }) },
    { client: 'Codex', file: '~/.codex/config.toml', text: toml.join('\n') },
  ];
}
