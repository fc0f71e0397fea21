import { PRODUCT_NAME, stateFolder } from '../base/product';
import { MCP_CLIENTS } from './install/catalog';
import { tomlTables } from './install/config-text';
import { editorLaunch } from './install/launch';

export interface ClientEntry {
  client: string;
  /** Where the text goes. */
  file: string;
  text: string;
}

/** For each outside client, the entry that joins the editor window on a folder. It holds no token or port, so it outlasts the window. */
export async function clientEntries(folder: string | undefined, home = stateFolder()): Promise<ClientEntry[]> {
  const launch = await editorLaunch(home);
  const args = [...launch.args, 'stdio', '--editor', ...(folder ? ['--root', folder] : [])];
  return MCP_CLIENTS.map(({ name, project, user, fields }) => {
    const file = project?.config ?? user?.('~', {}).config ?? '';
    const entry = { ...fields, ...launch, args };
    const text = file.endsWith('.toml')
      ? tomlTables(entry)
      : JSON.stringify({ mcpServers: { [PRODUCT_NAME]: entry } }, null, 2);
    return { client: name, file, text };
  });
}
