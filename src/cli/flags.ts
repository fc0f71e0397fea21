import path from 'node:path';
import { Option as Flag, type Command } from 'commander';
import { invalidArgs } from '../base/errors';
import { implicitRoots } from '../base/roots';
import { OPTIONS, parseConfig, type Config, type Option } from '../runtime/options';
import { readIni } from './config-file';

/** What the command line and its INI file ask for. */
export interface Invocation {
  config: Config;
  /** No root was given, so the MCP client's roots are used. */
  followRoots: boolean;
  port: number | undefined;
  editor: boolean;
  foreground: boolean;
}

export const DEFAULT_PORT = 8082;
/** A fixed port keeps the page's origin, and with it the layout and filters that it has stored. */
export const UI_PORT = 8382;

const CLI_FLAGS = {
  headed: ['--headed', 'Launch with a window.'],
  editor: [
    '--editor',
    'For stdio and call: join the VS Code window that is open on this folder, and share its browser and panels.',
  ],
  port: [
    '--port <port>',
    `For serve, call and ui: the HTTP port. By default ${DEFAULT_PORT}, or ${UI_PORT} for ui; 0 takes a free one.`,
  ],
  foreground: ['--foreground', 'For serve: stay in this terminal.'],
} as const;
const PATH_KEYS = ['roots', 'executablePath'];
const BOOLEANS: Record<string, boolean> = {
  true: true,
  yes: true,
  on: true,
  1: true,
  false: false,
  no: false,
  off: false,
  0: false,
};

const isList = (option: Option) => Array.isArray(option.schema.safeParse(undefined).data);
const switches = [
  ...Object.entries<Option>(OPTIONS).map(([key, option]) => ({
    key,
    text: option.flag,
    about: option.description,
    list: isList(option),
  })),
  ...Object.entries(CLI_FLAGS).map(([key, [text, about]]) => ({ key, text, about, list: false })),
].map((entry) => ({ ...entry, flag: new Flag(entry.text, entry.about) }));

type Switch = (typeof switches)[number];
type Values = Record<string, unknown>;

function added({ text, list }: Switch, value: string, earlier: unknown): unknown {
  if (!list) return value;
  const items = text.includes(',') ? value.split(',').map((item) => item.trim()) : [value];
  return [...((earlier as string[] | undefined) ?? []), ...items];
}

export function addFlags(command: Command): Command {
  for (const entry of switches) {
    if (entry.list) entry.flag.argParser((value, earlier) => added(entry, value, earlier));
    command.addOption(entry.key === 'headed' ? entry.flag.conflicts('headless') : entry.flag);
  }
  return command.option('--config <file>', 'An INI file whose keys are these flags. A flag overrides its key.');
}

function fromFile(file: string, lines: Record<string, number>): Values {
  const values: Values = {};
  for (const { key, value, line } of readIni(file)) {
    const refuse = (problem: string, remedy: string) => invalidArgs(`${file}, line ${line}: ${problem}`, remedy);
    const entry = switches.find(({ flag }) => flag.name() === key);
    if (!entry)
      throw refuse(`there is no key "${key}"`, `Keys: ${switches.map(({ flag }) => flag.name()).join(', ')}.`);
    if (lines[entry.key] && !entry.list) throw refuse(`${key} is also set on line ${lines[entry.key]}`, 'Keep one.');
    lines[entry.key] = line;
    if (value === '') continue;
    if (!entry.flag.required) {
      values[entry.key] = BOOLEANS[value?.toLowerCase() ?? 'true'];
      if (typeof values[entry.key] !== 'boolean') throw refuse(`${key} cannot be "${value}"`, 'Give true or false.');
    } else if (value === undefined) throw refuse(`${key} has no value`, `Write ${key} = and its value.`);
    else {
      const resolved = PATH_KEYS.includes(entry.key) ? path.resolve(path.dirname(file), value) : value;
      const caseless = /^(driver|logLevel|toolsets)$/.test(entry.key);
      values[entry.key] = added(entry, caseless ? resolved.toLowerCase() : resolved, values[entry.key]);
    }
  }
  return values;
}

function fromFlags(flags: Values): Values {
  const given = switches.map(({ key, flag }) => {
    const value = flags[flag.attributeName()];
    // Commander turns --no-auth into auth = false, and its absence into true.
    return [key, flag.negate ? !value || undefined : value];
  });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined)) as Values;
}

const withHeadless = (values: Values): Values =>
  values.headed === undefined || (!values.headed && 'headless' in values)
    ? values
    : { ...values, headless: !values.headed };

export function invocationOf(flags: Values): Invocation {
  const file = flags.config as string | undefined;
  const lines: Record<string, number> = {};
  const typed = withHeadless(fromFlags(flags));
  const given = { ...(file !== undefined && withHeadless(fromFile(file, lines))), ...typed };
  const nameOf = (text: string) => {
    const { key, flag } = switches.find((entry) => entry.text === text) as Switch;
    return key in typed ? `--${flag.name()}` : `${file}, line ${lines[key]}: ${flag.name()}`;
  };
  const config = parseConfig(given, (option) => nameOf(option.flag));
  const port = given.port as string | undefined;
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) <= 65535))
    throw invalidArgs(`${nameOf(CLI_FLAGS.port[0])} cannot be "${port}"`, 'Give a number from 0 to 65535.');
  const followRoots = config.roots.length === 0;
  return {
    config: { ...config, roots: followRoots ? implicitRoots() : config.roots.map((root) => path.resolve(root)) },
    followRoots,
    port: port === undefined ? undefined : Number(port),
    editor: given.editor === true,
    foreground: given.foreground === true,
  };
}

/** The flags that were typed, as words that mean the same in any working folder. */
export function wordsOf(flags: Values): string[] {
  const typed = fromFlags(flags);
  const words = switches.flatMap(({ key, flag }) =>
    [typed[key] ?? []].flat().flatMap((value) => {
      if (typeof value !== 'string') return `--${flag.name()}`;
      const text = PATH_KEYS.includes(key) ? path.resolve(value) : value;
      return text.startsWith('-') ? `--${flag.name()}=${text}` : [`--${flag.name()}`, text];
    }),
  );
  return typeof flags.config === 'string' ? [...words, '--config', path.resolve(flags.config)] : words;
}
