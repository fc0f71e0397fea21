import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { ignore, invalidArgs } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import { PRODUCT_NAME, assetPath } from '../../base/product';
import { projectFiles, userFiles, type ClientFiles, type McpClient } from './catalog';
import { updateEntry } from './config-file';
import { isTable, type Table } from './config-text';
import type { Launch } from './launch';

export interface InstallOptions {
  launch: Launch;
  /** The server's flags. Without any, those of an existing entry stay. */
  flags: string[];
  /** Write the project's configuration, even if the client has one for the user. */
  project?: boolean;
  /** The project, if there is one. */
  folder: string | undefined;
}

export interface Installed {
  config: string;
  changed: boolean;
  /** The command line of the entry that was there, if it ran some other program. */
  replaced?: string;
  skill: string;
  /** The skill there has been edited, and was left as it is. */
  skillKept: boolean;
}

/** The fields of an entry for an HTTP server, which a client would prefer to `command`. */
const HTTP_FIELDS = /^(type|url|serverUrl|httpUrl|headers|(env_)?http_headers|bearer_token_env_var)$/;
const OWN_PROGRAM = /(^|[\\/])(web-debug(@[^\\/]*|\.c?js|\.cmd)?|cli\.js)$/;

const wordsOf = ({ command, args }: Table) => [command, args].flat().filter((word) => typeof word === 'string');

/** An entry's words, split after the one that names our program. */
export function splitEntry(entry: Table): { program: string | undefined; flags: string[] } {
  const words = wordsOf(entry);
  const at = words.findIndex((word) => OWN_PROGRAM.test(word));
  return { program: words[at], flags: at < 0 ? [] : words.slice(at + 1) };
}

/** The new entry keeps what the user added to the old one, such as variables and timeouts. */
function entryFor(client: McpClient, launch: Launch, flags: string[], before: Table = {}): Table {
  const env = { ...(isTable(before.env) && before.env), ...launch.env };
  return {
    ...client.fields,
    ...Object.fromEntries(Object.entries(before).filter(([key]) => !HTTP_FIELDS.test(key))),
    command: client.splitsCommand && launch.command.includes(' ') ? 'node' : launch.command,
    args: [...launch.args, ...flags],
    ...(Object.keys(env).length > 0 && { env }),
  };
}

const signed = (text: string) =>
  `${text}\n<!-- ${PRODUCT_NAME} install: ${createHash('sha256').update(text).digest('hex').slice(0, 12)} -->\n`;

/** The last line holds a hash of the rest, by which a later version knows that it may replace the file. */
async function writeSkill(file: string): Promise<boolean> {
  const existing = (await fs.readFile(file, 'utf8').catch(ignore))?.replaceAll('\r\n', '\n');
  if (existing && existing !== signed(existing.replace(/\n<!--.*-->\n$/, ''))) return false;
  await writeFileAtomic(file, signed(await fs.readFile(assetPath(`../media/skills/${PRODUCT_NAME}/SKILL.md`), 'utf8')));
  return true;
}

function filesFor(client: McpClient, { project, folder }: InstallOptions): ClientFiles & { root?: string } {
  const forUser = project ? undefined : userFiles(client);
  if (forUser) return forUser;
  if (!folder)
    throw invalidArgs(`This entry for ${client.name} belongs in a project`, "Run this in the project's folder.");
  const files = projectFiles(client, folder);
  if (!files) throw invalidArgs(`${client.name} has no configuration for a project`, 'Leave out --project.');
  return { ...files, root: folder };
}

/** Writes our entry into a client's configuration, and the skill beside it. */
export async function installInto(client: McpClient, options: InstallOptions): Promise<Installed> {
  const { config, skills, root } = filesFor(client, options);
  let replaced: string | undefined;
  const changed = await updateEntry(config, (before = {}) => {
    const old = splitEntry(before);
    if (!old.program) replaced = wordsOf(before).join(' ') || undefined;
    const flags = options.flags.length ? options.flags : old.flags;
    // A client may start its servers in the home folder, even those of a project.
    const rooted = root && !flags.some((flag) => /^--root(=|$)/.test(flag)) ? [...flags, '--root', root] : flags;
    return entryFor(client, options.launch, rooted, before);
  });
  const skill = path.join(skills, PRODUCT_NAME, 'SKILL.md');
  return { config, changed, replaced, skill, skillKept: !(await writeSkill(skill)) };
}
