import type { ToolError } from '../base/errors';
import type { Logger } from '../base/log';
import type { Connection } from '../cdp/connection';

export const DRIVERS = ['launch', 'attach', 'extension'] as const;
export type Driver = (typeof DRIVERS)[number];

export interface BrowserOptions {
  /** Without one: attach when there is an endpoint, else launch. */
  driver?: Driver;
  endpoint?: string;
  /** Each as `Name: value`. */
  endpointHeaders: string[];
  relayPort?: number;
  noAuth: boolean;
  executablePath?: string;
  args: string[];
  /** Without a value: headless only where there is no display. */
  headless?: boolean;
  isolated: boolean;
  restartBrowser: boolean;
  /** Seconds. */
  idleTimeout: number;
  ignoreHttpsErrors: boolean;
  proxy?: string;
  /** URLs with a user and password. */
  httpAuth: string[];
  allowCdp: string[];
}

export function driverOf({ driver, endpoint }: BrowserOptions): Driver {
  return driver ?? (endpoint ? 'attach' : 'launch');
}

/** One connection attempt. */
export interface Attempt {
  options: BrowserOptions;
  home: string;
  workspace: string | undefined;
  log: Logger;
  /** Aborts when nobody wants the browser any more. */
  signal: AbortSignal;
  /** Sets the error that a call gets if it times out during this attempt. */
  waitFor(cause: ToolError): void;
  /** A launched browser's process has been started. */
  onSpawn?(): void;
}

/** A connection to a running browser, and how it was made. */
export interface BrowserLink {
  driver: Driver;
  connection: Connection;
  /** We started it, so its tabs and settings are ours to change. */
  owned: boolean;
  headless: boolean;
  /** How it was reached, for a health report. */
  description: string;
  /** A warning about this browser, shown to the first caller. */
  notice?: string;
  /** The WebSocket URL for the editor's debugger. Unset for the companion, `chrome://inspect` consent and hosted browsers. */
  socketUrl?: string;
  /** Where downloads go, for a browser that cannot write in the output folder. */
  downloadFolder?: string;
  /** How we started it, and the last lines of its standard error. */
  launched?: { sandbox: boolean; profile: string; chosenProfile?: boolean; printed(): string[] };
  /** Ends the browser if it is ours. The connection is closed afterwards either way. */
  stop(): Promise<void>;
}
