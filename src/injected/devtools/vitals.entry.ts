import { disconnectObservers, observeSince } from './observer-scope';
import {
  onCLS,
  onFCP,
  onINP,
  onLCP,
  onTTFB,
  type INPMetricWithAttribution,
  type LCPMetricWithAttribution,
} from 'web-vitals/attribution';
import type { ElementReference, Vitals } from '../../protocol/devtools';
import { LayoutShifts } from './layout-shifts';
import { referenceTo } from './reference';

const MAX_LONG_TASKS = 20_000;
const MIN_INTERACTION_MS = 16;
// web-vitals processes interactions in an idle callback with this timeout.
const IDLE_TIMEOUT_MS = 1000;

class VitalsRecorder {
  readonly listening = new AbortController();
  private readonly metrics: Partial<Pick<Vitals<Element>, 'ttfb' | 'fcp' | 'lcp' | 'cls' | 'inp'>> = {};
  private readonly shifts: LayoutShifts;
  private readonly longTasks: Vitals<Element>['longTasks'] = [];
  /** web-vitals names a target by a string, here its index. An entry loses its element once that leaves the page. */
  private readonly targets: (ElementReference<Element> | undefined)[] = [];
  /** The slowest interaction as we time it. Chrome reports no more of them once a page has paused during one. */
  private fallbackInp: Vitals<Element>['inp'];

  constructor(private readonly since: number) {
    const { metrics, longTasks } = this;
    const { signal } = this.listening;
    observeSince(since);
    this.shifts = new LayoutShifts(signal);
    const options = { reportAllChanges: true };
    const generateTarget = (node: Node | null) => String(this.targets.push(referenceTo(node)) - 1);
    if (!since) {
      onTTFB(({ value }) => (metrics.ttfb = value));
      onFCP(({ value }) => (metrics.fcp = value));
      onLCP((metric) => (metrics.lcp = this.describeLcp(metric)), { ...options, generateTarget });
    }
    onCLS(({ value }) => (metrics.cls = value), options);
    onINP((metric) => (metrics.inp = this.describeInp(metric)), {
      ...options,
      generateTarget,
      durationThreshold: MIN_INTERACTION_MS,
      includeProcessedEventEntries: true,
    });
    new PerformanceObserver((list) => {
      for (const { startTime: start, duration } of list.getEntries())
        if (start >= since && longTasks.length < MAX_LONG_TASKS) longTasks.push({ start, duration });
    }).observe({ type: 'longtask', buffered: true });
    for (const type of ['click', 'keydown'])
      addEventListener(type, (event) => event.isTrusted && this.timeInteraction(event), { capture: true, signal });
  }

  report(): Vitals<Element> {
    const { metrics, since } = this;
    const resources = (since ? [] : performance.getEntriesByType('resource')) as (PerformanceResourceTiming & {
      renderBlockingStatus?: string;
    })[];
    return {
      ...metrics,
      now: performance.now(),
      // web-vitals withholds TTFB until the load event, and CLS unless the page was visible at a contentful paint.
      ttfb: metrics.ttfb ?? (since ? undefined : performance.getEntriesByType('navigation')[0]?.responseStart),
      cls: metrics.cls ?? this.shifts.total,
      shifts: this.shifts.largest(),
      inp: metrics.inp ?? this.fallbackInp,
      longTasks: this.longTasks,
      blocking: resources
        .filter((one) => one.renderBlockingStatus === 'blocking')
        .map(({ name, duration }) => ({ url: name, duration })),
    };
  }

  private describeLcp({ value, attribution }: LCPMetricWithAttribution): Vitals<Element>['lcp'] {
    const { target, url, lcpResourceEntry: image } = attribution;
    const element = this.targets[Number(target)];
    return { time: value, element, url: url?.slice(0, 300), requested: image?.startTime, loaded: image?.responseEnd };
  }

  private describeInp({ value, entries: [first], attribution }: INPMetricWithAttribution): Vitals<Element>['inp'] {
    const work = (event: PerformanceEventTiming) => event.processingEnd - event.processingStart;
    const [busiest = first] = attribution.processedEventEntries
      .filter(({ interactionId }) => interactionId === first?.interactionId)
      .sort((a, b) => work(b) - work(a));
    return (
      busiest && {
        type: busiest.name,
        start: busiest.startTime,
        duration: value,
        delay: attribution.inputDelay,
        processing: attribution.processingDuration,
        element: this.targets[Number(attribution.interactionTarget)] ?? referenceTo(busiest.target),
      }
    );
  }

  private timeInteraction({ type, timeStamp: start, target }: Event): void {
    const began = performance.now();
    requestAnimationFrame(() => {
      const now = performance.now();
      if (now - start < (this.fallbackInp?.duration ?? MIN_INTERACTION_MS)) return;
      const element = referenceTo(target as Node);
      this.fallbackInp = { type, start, duration: now - start, delay: began - start, processing: now - began, element };
    });
  }
}

// Each call evaluates this script anew, so the recorder lives on the isolated world's global.
const world = globalThis as { vitalsRecorder?: VitalsRecorder };

/** Starts recording in a loaded page, and returns the time. */
export function start(): number {
  stop();
  const since = performance.now();
  world.vitalsRecorder = new VitalsRecorder(since);
  return since;
}

/** Starts recording as a document is created. */
export function startAtLoad(): void {
  if (window === top) world.vitalsRecorder ??= new VitalsRecorder(0);
  else disconnectObservers();
}

export function stop(): void {
  disconnectObservers();
  world.vitalsRecorder?.listening.abort();
  delete world.vitalsRecorder;
}

/** Ends the recording that began at `since`. The load's metrics are included only when that is 0. */
export async function read(since: number): Promise<Vitals<Element>> {
  const recorder = (world.vitalsRecorder ??= new VitalsRecorder(since));
  // An interaction is reported only after the paint that follows it.
  for (let frames = 0; frames < 3; frames++)
    await new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 200)));
  await new Promise((resolve) => requestIdleCallback(resolve, { timeout: IDLE_TIMEOUT_MS }));
  stop();
  return recorder.report();
}
