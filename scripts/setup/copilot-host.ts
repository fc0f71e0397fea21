import path from 'node:path';
import { ensureCached } from './cache';
import { which } from './machine';
import { run, type Command } from './processes';

interface Release {
  version: string;
  nodeMajor: number;
}

/** Only npm has these releases of code-server, and it builds native modules against their own Node. */
async function install({ version, nodeMajor }: Release, folder: string): Promise<void> {
  const node = path.join(folder, 'node');
  const conda = which('micromamba', 'mamba', 'conda');
  if (!conda)
    throw new Error(
      `code-server ${version} needs Node.js ${nodeMajor} from conda-forge. Put micromamba or conda on PATH.`,
    );
  console.log(`Installing code-server ${version} in ${folder}. This takes minutes…`);
  await run(
    [conda, 'create', '-y', '-p', node, '--override-channels', '-c', 'conda-forge', `nodejs=${nodeMajor}`, 'krb5'],
    {
      quiet: true,
    },
  );
  // What `npm run` set for this project must not steer the install scripts of another.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [path.join(node, 'bin'), process.env.PATH].join(path.delimiter),
    CPATH: path.join(node, 'include'),
    LIBRARY_PATH: path.join(node, 'lib'),
    npm_config_nodedir: node,
  };
  await run([path.join(node, 'bin/npm'), 'install', '--prefix', folder, '--unsafe-perm', `code-server@${version}`], {
    env,
    quiet: true,
  });
}

async function ensureRelease(name: string, release: Release): Promise<Command> {
  const folder = await ensureCached(`${name}-${release.version}`, (empty) => install(release, empty));
  return [path.join(folder, 'node/bin/node'), path.join(folder, 'node_modules/code-server/out/node/entry.js')];
}

/** The newest code-server, which includes Copilot Chat. */
export const ensureCopilotHost = () => ensureRelease('copilot-host', { version: '4.139.1', nodeMajor: 24 });

/** The oldest VS Code that the manifest allows. */
export const ensureOldestHost = () => ensureRelease('oldest-host', { version: '4.106.3', nodeMajor: 22 });
