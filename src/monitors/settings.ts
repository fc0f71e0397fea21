export const MONITORS = ['network', 'console', 'errors', 'performance', 'resources', 'elements'] as const;
export type MonitorName = (typeof MONITORS)[number];
export const DEFAULT_MONITORS: readonly MonitorName[] = ['network', 'console', 'errors'];

/** The monitors that run inside the page, and so only when asked for. */
export function isObserved(name: MonitorName): name is 'performance' | 'resources' | 'elements' {
  return !DEFAULT_MONITORS.includes(name);
}

export const REQUEST_TYPES = ['request', 'response', 'failed'] as const;
export type RequestType = (typeof REQUEST_TYPES)[number];

export type MonitorState = 'running' | 'paused' | 'stopped';

/** What is recorded in one caller's tabs. */
export class CaptureSettings {
  readonly states: Record<MonitorName, MonitorState> = {
    network: 'running',
    console: 'running',
    errors: 'running',
    performance: 'stopped',
    resources: 'stopped',
    elements: 'stopped',
  };
  /** Monitors that were stopped on purpose, which reading them does not start again. */
  readonly wasStopped = new Set<MonitorName>();
  types: readonly RequestType[] = REQUEST_TYPES;
  /** Without a list, every type. */
  resourceTypes: readonly string[] | undefined;
  captureBody = true;
  captureHeaders = true;
  /** What the elements monitor watches. */
  selector = 'body';

  reset(): void {
    Object.assign(this, new CaptureSettings(), { resourceTypes: undefined });
  }

  records(monitor: MonitorName): boolean {
    return this.states[monitor] === 'running';
  }
}
