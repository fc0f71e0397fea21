import os from 'node:os';
import path from 'node:path';
import { Option as Flag, type Command } from 'commander';
import { OPTIONS, parseConfig, type Config, type Option } from '../runtime/options';

const options = Object.entries<Option>(OPTIONS);
const isList = (option: Option) => Array.isArray(option.schema.safeParse(undefined).data);

export function addEngineFlags(command: Command): Command {
  for (const [, option] of options) {
    const flag = new Flag(option.flag, option.description);
    const items = (text: string) => (option.flag.includes(',') ? text.split(',').map((item) => item.trim()) : [text]);
    if (isList(option)) flag.argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), ...items(text)]);
    command.addOption(flag);
  }
  return command.addOption(new Flag('--headed', 'Launch with a window.').conflicts('headless'));
}

/** The working folder, unless that would lay open the whole disk or the home folder. */
function implicitRoots(): string[] {
  const folder = process.cwd();
  return folder === path.parse(folder).root || folder === os.homedir() ? [] : [folder];
}

export function configFromFlags(flags: Record<string, unknown>): Config {
  const given = Object.fromEntries(options.map(([key, option]) => [key, flags[new Flag(option.flag).attributeName()]]));
  const config = parseConfig({ ...given, headless: flags.headed ? false : given.headless });
  return { ...config, roots: config.roots.length ? config.roots.map((root) => path.resolve(root)) : implicitRoots() };
}
