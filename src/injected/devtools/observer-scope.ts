// web-vitals always measures from the page load and cannot be stopped, while a recording may start later and must end.
// So it gets a PerformanceObserver that can do both. This replaces the global of our isolated world only, and must be
// imported before web-vitals, which starts observing as it loads.

interface ObserverScope {
  /** Layout shifts and interactions before this time are dropped. */
  since: number;
  observers: Set<PerformanceObserver>;
}

const INTERACTIVE_TYPES = ['layout-shift', 'event', 'first-input'];

function install(): ObserverScope {
  const scope: ObserverScope = { since: 0, observers: new Set() };
  const isInScope = ({ entryType, startTime }: PerformanceEntry) =>
    startTime >= scope.since || !INTERACTIVE_TYPES.includes(entryType);
  globalThis.PerformanceObserver = class extends PerformanceObserver {
    constructor(callback: PerformanceObserverCallback) {
      super((list, observer) => callback({ ...list, getEntries: () => list.getEntries().filter(isInScope) }, observer));
      scope.observers.add(this);
    }
  };
  return scope;
}

const scope = ((globalThis as { observerScope?: ObserverScope }).observerScope ??= install());

export function observeSince(since: number): void {
  scope.since = since;
  // INP skips one outlier for every 50 interactions, so those before the recording must not count.
  const total = () => Reflect.get(Performance.prototype, 'interactionCount', performance) as number | undefined;
  const earlier = total();
  if (earlier === undefined) return;
  const get = () => (total() ?? 0) - (since ? earlier : 0);
  Object.defineProperty(performance, 'interactionCount', { configurable: true, get });
}

export function disconnectObservers(): void {
  for (const observer of scope.observers) observer.disconnect();
  scope.observers.clear();
}
