import type * as z from 'zod';
import type { ActionServices } from '../actions/context';
import type { Logger } from '../base/log';
import type { Secrets } from '../base/secrets';
import type { BrowserManager } from '../browser/manager';
import type { AcquiredTab, Caller, TabOwnership } from '../browser/ownership';
import type { Monitors } from '../monitors/monitors';
import type { Logins } from '../network/logins';
import type { NetworkRules } from '../network/rules';
import type { Gallery } from '../page/gallery';
import type { MarkdownConverter } from '../page/markdown/converter';
import type { Operation } from '../page/operation';
import type { Image } from '../protocol/capture';
import type { ServerOutputs } from '../server/output/outputs';
import type { Servers } from '../server/servers';
import type { CallLog } from './call-log';
import type { PathGuard } from './paths';
import type { SitePolicy } from './sites';

export const TOOLSETS = ['core', 'devtools', 'recipes'] as const;
export type Toolset = (typeof TOOLSETS)[number];

export interface ToolSettings {
  toolsets: Toolset[];
  maxResolution: { width: number; height: number };
  allowSites: string[];
}

/** The engine, as tools see it. One for each runtime. */
export interface Services {
  browsers: BrowserManager;
  tabs: TabOwnership;
  monitors: Monitors;
  servers: Servers;
  outputs: ServerOutputs;
  logins: Logins;
  network: NetworkRules;
  gallery: Gallery;
  markdown: MarkdownConverter;
  secrets: Secrets;
  calls: CallLog;
  log: Logger;
  /** The state folder. */
  home: string;
  outputFolder: string;
  roots(): string[];
  watchState: ActionServices['watchState'];
  settings(): ToolSettings;
}

/** How much text a result may hold. */
export interface Budget {
  chars: number;
  tokens: number;
  /** Where the caller wants to start, when it is paging. */
  offset?: number;
}

export interface ToolContext {
  services: Services;
  caller: Caller;
  /** Aborts when the call times out or is cancelled. */
  signal: AbortSignal;
  sites: SitePolicy;
  paths: PathGuard;
  /** The dispatcher cuts any result to this. A tool that can shorten more wisely does so first. */
  budget: Budget;
  json: boolean;
  attachImage(image: Image): void;
  /** Says that an argument is a secret, such as text for a password field, so that no record or later result shows it. */
  noteSecret(value: string): void;
  /** Runs another tool for the same caller, under the same policy. It throws that tool's error. */
  callTool(name: string, args: unknown): Promise<{ data: object; text: string }>;
  /** Throws what `callTool` would for a bad name or bad arguments, without running anything. */
  checkCall(name: string, args: unknown): { takesTab: boolean };
}

export interface PageContext extends ToolContext {
  op: Operation;
  /** How a `navigate` call without a `tab_id` got its tab. */
  acquired?: AcquiredTab;
}

/**
 * How a tool uses its tab.
 * - `read`: runs at once; refused while a dialog is open.
 * - `act`: waits its turn; also refused while the page is paused or the user has taken over.
 * - `navigate`: as `act`, but opens a tab if there is none, and works in a crashed one.
 * - `immediate`: runs at once, whatever the state of the page.
 */
export type TabUse = 'read' | 'act' | 'navigate' | 'immediate';

