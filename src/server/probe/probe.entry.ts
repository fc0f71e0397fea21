import { PROBE_GLOBAL } from './events';
import { Probe } from './probe';

/** This thread's probe, which is made on first use. */
export function probe(): Probe {
  if (!(PROBE_GLOBAL in globalThis))
    Object.defineProperty(globalThis, PROBE_GLOBAL, { value: new Probe(), configurable: true });
  return (globalThis as unknown as Record<typeof PROBE_GLOBAL, Probe>)[PROBE_GLOBAL];
}
