import fs from 'node:fs/promises';
import path from 'node:path';
import { windowsOn } from '../../base/editor-windows';
import { ToolError, ignore } from '../../base/errors';
import { PRODUCT_NAME } from '../../base/product';
import { MCP_CLIENTS, projectFiles, userFiles, type McpClient } from './catalog';
import { readEntry } from './config-file';
import type { Table } from './config-text';
import { splitEntry } from './install';
import { isFile, programsOnPath } from './launch';

/** The program or script of an entry that does not exist. A word with a variable is the client's to resolve. */
async function missingFrom(entry: Table): Promise<string | undefined> {
  const { command } = entry;
  const { program = '' } = splitEntry(entry);
  if (typeof command !== 'string') return undefined;
  if (/^[\w.-]+$/.test(command) && programsOnPath(command).length === 0) return command;
  const launcher = program.endsWith('.cjs') ? await fs.readFile(program, 'utf8').catch(ignore) : undefined;
  const required = JSON.parse(/^require\((".*")\);$/m.exec(launcher ?? '')?.[1] ?? '""') as string;
  return [command, program, required].find((file) => path.isAbsolute(file) && !file.includes('${') && !isFile(file));
}

async function checkEntry(client: McpClient, file: string, flag: string): Promise<string[]> {
  try {
    const missing = await missingFrom((await readEntry(file)) ?? {});
    const remedy = `Run ${PRODUCT_NAME} install ${client.id}${flag}.`;
    return missing ? [`${client.name}'s entry in ${file} runs ${missing}, which does not exist. ${remedy}`] : [];
  } catch (error) {
    if (error instanceof ToolError) return [`${error.problem}. ${client.name} may not read it either.`];
    throw error;
  }
}

/** What would keep an agent from reaching or choosing our tools, each with its remedy. */
export async function clientWarnings(roots: string[]): Promise<string[]> {
  const [folder] = roots;
  const entries = MCP_CLIENTS.flatMap((client) => {
    const [user, project] = [userFiles(client), folder ? projectFiles(client, folder) : undefined];
    return [
      ...(user ? [checkEntry(client, user.config, '')] : []),
      ...(project ? [checkEntry(client, project.config, ' --project')] : []),
    ];
  });
  const windows = folder ? await windowsOn(folder) : [];
  return [
    ...(folder
      ? []
      : [
          "There is no workspace, since the home folder and the disk's root do not count, so results cannot name your files. Start in the project, or give --root.",
        ]),
    ...(await Promise.all(entries)).flat(),
    ...(windows.some((window) => window.builtInBrowserTools)
      ? [
          "VS Code's own browser tools are on, and Copilot may choose them. Choose the Web Debug agent in chat, or turn off workbench.browser.enableChatTools.",
        ]
      : []),
  ];
}
