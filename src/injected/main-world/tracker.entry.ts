import type { WorkTracker } from '../../protocol/content-script';
import { runsScripts } from '../content-script/scripting';
import { status } from '../content-script/status';
import { allRoots } from '../content-script/tree';
import { BrowserCalls } from './browser-calls';
import { stopCatching } from './file-picker';
import { pendingHydration } from './hydration';
import { Timers, now } from './timers';
import { withBuiltIns } from './with-built-ins';
import { Wrappers } from './wrappers';

export { answerPicker, catchDrop, hasCaughtDrop } from './file-picker';

const MAX_ANIMATION_MS = 1000;
const MAX_MUTATION_ROUNDS = 4;
const BACKGROUND_TASK_TIMEOUT_MS = 50;
// Transitions of these change how things look, never what is there.
const COSMETIC = /color|background|border|shadow|outline|filter|fill|stroke|text-decoration/;

type Scheduler = { postTask(task: () => void, options: { priority: string }): Promise<void> };

const host = window as unknown as { scheduler?: Scheduler; navigation?: unknown };

class Watch {
  download = false;
  unhydrated: string | undefined;
  private readonly wrappers = new Wrappers();
  readonly timers = new Timers(this.wrappers, () => this.wake());
  readonly calls = new BrowserCalls(this.wrappers);
  private mutated = false;
  private wake = () => {};
  private roots = allRoots();
  private readonly earlierAnimations = new Set(this.animations());
  private readonly observer = new MutationObserver(() => {
    this.mutated = true;
    if (window.length !== this.frameCount) this.coverFrames();
  });
  private frameCount = window.length;
  private active = true;

  constructor() {
    this.observeRoots();
    this.listen(document, 'load', ({ target }) => (target as Element).localName === 'iframe' && this.coverFrames());
    for (const type of ['click', 'input']) {
      this.listen(window, type, ({ target }) => {
        this.unhydrated ??= withBuiltIns(() => pendingHydration(target instanceof Element ? target : undefined));
      });
    }
    this.listen(host.navigation, 'navigate', (event) => {
      this.download ||= typeof (event as { downloadRequest?: string }).downloadRequest === 'string';
    });
  }

  async idle(ms: number): Promise<void> {
    const end = now() + ms;
    for (let mutatingRounds = 0; this.active && now() < end;) {
      this.mutated = false;
      // Frameworks render and run effects in ordinary tasks, which all come before these.
      await this.backgroundTask();
      await this.backgroundTask();
      const work = withBuiltIns(() => this.nextEnd(end));
      if (work) await work;
      else if (!this.mutated || ++mutatingRounds > MAX_MUTATION_ROUNDS) return;
    }
  }

  end(): void {
    this.active = false;
    this.observer.disconnect();
    this.wrappers.end();
    this.wake();
  }

  /** Resolves when the timers or an animation end. Undefined if there are none. */
  private nextEnd(deadline: number): Promise<void> | undefined {
    if (this.mutated && this.roots.length > 1) {
      this.roots = allRoots();
      this.observeRoots();
    }
    const animations = this.newAnimations();
    if (!this.timers.pendingCount && !animations.length) return undefined;
    return new Promise<void>((resolve) => {
      const done = (this.wake = () => resolve());
      setTimeout(done, deadline - now());
      for (const animation of animations) animation.finished.then(done, done);
    });
  }

  private coverFrames(): void {
    this.frameCount = window.length;
    withBuiltIns(() => this.calls.coverPrint());
  }

  private listen(target: unknown, type: string, listener: (event: Event) => unknown): void {
    // A page may have a variable of its own under a global's name.
    if (!(target instanceof EventTarget)) return;
    target.addEventListener(type, listener, true);
    this.wrappers.onEnd(() => target.removeEventListener(type, listener, true));
  }

  private backgroundTask(): Promise<void> {
    return new Promise((resolve) => {
      void host.scheduler?.postTask?.(resolve, { priority: 'background' });
      setTimeout(resolve, host.scheduler?.postTask ? BACKGROUND_TASK_TIMEOUT_MS : 0);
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
  stopCatching();
  watch?.end();
  watch = undefined;
};

export const begin: WorkTracker['begin'] = () => {
  end();
  if (runsScripts) watch = new Watch();
  return watch && pendingHydration();
};

export const idle: WorkTracker['idle'] = async (ms, withStatus) => {
  if (!runsScripts) return { download: false, calls: [] };
  const current = (watch ??= new Watch());
  await current.idle(ms);
  return withBuiltIns(() => ({
    download: current.download,
    calls: current.calls.names(),
    startedLoop: current.timers.startedLoop,
    unhydrated: current.unhydrated,
    laterTimerMs: current.timers.laterTimerMs(),
    status: withStatus ? status() : undefined,
  }));
};
