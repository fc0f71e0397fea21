import type { Vitals } from '../../protocol/devtools';
import { lineage } from '../content-script/tree';
import { referenceTo } from './reference';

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
  /** The newest elements to have been added or to have loaded. */
  arrivals: { element: WeakRef<Element>; time: number }[];
  /** For each shift, the tallest of those that came just before it. */
  newcomers: WeakMap<PerformanceEntry, Element | undefined>;
  /** The slowest interaction by our own clock. Chrome times no more of them in a page that has paused during one. */
  slowest?: Vitals<Element>['inp'];
  listening: AbortController;
}

const TYPES = ['paint', 'largest-contentful-paint', 'layout-shift', 'event', 'first-input', 'longtask'];
const MAX_ENTRIES = 20_000;
const MAX_SHIFTS = 3;
const MIN_INTERACTION_MS = 16;
const ARRIVALS = { most: 200, ms: 300 };
// How the definitions of CLS and INP group shifts and pass over outliers.
const SESSION = { gap: 1000, longest: 5000 };
const INTERACTIONS_PER_OUTLIER = 50;

const world = globalThis as { vitalsWatch?: Watch };

/** Starts listening. The browser also hands over what it has kept since the page began to load. */
function watch(): Watch {
  if (world.vitalsWatch) return world.vitalsWatch;
  const observer = new PerformanceObserver((list) => {
    for (const entry of watching.entries.length < MAX_ENTRIES ? list.getEntries() : []) {
      watching.entries.push(entry);
      watching.targets.set(entry, (entry as Interaction).target);
      if (entry.entryType === 'layout-shift') watching.newcomers.set(entry, newcomerAt(entry.startTime, watching));
    }
  });
  const listening = new AbortController();
  const watching: Watch = {
    observer,
    entries: [],
    targets: new WeakMap(),
    arrivals: [],
    newcomers: new WeakMap(),
    listening,
  };
  const arrive = (node: unknown) => {
    if (!(node instanceof Element)) return;
    if (watching.arrivals.push({ element: new WeakRef(node), time: performance.now() }) > ARRIVALS.most)
      watching.arrivals.shift();
  };
  const mutations = new MutationObserver((records) => records.forEach(({ addedNodes }) => addedNodes.forEach(arrive)));
  mutations.observe(document, { subtree: true, childList: true });
  document.addEventListener('load', ({ target }) => arrive(target), { capture: true, signal: listening.signal });
  for (const type of ['click', 'keydown'])
    addEventListener(type, (event) => event.isTrusted && timeInteraction(event, watching), {
      capture: true,
      signal: listening.signal,
    });
  listening.signal.addEventListener('abort', () => [observer, mutations].forEach((one) => one.disconnect()));
  for (const type of TYPES)
    observer.observe({ type, buffered: true, durationThreshold: MIN_INTERACTION_MS } as PerformanceObserverInit);
  return (world.vitalsWatch = watching);
}

function timeInteraction({ type, timeStamp: start, target }: Event, watching: Watch): void {
  const began = performance.now();
  requestAnimationFrame(() => {
    const now = performance.now();
    if (now - start < (watching.slowest?.duration ?? MIN_INTERACTION_MS)) return;
    watching.slowest = {
      type,
      start,
      duration: now - start,
      delay: began - start,
      processing: now - began,
      element: referenceTo(target as Node),
    };
  });
}

const isInFlow = (element: Element) => !/absolute|fixed/.test(getComputedStyle(element).position);

function newcomerAt(moment: number, { arrivals }: Watch): Element | undefined {
  const recent = arrivals.filter(({ time }) => time <= moment && moment - time < ARRIVALS.ms);
  const heightOf = (element: Element) => element.getBoundingClientRect().height;
  // Those of the last task come first, since they are what this frame laid out.
  const last = recent.at(-1)?.time ?? 0;
  return recent
    .flatMap(({ element, time }) => (last - time < 16 && element.deref()) || [])
    .filter((element) => heightOf(element) > 0 && isInFlow(element))
    .sort((a, b) => heightOf(b) - heightOf(a))[0];
}

export function start(): number {
  watch();
  return performance.now();
}

export function startAtLoad(): void {
  if (window === top) watch();
}

export function stop(): void {
  world.vitalsWatch?.listening.abort();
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
      const { marginTop, marginBottom } = getComputedStyle(before);
      const { height } = before.getBoundingClientRect();
      const slack = parseFloat(marginTop) + parseFloat(marginBottom) + Math.max(2, Math.min(24, height / 5));
      if (height > 0 && isInFlow(before) && Math.abs(height - distance) <= slack) return before;
    }
  }
  return undefined;
}

function describeShift(shift: Shift, { newcomers }: Watch): Vitals<Element>['shifts'][number] {
  const moves = shift.sources.map(({ node, currentRect: to, previousRect: from }) => ({
    moved: referenceTo(node),
    dx: Math.round(to.x - from.x),
    dy: Math.round(to.y - from.y),
  }));
  const [furthest] = moves.sort((a, b) => Math.hypot(b.dx, b.dy) - Math.hypot(a.dx, a.dy));
  const { moved, dx = 0, dy = 0 } = furthest ?? {};
  const cause = (moved && dy > 0 ? pusherOf(moved.node, dy) : undefined) ?? newcomers.get(shift);
  return {
    score: shift.value,
    time: shift.startTime,
    afterInput: shift.hadRecentInput,
    moved,
    dx,
    dy,
    cause: referenceTo(cause),
  };
}

function slowestInteraction(events: Interaction[], { targets, slowest }: Watch): Vitals<Element>['inp'] {
  const interactions = new Map<number, Interaction[]>();
  for (const event of events)
    interactions.set(event.interactionId, [...(interactions.get(event.interactionId) ?? []), event]);
  const longest = (group: Interaction[]) => Math.max(...group.map(({ duration }) => duration));
  const ranked = [...interactions.values()].sort((a, b) => longest(b) - longest(a));
  const group = ranked[Math.floor(ranked.length / INTERACTIONS_PER_OUTLIER)] ?? [];
  const work = (event: Interaction) => event.processingEnd - event.processingStart;
  const [busiest] = group.sort((a, b) => work(b) - work(a));
  if (!busiest) return slowest;
  return {
    type: busiest.name,
    start: busiest.startTime,
    duration: longest(group),
    delay: busiest.processingStart - busiest.startTime,
    processing: work(busiest),
    element: referenceTo(group.map((event) => targets.get(event) ?? event.target).find(Boolean)),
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
      element: referenceTo(paint.element),
      url: paint.url.slice(0, 300) || undefined,
      requested: image?.startTime,
      loaded: image?.responseEnd,
    },
    cls: worstSession(shifts.filter(({ hadRecentInput }) => !hadRecentInput)),
    shifts: shifts
      .sort((a, b) => Number(a.hadRecentInput) - Number(b.hadRecentInput) || b.value - a.value)
      .slice(0, MAX_SHIFTS)
      .map((shift) => describeShift(shift, watching)),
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
