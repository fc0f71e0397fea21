import { existsSync, realpathSync, rmdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ensureCached, findCached } from './cache';
import { which } from './machine';
import { run, startService, type Command } from './processes';
import { EDITOR_MINOR_VERSION, type Profile } from './profile';

const VERSION = `4.${EDITOR_MINOR_VERSION}.0`;

// Conda's own launcher splits arguments on spaces, so we go around it.
const condaCommand = (prefix: string): [string, string] => [
  path.join(prefix, 'bin/node'),
  path.join(prefix, 'share/code-server/out/node/entry.js'),
];

async function install(conda: string, prefix: string, version = VERSION): Promise<void> {
  console.log(`Installing code-server ${version} in ${prefix}…`);
  // Some versions of conda refuse a folder that exists.
  rmdirSync(prefix);
  const source = ['--override-channels', '-c', 'conda-forge', `code-server=${version}`];
  await run([conda, 'create', '-y', '-p', prefix, ...source], { quiet: true });
}

/** Finds or installs VS Code for the browser. */
export async function ensureCodeServer(): Promise<Command> {
  const name = `code-server-${VERSION}`;
  const cached = findCached(name);
  if (cached) return condaCommand(cached);

  const conda = which('micromamba', 'mamba', 'conda');
  if (conda) return condaCommand(await ensureCached(name, (prefix) => install(conda, prefix)));

  const installed = which('code-server');
  if (!installed) {
    throw new Error(
      'VS Code has to run as code-server here, and nothing on this machine can install it.\n' +
        'Put micromamba, conda or code-server on PATH. Or supply a display, for example with xvfb-run, to download desktop VS Code.',
    );
  }
  const fromConda = condaCommand(path.resolve(realpathSync(installed), '../..'));
  return fromConda.every((file) => existsSync(file)) ? fromConda : [installed];
}

/** The oldest supported VS Code that conda-forge has. The build of 1.106 on npm downloads parts of itself from GitHub. */
export async function ensureOldestHost(): Promise<Command> {
  const version = '4.109.2';
  const conda = which('micromamba', 'mamba', 'conda');
  if (!conda) throw new Error(`code-server ${version} comes from conda-forge. Put micromamba or conda on PATH.`);
  return condaCommand(await ensureCached(`code-server-${version}`, (prefix) => install(conda, prefix, version)));
}

export interface CodeServerOptions {
  profile: Profile;
  vsixFiles: string[];
  workspace: string;
  password: string;
  env: NodeJS.ProcessEnv;
  port?: number;
  /** Another code-server than the usual one. */
  codeServer?: Command;
}

/** Installs the extensions, then serves the workspace on loopback behind the password. */
export async function startCodeServer(options: CodeServerOptions) {
  const { profile, vsixFiles, workspace, password, env, port = 0, codeServer } = options;
  const config = path.join(profile.folder, 'code-server.yaml');
  writeFileSync(config, JSON.stringify({ 'bind-addr': `127.0.0.1:${port}`, auth: 'password', password }), {
    mode: 0o600,
  });
  const command: Command = [...(codeServer ?? (await ensureCodeServer())), '--config', config];
  await profile.install(command, vsixFiles, env);

  const disabled = ['telemetry', 'update-check', 'workspace-trust', 'getting-started-override'];
  const service = startService(
    [...command, ...profile.args, ...disabled.map((name) => `--disable-${name}`), workspace],
    env,
  );
  try {
    return { service, url: await service.printed(/HTTP server listening on (\S+)\s/) };
  } catch (error) {
    await service.stop();
    throw error;
  }
}
