import type { Connection } from '../cdp/connection';

export const DRIVERS = ['launch', 'attach'] as const;
export type Driver = (typeof DRIVERS)[number];

export interface BrowserOptions {
  /** Without one: attach when there is an endpoint, else launch. */
  driver?: Driver;
  endpoint?: string;
  executablePath?: string;
  args: string[];
  /** Without a value: headless only where there is no display. */
  headless?: boolean;
  isolated: boolean;
}

export function driverOf({ driver, endpoint }: BrowserOptions): Driver {
  return driver ?? (endpoint ? 'attach' : 'launch');
}

/** A way to a running browser. */
export interface BrowserLink {
  driver: Driver;
  connection: Connection;
  /** We started it, so its tabs and settings are ours to change. */
  owned: boolean;
  headless: boolean;
  /** The debugging socket, for other clients such as the editor's debugger. */
  socketUrl?: string;
  /** Ends the browser if it is ours. The connection is closed afterwards either way. */
  stop(): Promise<void>;
}
