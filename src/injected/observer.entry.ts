import type { Observation, ObserverOptions } from '../protocol/monitor';

type Seen = Omit<Observation, 'time'> & { time?: number };
/** What outlasts a restart of the observer within one document. */
interface State {
  reported: WeakSet<object>;
  stop?(): void;
  flush?(): void;
}

const BATCH_MS = 100;
const MAX_BATCH_SIZE = 500;
const MAX_TEXT_LENGTH = 120;
const SLOW_INPUT_MS = 104;

const world = globalThis as unknown as { observerState?: State } & Record<string, (json: string) => void>;
const state = (world.observerState ??= { reported: new WeakSet() });

const brief = (text: string | null) =>
  (text ?? '').slice(0, 1000).replace(/\s+/g, ' ').trim().slice(0, MAX_TEXT_LENGTH);

function nameOf(node: Node | null | undefined): string | undefined {
  if (!(node instanceof Element)) return node?.parentElement ? nameOf(node.parentElement) : undefined;
  return brief(
    node.localName +
      (node.id
        ? `#${node.id}`
        : [...node.classList]
            .slice(0, 2)
            .map((name) => `.${name}`)
            .join('')),
  );
}

function metricsOf(entry: PerformanceEntry): Omit<Seen, 'monitor'>[] {
  const { entryType, name, startTime, duration } = entry;
  const extra = entry as unknown as {
    element?: Node;
    target?: Node;
    value: number;
    hadRecentInput: boolean;
    sources: { node?: Node }[];
    interactionId: number;
  };
  if (entry instanceof PerformanceNavigationTiming) {
    return [
      { kind: 'time to first byte', ms: entry.responseStart },
      { kind: 'DOMContentLoaded', ms: entry.domContentLoadedEventEnd },
      { kind: 'load', ms: entry.loadEventEnd },
    ];
  }
  if (name === 'first-contentful-paint') return [{ kind: 'first contentful paint', ms: startTime }];
  if (entryType === 'largest-contentful-paint')
    return [{ kind: 'largest contentful paint', ms: startTime, target: nameOf(extra.element) }];
  if (entryType === 'layout-shift' && !extra.hadRecentInput)
    return [{ kind: 'layout shift', score: extra.value, target: nameOf(extra.sources[0]?.node) }];
  if (entryType === 'longtask') return [{ kind: 'long task', ms: duration }];
  if (entryType === 'measure') return [{ kind: 'measure', ms: duration, detail: brief(name) }];
  return entryType === 'event' && extra.interactionId
    ? [{ kind: 'slow input', ms: duration, detail: name, target: nameOf(extra.target) }]
    : [];
}

function resourceOf(entry: PerformanceResourceTiming): Seen {
  const { initiatorType, name, duration, transferSize, decodedBodySize } = entry;
  const isBlocking = (entry as { renderBlockingStatus?: string }).renderBlockingStatus === 'blocking';
  const notes = [transferSize === 0 && decodedBodySize > 0 && 'cached', isBlocking && 'blocks rendering'];
  return {
    monitor: 'resources',
    kind: initiatorType,
    target: name.slice(0, 2000),
    ms: duration,
    bytes: decodedBodySize,
    detail: notes.filter(Boolean).join(', ') || undefined,
  };
}

/** The elements that a selector matches now. It throws if the selector is not valid. */
function matches(selector: string): Node[] {
  if (!/^[/(]/.test(selector)) return [...document.querySelectorAll(selector)];
  const found = document.evaluate(selector, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index) as Node);
}

