import type { Vitals } from '../../protocol/devtools';
import { lineage } from '../agent/tree';
import { mention } from './reply';

export { reply } from './reply';

interface Shift extends PerformanceEntry {
  value: number;
  hadRecentInput: boolean;
  sources: { node?: Node; previousRect: DOMRect; currentRect: DOMRect }[];
}
type Interaction = PerformanceEventTiming & { interactionId: number };
interface Watch {
  observer: PerformanceObserver;
  entries: PerformanceEntry[];
  /** An entry forgets its element once that has left the page. */
  targets: WeakMap<PerformanceEntry, Node | null>;
}

const TYPES = ['paint', 'largest-contentful-paint', 'layout-shift', 'event', 'first-input', 'longtask'];
const MOST_ENTRIES = 20_000;
const MOST_SHIFTS = 3;
// How the definitions of CLS and INP group shifts and pass over outliers.
const SESSION = { gap: 1000, longest: 5000 };
const INTERACTIONS_PER_OUTLIER = 50;

const world = globalThis as { vitalsWatch?: Watch };

/** Starts listening. The browser also hands over what it has kept since the page began to load. */
export function watch(): Watch {
  if (world.vitalsWatch) return world.vitalsWatch;
  const entries: PerformanceEntry[] = [];
  const targets: Watch['targets'] = new WeakMap();
  const observer = new PerformanceObserver((list) => {
    for (const entry of entries.length < MOST_ENTRIES ? list.getEntries() : []) {
      entries.push(entry);
      targets.set(entry, (entry as Interaction).target);
    }
  });
  for (const type of TYPES)
    observer.observe({ type, buffered: true, durationThreshold: 16 } as PerformanceObserverInit);
  return (world.vitalsWatch = { observer, entries, targets });
}

export function start(): number {
  watch();
  return performance.now();
}

export function stop(): void {
  world.vitalsWatch?.observer.disconnect();
  delete world.vitalsWatch;
}

function worstSession(shifts: Shift[]): number {
  let [worst, score, first, last] = [0, 0, -Infinity, -Infinity];
  for (const { value, startTime } of shifts) {
    if (startTime - last >= SESSION.gap || startTime - first >= SESSION.longest) [score, first] = [0, startTime];
    worst = Math.max(worst, (score += value));
    last = startTime;
  }
  return worst;
}

/** The browser names what moved. What pushed it is probably the nearest thing before it that is as tall as the move. */
function pusherOf(moved: Element, distance: number): Element | undefined {
  for (const at of lineage(moved)) {
    for (let before = at.previousElementSibling, left = 10; before && left--; before = before.previousElementSibling) {
      const { marginTop, marginBottom, position } = getComputedStyle(before);
      const { height } = before.getBoundingClientRect();
      const slack = parseFloat(marginTop) + parseFloat(marginBottom) + Math.max(2, Math.min(24, height / 5));
      if (height > 0 && !/absolute|fixed/.test(position) && Math.abs(height - distance) <= slack) return before;
    }
  }
  return undefined;
}

function describeShift({
  value,
  startTime,
  hadRecentInput,
  sources: [source],
}: Shift): Vitals<Element>['shifts'][number] {
  const along = (axis: 'x' | 'y') => (source ? Math.round(source.currentRect[axis] - source.previousRect[axis]) : 0);
  const moved = mention(source?.node);
  const cause = moved && along('y') > 0 ? mention(pusherOf(moved.node, along('y'))) : undefined;
  return { score: value, time: startTime, afterInput: hadRecentInput, moved, dx: along('x'), dy: along('y'), cause };
}

function slowestInteraction(events: Interaction[], { targets }: Watch): Vitals<Element>['inp'] {
  const interactions = new Map<number, Interaction[]>();
  for (const event of events)
    interactions.set(event.interactionId, [...(interactions.get(event.interactionId) ?? []), event]);
  const longest = (group: Interaction[]) => Math.max(...group.map(({ duration }) => duration));
  const ranked = [...interactions.values()].sort((a, b) => longest(b) - longest(a));
  const group = ranked[Math.floor(ranked.length / INTERACTIONS_PER_OUTLIER)] ?? [];
  const work = (event: Interaction) => event.processingEnd - event.processingStart;
  const [busiest] = group.sort((a, b) => work(b) - work(a));
  if (!busiest) return undefined;
  return {
    type: busiest.name,
    start: busiest.startTime,
    duration: longest(group),
    delay: busiest.processingStart - busiest.startTime,
    processing: work(busiest),
    element: mention(group.map((event) => targets.get(event) ?? event.target).find(Boolean)),
  };
}

/** The figures for what happened after `since`. Those of the load are given only when that is 0. */
export async function read(since: number): Promise<Vitals<Element>> {
  const watching = watch();
  // An interaction is reported only after the paint that follows it.
  for (let frames = 0; frames < 3; frames++)
    await new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 200)));
  const entries = [...watching.entries, ...watching.observer.takeRecords()].filter(
    ({ startTime }) => startTime >= since,
  );
  stop();
  const ofType = <T = PerformanceEntry>(...types: string[]) =>
    entries.filter(({ entryType }) => types.includes(entryType)) as T[];
  const resources = (since ? [] : performance.getEntriesByType('resource')) as (PerformanceResourceTiming & {
    renderBlockingStatus?: string;
  })[];
  const [page] = (since ? [] : performance.getEntriesByType('navigation')) as PerformanceNavigationTiming[];
  const paint = since ? undefined : ofType<LargestContentfulPaint>('largest-contentful-paint').at(-1);
  const image = resources.find(({ name }) => name === paint?.url);
  const shifts = ofType<Shift>('layout-shift');
  return {
    now: performance.now(),
    ttfb: page?.responseStart,
    fcp: ofType('paint').find(({ name }) => name === 'first-contentful-paint')?.startTime,
    lcp: paint && {
      time: paint.startTime,
      element: mention(paint.element),
      url: paint.url.slice(0, 300) || undefined,
      requested: image?.startTime,
      loaded: image?.responseEnd,
    },
    cls: worstSession(shifts.filter(({ hadRecentInput }) => !hadRecentInput)),
    shifts: shifts
      .sort((a, b) => Number(a.hadRecentInput) - Number(b.hadRecentInput) || b.value - a.value)
      .slice(0, MOST_SHIFTS)
      .map(describeShift),
    inp: slowestInteraction(
      ofType<Interaction>('event', 'first-input').filter(({ interactionId }) => interactionId),
      watching,
    ),
    longTasks: ofType('longtask').map(({ startTime, duration }) => ({ start: startTime, duration })),
    blocking: resources
      .filter((one) => one.renderBlockingStatus === 'blocking')
      .map(({ name, duration }) => ({ url: name, duration })),
  };
}
