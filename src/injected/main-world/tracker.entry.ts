import type { WorkTracker } from '../../protocol/content-script';
import { runsScripts } from '../content-script/scripting';
import { status } from '../content-script/status';
import { allRoots } from '../content-script/tree';

const MAX_TIMER_MS = 500;
const MAX_REPORTED_TIMER_MS = 5000;
const MAX_ANIMATION_MS = 1000;
// A callback that is rescheduled this often, or for this long, is a loop and not an effect of the action.
const MAX_REPEATS = { timer: 4, frame: 2, ms: 600 };
const MAX_MUTATION_ROUNDS = 4;
const BACKGROUND_TASK_TIMEOUT_MS = 50;
// Transitions of these change how things look, never what is there.
const COSMETIC = /color|background|border|shadow|outline|filter|fill|stroke|text-decoration/;

type Schedule = (callback: unknown, ...rest: unknown[]) => number;
type Scheduler = { postTask(task: () => void, options: { priority: string }): Promise<void> };

const host = window as unknown as Record<string, Schedule> & { scheduler?: Scheduler; navigation?: EventTarget };
/** Callbacks that have proved to be the page's own loops. */
const loops = new Set<string>();

class Watch {
  download = false;
  /** Timers that the input set, and that are too long to wait for. */
  readonly laterTimers = new Map<number, { ms: number; due: number }>();
  private mutated = false;
  private wake = () => {};
  private readonly pending = new Set<string>();
  private readonly repeats = new Map<string, number>();
  private roots = allRoots();
  private readonly earlierAnimations = new Set(this.animations());
  private readonly observer = new MutationObserver(() => (this.mutated = true));
  private readonly undo: (() => void)[] = [];
  private readonly setTimeout = window.setTimeout.bind(window);
  private active = true;

  constructor() {
    this.observeRoots();
    this.track('timer', 'setTimeout', 'clearTimeout');
    this.track('timer', 'setInterval', 'clearInterval');
    this.track('frame', 'requestAnimationFrame', 'cancelAnimationFrame');
    const noteDownload = (event: Event) =>
      (this.download ||= typeof (event as { downloadRequest?: string }).downloadRequest === 'string');
    host.navigation?.addEventListener?.('navigate', noteDownload);
    this.undo.push(() => host.navigation?.removeEventListener?.('navigate', noteDownload));
  }

  async idle(ms: number): Promise<void> {
    const end = performance.now() + ms;
    for (let mutatingRounds = 0; this.active && performance.now() < end;) {
      this.mutated = false;
      // Frameworks render and run effects in ordinary tasks, which all come before these.
      await this.backgroundTask();
      await this.backgroundTask();
      if (this.mutated && this.roots.length > 1) {
        this.roots = allRoots();
        this.observeRoots();
      }
      const animations = this.newAnimations();
      if (this.pending.size || animations.length) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
          this.setTimeout(resolve, end - performance.now());
          for (const animation of animations)
            animation.finished.then(
              () => resolve(),
              () => resolve(),
            );
        });
      } else if (!this.mutated || ++mutatingRounds > MAX_MUTATION_ROUNDS) return;
    }
  }

  end(): void {
    this.active = false;
    this.observer.disconnect();
    for (const step of this.undo.splice(0)) step();
    this.wake();
  }

  /** The page's callback is never wrapped, so it stays out of stacks: a second callback scheduled right after it tells when it has run. */
  private track(kind: 'timer' | 'frame', scheduleName: string, cancelName: string): void {
    const finish = (key: string) => this.pending.delete(key) && this.pending.size === 0 && this.wake();
    this.wrap(scheduleName, (schedule, id, [callback, delay]) => {
      const ms = kind === 'timer' ? Number(delay) || 0 : 0;
      const fromInput = window.event instanceof UIEvent;
      if (fromInput && ms > MAX_TIMER_MS && ms <= MAX_REPORTED_TIMER_MS)
        this.laterTimers.set(id, { ms, due: performance.now() + ms });
      // An interval is awaited for its first tick, and only if the input itself set it.
      if (ms > MAX_TIMER_MS || typeof callback !== 'function' || (scheduleName === 'setInterval' && !fromInput)) return;
      const source = Function.prototype.toString.call(callback);
      const signature = `${kind} ${ms} ${source.slice(0, 300)}`;
      const runs = this.repeats.get(signature) ?? 0;
      if (!fromInput && (loops.has(signature) || runs >= MAX_REPEATS[kind] || runs * ms >= MAX_REPEATS.ms)) {
        // Promise resolvers and bound functions all have the same source text, so it cannot identify them for long.
        if (kind === 'timer' && !source.includes('[native code]')) loops.add(signature);
        return;
      }
      const key = kind + id;
      this.pending.add(key);
      const ran = () => {
        if (this.pending.has(key)) this.repeats.set(signature, runs + 1);
        finish(key);
      };
      if (kind === 'timer') this.setTimeout(ran, ms);
      else schedule.call(window, ran);
    });
    this.wrap(cancelName, (_cancel, _result, [id]) => {
      if (kind === 'timer') this.laterTimers.delete(Number(id));
      finish(kind + String(id));
    });
  }

  private wrap(name: string, after: (original: Schedule, result: number, args: unknown[]) => void): void {
    const original = host[name];
    if (!original) return;
    const wrapper = new Proxy(original, {
      apply: (target, self, args: unknown[]) => {
        const result = Reflect.apply(target, self, args) as number;
        if (this.active) after(original, result, args);
        return result;
      },
    });
    Reflect.set(host, name, wrapper);
    this.undo.push(() => host[name] === wrapper && Reflect.set(host, name, original));
  }

  private backgroundTask(): Promise<void> {
    return new Promise((resolve) => {
      void host.scheduler?.postTask?.(resolve, { priority: 'background' });
      this.setTimeout(resolve, host.scheduler?.postTask ? BACKGROUND_TASK_TIMEOUT_MS : 0);
    });
  }

  private observeRoots(): void {
    for (const root of this.roots)
      this.observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }

  private animations(): Animation[] {
    return this.roots.flatMap((root) => root.getAnimations());
  }

  private newAnimations(): Animation[] {
    return this.animations().filter((animation) => {
      if (this.earlierAnimations.has(animation) || animation.playState !== 'running') return false;
      if (animation instanceof CSSTransition && COSMETIC.test(animation.transitionProperty)) return false;
      return Number(animation.effect?.getComputedTiming().endTime) <= MAX_ANIMATION_MS;
    });
  }
}

let watch: Watch | undefined;

export const end: WorkTracker['end'] = () => {
  watch?.end();
  watch = undefined;
};

export const begin: WorkTracker['begin'] = () => {
  end();
  if (runsScripts) watch = new Watch();
};

export const idle: WorkTracker['idle'] = async (ms, withStatus) => {
  if (!runsScripts) return { download: false };
  const current = (watch ??= new Watch());
  await current.idle(ms);
  return {
    download: current.download,
    laterTimerMs: [...current.laterTimers.values()].find(({ due }) => due > performance.now())?.ms,
    status: withStatus ? status() : undefined,
  };
};