function changesOf(
  mutation: MutationRecord,
  inside: boolean,
  holdsOne: (node: Node) => boolean,
): Omit<Seen, 'monitor'>[] {
  const { type, target, attributeName, oldValue } = mutation;
  if (type === 'characterData')
    return inside ? [{ kind: 'text', target: nameOf(target), detail: brief(target.nodeValue) }] : [];
  if (attributeName) {
    const value = (target as Element).getAttribute(attributeName);
    const isSecret = attributeName === 'value' && (target as Element).matches('[type=password], [type=hidden]');
    const detail =
      value === null
        ? `${attributeName} removed`
        : isSecret
          ? attributeName
          : `${attributeName}=${JSON.stringify(brief(value))}`;
    return inside && value !== oldValue ? [{ kind: 'attribute', target: nameOf(target), detail }] : [];
  }
  const listed = (nodes: NodeList, kind: string) =>
    [...nodes].flatMap((node) => {
      if (!inside && !holdsOne(node)) return [];
      const detail = brief(node.textContent) || undefined;
      if (node instanceof Element) return [{ kind, target: nameOf(node), detail }];
      return kind === 'added' && detail && node instanceof Text
        ? [{ kind: 'text', target: nameOf(target), detail }]
        : [];
    });
  return [...listed(mutation.removedNodes, 'removed'), ...listed(mutation.addedNodes, 'added')];
}

/** Replaces whatever was being observed in this document. */
export function observe({ binding, performance: wantsMetrics, resources, elements }: ObserverOptions): void {
  state.stop?.();
  if (window !== window.top) return;
  let batch: Seen[] = [];
  let skipped = 0;
  let timer: number | undefined;
  const send = () => {
    clearTimeout(timer);
    if (skipped)
      batch.push({ monitor: 'elements', kind: 'skipped', detail: `${skipped} more changes`, time: Date.now() });
    if (batch.length) world[binding]?.(JSON.stringify(batch));
    [batch, skipped, timer] = [[], 0, undefined];
  };
  const report = (seen: Seen) => {
    if (batch.length < MAX_BATCH_SIZE || seen.monitor !== 'elements')
      batch.push({ time: Date.now(), ...seen, ms: seen.ms && Math.round(seen.ms) });
    else skipped++;
    timer ??= setTimeout(send, BATCH_MS);
  };

  const onEntries = (entries: PerformanceEntry[]) => {
    for (const entry of entries) {
      // The navigation's entry comes again once the page has loaded.
      if (state.reported.has(entry) || (entry.entryType === 'navigation' && !entry.duration)) continue;
      state.reported.add(entry);
      const time = performance.timeOrigin + entry.startTime;
      if (entry.entryType === 'resource') report({ ...resourceOf(entry as PerformanceResourceTiming), time });
      else for (const metric of metricsOf(entry)) report({ monitor: 'performance', ...metric, time });
    }
  };
  const timing = new PerformanceObserver((list) => onEntries(list.getEntries()));
  const metricTypes = [
    'navigation',
    'paint',
    'largest-contentful-paint',
    'layout-shift',
    'longtask',
    'measure',
    'event',
  ];
  for (const type of [...(wantsMetrics ? metricTypes : []), ...(resources ? ['resource'] : [])]) {
    timing.observe({ type, buffered: true, durationThreshold: SLOW_INPUT_MS } as PerformanceObserverInit);
  }

  let watched = elements ? matches(elements) : [];
  const onMutations = (mutations: MutationRecord[]) => {
    if (!elements || !mutations.length) return;
    // What matched before counts too, so that its removal is seen.
    const earlier = watched;
    watched = matches(elements);
    const roots = new Set([...earlier, ...watched]);
    const holders = new Set<Node>();
    for (const root of roots)
      for (let node = root.parentNode; node && !holders.has(node); node = node.parentNode) holders.add(node);
    const isInside = (node: Node | null): boolean => node !== null && (roots.has(node) || isInside(node.parentNode));
    const holdsOne = (node: Node) => roots.has(node) || holders.has(node);
    for (const mutation of mutations) {
      for (const change of changesOf(mutation, isInside(mutation.target), holdsOne))
        report({ monitor: 'elements', ...change });
    }
  };
  const changes = new MutationObserver(onMutations);
  if (elements)
    changes.observe(document, {
      subtree: true,
      childList: true,
      attributes: true,
      attributeOldValue: true,
      characterData: true,
    });

  const flush = (state.flush = () => {
    onEntries(timing.takeRecords());
    onMutations(changes.takeRecords());
    send();
  });
  addEventListener('pagehide', flush);
  state.stop = () => {
    flush();
    timing.disconnect();
    changes.disconnect();
    removeEventListener('pagehide', flush);
  };
}

export function flush(): void {
  state.flush?.();
}

export const count = (selector: string): number => matches(selector).length;
