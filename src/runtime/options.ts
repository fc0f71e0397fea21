import * as z from 'zod';
import { invalidArgs } from '../base/errors';
import { LOG_LEVELS } from '../base/log';
import { DRIVERS } from '../browser/link';
import { TOOLSETS } from '../tools/definition';

export interface Option<Schema extends z.ZodType = z.ZodType> {
  schema: Schema;
  description: string;
  /** As the command line's help shows it. */
  flag: string;
  /** Its name under `webDebug.` in the editor, if it has one. */
  setting?: string;
  /** It chooses a program or loosens a guard, so a cloned repository must not be able to set it. */
  machine?: boolean;
  /** Its value may hold a password, so no error repeats it. */
  secret?: boolean;
}

const list = () => z.array(z.string()).default([]);
const off = () => z.boolean().default(false);
const listOf = (pattern: RegExp, expected: string) =>
  z.array(z.string().regex(pattern, `expected ${expected}`)).default([]);
const parses = (text: string) => URL.canParse(text.includes('://') ? text : `http://${text}`);
const hasLogin = (text: string) => /^https?:\/\/[^/]+@/i.test(text) && parses(text);

/** Every option, once. Flags, editor settings and their reference are all made from this table. */
export const OPTIONS = {
  driver: {
    schema: z.enum(DRIVERS).optional(),
    flag: '--driver <driver>',
    setting: 'browser.driver',
    machine: true,
    description:
      'How to reach a browser: launch one, attach to a running one, or through the companion extension. By default: attach if an endpoint is set, else launch.',
  },
  endpoint: {
    schema: z.string().optional(),
    flag: '--endpoint <port|url|auto>',
    setting: 'browser.endpoint',
    machine: true,
    description:
      'The debugging port or URL of the browser to attach to. auto finds one that allows it at chrome://inspect/#remote-debugging.',
  },
  endpointHeaders: {
    schema: listOf(/^[\w!#$%&'*+.^`|~-]+ *:[\t -~]*$/, 'Name: value'),
    flag: '--endpoint-header <header>',
    setting: 'browser.endpointHeaders',
    machine: true,
    secret: true,
    description: 'A header for the endpoint, as "Name: value", such as the key of a hosted browser.',
  },
  restartBrowser: {
    schema: off(),
    flag: '--restart-browser',
    setting: 'browser.restart',
    machine: true,
    description: 'Let attach quit your browser and start it again with the debugging port.',
  },
  relayPort: {
    schema: z.coerce.number().int().min(1).max(65535).optional(),
    flag: '--relay-port <port>',
    setting: 'browser.relayPort',
    machine: true,
    description: 'The port that the companion extension calls. By default: the first free one from 19223 to 19230.',
  },
  executablePath: {
    schema: z.string().optional(),
    flag: '--executable-path <file>',
    setting: 'browser.executablePath',
    machine: true,
    description: 'The browser to launch. By default: CHROME_PATH, else the first of Chrome, Chromium, Edge and Brave.',
  },
  args: {
    schema: list(),
    flag: '--browser-arg <arg>',
    setting: 'browser.args',
    machine: true,
    description: 'Extra arguments for a launched browser.',
  },
  headless: {
    schema: z.boolean().optional(),
    flag: '--headless',
    setting: 'browser.headless',
    description: 'Launch without a window. By default, only where there is no display.',
  },
  isolated: {
    schema: off(),
    flag: '--isolated',
    setting: 'browser.isolated',
    description: "Launch with a throwaway profile, not the workspace's lasting one.",
  },
  idleTimeout: {
    schema: z.coerce.number().min(0).max(604_800).default(1800),
    flag: '--idle-timeout <seconds>',
    setting: 'browser.idleTimeout',
    description: 'Close a launched browser that nobody has used for this many seconds. 0 keeps it open.',
  },
  ignoreHttpsErrors: {
    schema: off(),
    flag: '--ignore-https-errors',
    setting: 'browser.ignoreHttpsErrors',
    machine: true,
    description: 'Accept self-signed and other untrusted certificates in the tabs under control.',
  },
  proxy: {
    schema: z.string().refine(parses, 'expected a URL such as http://user:password@proxy:3128').optional(),
    flag: '--proxy <url>',
    setting: 'browser.proxy',
    machine: true,
    secret: true,
    description: "The proxy of a launched browser. A user:password@ in it answers a proxy's challenge with any driver.",
  },
  httpAuth: {
    schema: z.array(z.string().refine(hasLogin, 'expected https://user:password@host')).default([]),
    flag: '--http-auth <url>',
    setting: 'browser.httpAuth',
    machine: true,
    secret: true,
    description: 'A login for a site that asks for HTTP authentication, as https://user:password@host.',
  },
  roots: {
    schema: list(),
    flag: '--root <dir>',
    description: "A folder that tools may read and write. By default: the client's roots, else the working folder.",
  },
  toolsets: {
    schema: z.array(z.enum(TOOLSETS)).default(['core', 'devtools']),
    flag: '--toolsets <a,b>',
    setting: 'toolsets',
    description: 'The toolsets that agents get.',
  },
  json: { schema: off(), flag: '--json', description: 'Return results as JSON.' },
  debugMode: {
    schema: off(),
    flag: '--debug-mode',
    setting: 'debugMode',
    description: "Turn the browser's cache off, with every default monitor on.",
  },
  skipAsyncStacks: {
    schema: off(),
    flag: '--skip-async-stacks',
    setting: 'skipAsyncStacks',
    description:
      'Do not record async stack traces on development servers. Promises run faster, but requests and warnings that pass through a library may lose your line.',
  },
  maxResolution: {
    schema: z
      .string()
      .regex(/^[1-9]\d{1,3}x[1-9]\d{1,3}$/i, 'expected a size such as 1440x960')
      .default('1440x960')
      .transform((text) => {
        const [width = 0, height = 0] = text.split(/x/i).map(Number);
        return { width, height };
      }),
    flag: '--max-resolution <WxH>',
    setting: 'maxResolution',
    description: 'The largest viewport that a screenshot may ask for.',
  },
  allowSites: {
    schema: list(),
    flag: '--allow-site <origin>',
    setting: 'allowSites',
    machine: true,
    description: 'Confine every agent to local pages and these origins. Without any, all sites may be opened.',
  },
  allowCdp: {
    schema: listOf(/^[A-Z]\w*\.(\w+|\*)$/, 'Domain.method or Domain.*'),
    flag: '--allow-cdp <method>',
    setting: 'allowCdp',
    machine: true,
    description: 'More protocol methods for the cdp tool, as Domain.method or Domain.*.',
  },
  attachServers: {
    schema: off(),
    flag: '--attach-servers',
    setting: 'server.attach',
    machine: true,
    description: "Attach to the workspace's Node servers without being asked, and without asking.",
  },
  allowServerCode: {
    schema: off(),
    flag: '--allow-server-code',
    setting: 'server.allowCode',
    machine: true,
    description:
      'Let debug expressions in a server have side effects, and return unmasked values. An agent can then run any code as you.',
  },
  allowOrigins: {
    schema: listOf(/^[a-z][\w+.-]*:\/\/[^/*\s]+\/?$/i, 'an origin such as http://localhost:3000'),
    flag: '--allow-origin <origin>',
    description: 'A web origin whose pages may call the HTTP server.',
  },
  noAuth: {
    schema: off(),
    flag: '--no-auth',
    description:
      'Ask for no token on the HTTP server and the relay. Any program on this machine can then use the browser.',
  },
  showSecrets: {
    schema: off(),
    flag: '--show-secrets',
    setting: 'showSecrets',
    machine: true,
    description: 'Stop masking passwords, tokens and cookies in results and exports.',
  },
  logLevel: {
    schema: z.enum(LOG_LEVELS).default('warn'),
    flag: '--log-level <level>',
    description: 'How much to log to standard error.',
  },
} satisfies Record<string, Option>;

export type Config = { [Key in keyof typeof OPTIONS]: z.output<(typeof OPTIONS)[Key]['schema']> };
export type ConfigInput = { [Key in keyof typeof OPTIONS]?: unknown };

/** Checks option values and fills in defaults. An empty value means unset. `nameOf` names an option as its user knows it. */
export function parseConfig(input: ConfigInput, nameOf = (option: Option) => option.flag.split(' ')[0]): Config {
  const entries = Object.entries<Option>(OPTIONS).map(([key, option]) => {
    const given = input[key as keyof Config];
    const parsed = option.schema.safeParse(given === null || given === '' ? undefined : given);
    if (parsed.success) return [key, parsed.data];
    throw invalidArgs(
      `${nameOf(option)} cannot be ${option.secret ? 'as given' : JSON.stringify(given)}: ${parsed.error.issues[0]?.message}`,
      'Correct it and try again.',
    );
  });
  return Object.fromEntries(entries) as Config;
}
