import path from 'node:path';
import { invalidArgs } from '../../base/errors';
import { homeFolder } from '../../base/product';

/** Where a client reads its MCP servers, and the folder of its skills. */
export interface ClientFiles {
  config: string;
  skills: string;
}

export interface McpClient {
  id: string;
  name: string;
  user?: (home: string, env: NodeJS.ProcessEnv) => ClientFiles;
  /** Relative to the project. */
  project?: ClientFiles;
  /** Fields of an entry besides `command`, `args` and `env`. */
  fields?: Record<string, unknown>;
  /** It splits `command` at spaces. */
  splitsCommand?: boolean;
  /** What the user has to do once the entry is written. */
  next: string;
}

const filesIn = (folder: string, config: string): ClientFiles => ({
  config: path.join(folder, config),
  skills: path.join(folder, 'skills'),
});

export const MCP_CLIENTS: McpClient[] = [
  {
    id: 'claude',
    name: 'Claude Code',
    user: (home, { CLAUDE_CONFIG_DIR: own }) => ({
      config: path.join(own || home, '.claude.json'),
      skills: path.join(own || path.join(home, '.claude'), 'skills'),
    }),
    project: { config: '.mcp.json', skills: '.claude/skills' },
    fields: { type: 'stdio' },
    next: 'Start a new session of Claude Code. /mcp lists the server.',
  },
  {
    id: 'cursor',
    name: 'Cursor',
    user: (home) => filesIn(path.join(home, '.cursor'), 'mcp.json'),
    project: filesIn('.cursor', 'mcp.json'),
    next: 'Restart Cursor.',
  },
  {
    id: 'codex',
    name: 'Codex',
    user: (home, env) => filesIn(env.CODEX_HOME || path.join(home, '.codex'), 'config.toml'),
    project: { config: '.codex/config.toml', skills: '.agents/skills' },
    // Codex passes on only the variables that are named, and without these the browser has no window.
    fields:
      process.platform === 'linux' ? { env_vars: ['DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY', 'XDG_RUNTIME_DIR'] } : {},
    next: "Start a new session of Codex. /mcp lists the server. A project's configuration counts once you trust the project.",
  },
  {
    id: 'gemini',
    name: 'Gemini CLI',
    user: (home, env) => filesIn(path.join(env.GEMINI_CLI_HOME || home, '.gemini'), 'settings.json'),
    project: filesIn('.gemini', 'settings.json'),
    next: 'Start a new session of Gemini CLI, in a folder that you trust. /mcp lists the server.',
  },
  {
    id: 'windsurf',
    name: 'Windsurf',
    user: (home) => filesIn(path.join(home, '.codeium', 'windsurf'), 'mcp_config.json'),
    next: 'Restart Windsurf. If results show addresses in place of your files, install again with --root and the project.',
  },
  {
    id: 'trae',
    name: 'Trae',
    project: filesIn('.trae', 'mcp.json'),
    splitsCommand: true,
    next: "In Trae's settings, under MCP, turn on project MCP.",
  },
];

export function clientNamed(name: string): McpClient {
  const loose = (text: string) => text.replace(/[\s_-]/g, '').toLowerCase();
  const client = MCP_CLIENTS.find((known) => [known.id, loose(known.name)].includes(loose(name)));
  if (client) return client;
  throw invalidArgs(`There is no client "${name}"`, `Clients: ${MCP_CLIENTS.map(({ id }) => id).join(', ')}.`);
}

export const userFiles = ({ user }: McpClient) => user?.(homeFolder(), process.env);

export const projectFiles = ({ project }: McpClient, folder: string): ClientFiles | undefined =>
  project && { config: path.join(folder, project.config), skills: path.join(folder, project.skills) };
