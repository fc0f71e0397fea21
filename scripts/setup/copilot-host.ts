import path from 'node:path';
import { ensureCached } from './cache';
import { which } from './machine';
import { run, type Command } from './processes';

const VERSION = '4.139.1';
const NODE_MAJOR = 24;

/** Only npm has this release of code-server, and it builds native modules against its own Node. */
async function install(folder: string): Promise<void> {
  const node = path.join(folder, 'node');
  const conda = which('micromamba', 'mamba', 'conda');
  if (!conda)
    throw new Error(
      `code-server ${VERSION} needs Node.js ${NODE_MAJOR} from conda-forge. Put micromamba or conda on PATH.`,
    );
  console.log(`Installing code-server ${VERSION} in ${folder}. This takes minutes…`);
  await run(
    [conda, 'create', '-y', '-p', node, '--override-channels', '-c', 'conda-forge', `nodejs=${NODE_MAJOR}`, 'krb5'],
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
  await run([path.join(node, 'bin/npm'), 'install', '--prefix', folder, '--unsafe-perm', `code-server@${VERSION}`], {
    env,
    quiet: true,
  });
}

/** The newest code-server, which includes Copilot Chat. */
export async function ensureCopilotHost(): Promise<Command> {
  const folder = await ensureCached(`copilot-host-${VERSION}`, install);
  return [path.join(folder, 'node/bin/node'), path.join(folder, 'node_modules/code-server/out/node/entry.js')];
}
