import type { Wrappers } from './wrappers';

const MAX_TIMER_MS = 500;
const MAX_REPORTED_TIMER_MS = 5000;
// A callback that is rescheduled this often, or for this long, is a loop and not an effect of the action.
const MAX_REPEATS = { timer: 4, frame: 2, ms: 600 };

// This code runs inside the page's calls, where any built-in may have been replaced. So it keeps its own references,
// and uses objects without a prototype in place of Map and Set.
const { apply } = Reflect;
const { create } = Object;
const sourceOf = Function.prototype.toString;
const { slice, includes } = String.prototype;
const clock = Performance.prototype.now;
const table = <T>() => create(null) as Record<string, T | undefined>;

export const now = (): number => apply(clock, performance, []);

/** Callbacks that have proved to be the page's own loops. */
const loops = table<true>();

/** The timers and frame callbacks that one action starts. */
export class Timers {
  pendingCount = 0;
  /** The action started something that repeats, such as a countdown. */
  startedLoop = false;
  /** Timers that the input set, and that are too long to wait for. */
  private readonly later = table<{ ms: number; due: number }>();
  private readonly pending = table<true>();
  private readonly repeats = table<number>();
  private readonly setByInput = table<true>();

  constructor(
    private readonly wrappers: Wrappers,
    private readonly onIdle: () => void,
  ) {
    this.track('timer', 'setTimeout', 'clearTimeout');
    this.track('timer', 'setInterval', 'clearInterval');
    this.track('frame', 'requestAnimationFrame', 'cancelAnimationFrame');
  }

  laterTimerMs(): number | undefined {
    for (const id in this.later) if ((this.later[id]?.due ?? 0) > now()) return this.later[id]?.ms;
    return undefined;
  }

  private finish(key: string): void {
    if (!this.pending[key]) return;
    delete this.pending[key];
    if (--this.pendingCount === 0) this.onIdle();
  }

  /** The page's callback is never wrapped, so it stays out of stacks: a second callback scheduled right after it tells when it has run. */
  private track(kind: 'timer' | 'frame', scheduleName: string, cancelName: string): void {
    const nextFrame = window.requestAnimationFrame;
    this.wrappers.observe(window, scheduleName, (id, args) => {
      const callback = args[0];
      const key = `${kind}${id as number}`;
      const ms = kind === 'timer' ? Number(args[1]) || 0 : 0;
      const fromInput = window.event instanceof UIEvent;
      if (fromInput && ms > MAX_TIMER_MS && ms <= MAX_REPORTED_TIMER_MS) this.later[key] = { ms, due: now() + ms };
      if (typeof callback !== 'function') return;
      const source = apply(sourceOf, callback, []);
      const signature = `${kind} ${ms} ${apply(slice, source, [0, 300])}`;
      if (fromInput) this.setByInput[signature] = true;
      if (scheduleName === 'setInterval' || (!fromInput && this.setByInput[signature])) this.startedLoop = true;
      // An interval is awaited for its first tick, and only if the input itself set it.
      if (ms > MAX_TIMER_MS || (scheduleName === 'setInterval' && !fromInput)) return;
      const runs = this.repeats[signature] ?? 0;
      if (!fromInput && (loops[signature] || runs >= MAX_REPEATS[kind] || runs * ms >= MAX_REPEATS.ms)) {
        // Promise resolvers and bound functions all have the same source text, so it cannot identify them for long.
        if (kind === 'timer' && !apply(includes, source, ['[native code]'])) loops[signature] = true;
        return;
      }
      if (this.pending[key]) return;
      const ran = () => {
        if (this.pending[key]) this.repeats[signature] = runs + 1;
        this.finish(key);
      };
      if (kind === 'timer') setTimeout(ran, ms);
      else apply(nextFrame, window, [ran]);
      this.pending[key] = true;
      this.pendingCount++;
    });
    this.wrappers.observe(window, cancelName, (_result, args) => {
      const key = `${kind}${args[0] as number}`;
      delete this.later[key];
      this.finish(key);
    });
  }
}