interface Definition<Schema extends z.ZodObject, Data extends object, Context> {
  name: string;
  title: string;
  toolset: Toolset;
  /** For the model. Every word is paid for in every request. */
  description: string;
  /** The tool's own arguments. `tab_id`, `timeout`, `offset` and `max_chars` are added where they apply. */
  schema: Schema;
  /** It changes nothing, whatever its arguments. A function says so of one call, for a tool that destroys nothing. */
  readOnly?: boolean | ((args: z.output<Schema>) => boolean);
  /** It needs no live tab, but its result is about one, and so names a broken build there. */
  describesTab?: boolean;
  /** It takes `offset` and `max_chars`. */
  paged?: boolean;
  /** Top-level fields of the result that are never masked. */
  unmasked?: readonly string[];
  /** It runs the caller's own code, so a script that blocks the page is stopped at the timeout, however short. */
  runsCallerScript?: boolean;
  /** It dismisses an open alert, confirm or prompt, which refuses other calls. */
  leavesDialogs?: boolean;
  /** For a tool that opens a tab: the URL at which one of the user's tabs may be adopted instead. */
  adoptableUrl?(args: z.output<Schema>, policy: Pick<ToolContext, 'sites'>): string | undefined;
  /** Refuses arguments that the schema alone cannot, before a browser starts or a batch's first step runs. */
  check?(args: z.output<Schema>, policy: Pick<ToolContext, 'sites' | 'paths'>): void;
  /** A line for the chat, such as `Clicking #save`. */
  announce(args: z.output<Schema>): string;
  /** The deadline in milliseconds when the call gives no `timeout`. */
  defaultTimeout?(args: z.output<Schema>): number;
  /** What the user would have to approve, so that an editor can ask first. The dispatcher checks the tab's own site; `run` checks the rest. */
  needs?(args: z.output<Schema>, services: Services): Needs;
  run(args: z.output<Schema>, context: Context): Promise<Data> | Data;
  /** The result as compact text. `data` is already masked. */
  render(data: Data, context: Pick<ToolContext, 'budget'>): string;
}

/** `stops-recording`: the user's panels would miss what happens next. */
export type SideEffect = 'stops-recording';

export interface Needs {
  /** Other addresses that the call will act in. */
  actsIn?: string[];
  /** Whether it acts in its tab. By default, every page tool that is not read-only does. */
  actsInTab?: boolean;
  writes?: string[];
  /** What else the user is asked about, each time. */
  sideEffects?: SideEffect[];
  /** Addresses that it opens before its `calls`, which may then act in them. */
  opens?: string[];
  /** Calls that it will make. */
  calls?: { tool: string; arguments?: unknown }[];
}

interface TabRule<Schema extends z.ZodObject> {
  tab(args: z.output<Schema>): TabUse;
}

export type Tool =
  | (Definition<z.ZodObject, object, ToolContext> & { tab?: undefined })
  | (Definition<z.ZodObject, object, PageContext> & TabRule<z.ZodObject>);

export function isReadOnly({ readOnly = false }: Tool, args: Record<string, unknown>): boolean {
  return typeof readOnly === 'function' ? readOnly(args) : readOnly;
}

/** Whether a call needs approval for its tab's site. A page tool does, unless it is read-only or says otherwise. */
export function actsInTab(tool: Tool, args: Record<string, unknown>, services: Services): boolean {
  return tool.needs?.(args, services).actsInTab ?? (tool.tab !== undefined && !isReadOnly(tool, args));
}

/** A tool that keeps the types of its name, arguments and result, for code that calls it or reads its calls. */
export type TypedTool<Name extends string, Schema extends z.ZodObject, Data> = Tool & {
  name: Name;
  /** Only for the compiler: never set. */
  types?: { args: z.output<Schema>; data: Data };
};

/** A tool that needs no live tab. */
export function defineTool<Name extends string, Schema extends z.ZodObject, Data extends object>(
  definition: Definition<Schema, Data, ToolContext> & { name: Name },
): TypedTool<Name, Schema, Data> {
  return definition as unknown as TypedTool<Name, Schema, Data>;
}

/** A tool that works in a tab, which the dispatcher finds, checks and queues for. */
export function definePageTool<Name extends string, Schema extends z.ZodObject, Data extends object>(
  definition: Definition<Schema, Data, PageContext> & { name: Name; tab: TabUse | TabRule<Schema>['tab'] },
): TypedTool<Name, Schema, Data> {
  const { tab } = definition;
  return { ...definition, tab: typeof tab === 'string' ? () => tab : tab } as unknown as TypedTool<Name, Schema, Data>;
}
