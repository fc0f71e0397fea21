import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onExit } from './exit';
import { run, type Command } from './processes';

export type Settings = Record<string, unknown>;

/** The version of VS Code that is downloaded, for the desktop and as code-server. */
export const EDITOR_MINOR_VERSION = 114;

const QUIET: Settings = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.enableExperiments': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'security.workspace.trust.enabled': false,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoUpdate': false,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
};

/** A temporary folder with one editor's settings and extensions, apart from the user's own. */
export class Profile {
  // A short name, because the editor puts sockets in here and their paths are limited to about 100 bytes.
  readonly folder = realpathSync.native(mkdtempSync(path.join(os.tmpdir(), 'wd-')));
  readonly remove = onExit(() => rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 }));
  readonly extensions: string;
  readonly args: string[];

  constructor(settings: Settings = {}) {
    const data = path.join(this.folder, 'data');
    this.extensions = path.join(this.folder, 'extensions');
    this.args = ['--user-data-dir', data, '--extensions-dir', this.extensions];
    // A remote window, as code-server's are, reads machine-scoped settings only from Machine.
    for (const [scope, values] of Object.entries({ User: { ...QUIET, ...settings }, Machine: settings })) {
      mkdirSync(path.join(data, scope), { recursive: true });
      writeFileSync(path.join(data, scope, 'settings.json'), JSON.stringify(values, null, 2));
    }
  }

  /** Writes a JSON file beside the user's settings. */
  writeUserFile(name: string, content: unknown): void {
    writeFileSync(path.join(this.folder, 'data', 'User', name), JSON.stringify(content));
  }

  async install(editor: Command, vsixFiles: string[], env: NodeJS.ProcessEnv): Promise<void> {
    const installs = vsixFiles.flatMap((file) => ['--install-extension', file]);
    if (installs.length > 0) await run([...editor, ...this.args, ...installs], { env, quiet: true });
  }
}

/** Our environment, less what would hand the new editor over to a running one, or override its address or password. */
export function editorEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const foreign = /^(VSCODE_|ELECTRON_|CODE_SERVER_|(HASHED_)?PASSWORD$|PORT$)/;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name))), ...extra };
}
