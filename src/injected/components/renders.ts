import type { Framework, RenderCount } from '../../protocol/components';
import { topNodes, type Instance, type NoteRender, type Reason } from './adapter';
import { ADAPTERS, ownerOf, siteOf } from './owners';
import { MAX_ROOT_SEARCH } from './tree';

interface Tally {
  framework: Framework;
  count: number;
  ms?: number;
  /** Each with an instance that rendered for it. */
  reasons: Map<string, { reasons: Reason[]; count: number; instance: Instance }>;
}

const MAX_TYPES = 2000;
const MAX_REASONS = { kept: 20, shown: 3, ofOneRender: 3 };
const MAX_SHOWN = 8;

const tallies = new Map<unknown, Tally>();
let stops: (() => void)[] = [];

function noteFor(framework: Framework): NoteRender {
  return (instance, ms, all) => {
    const { code } = instance;
    const tally: Tally = tallies.get(code) ?? { framework, count: 0, reasons: new Map() };
    if (tallies.size < MAX_TYPES) tallies.set(code, tally);
    tally.count++;
    if (ms !== undefined) tally.ms = (tally.ms ?? 0) + ms;
    const reasons = all.slice(0, MAX_REASONS.ofOneRender);
    const key = reasons.map((reason) => ('slot' in reason ? reason.slot : reason.text)).join();
    const entry = tally.reasons.get(key) ?? { reasons, count: 0, instance };
    if (tally.reasons.size < MAX_REASONS.kept) tally.reasons.set(key, entry);
    entry.count++;
  };
}

export function stopRenders(): void {
  for (const stop of stops.splice(0)) stop();
}

export function forgetRenders(): void {
  stopRenders();
  tallies.clear();
}

export function startRenders(): void {
  forgetRenders();
  const nodes = topNodes(MAX_ROOT_SEARCH);
  stops = ADAPTERS.map((adapter) => adapter.recordRenders(nodes, noteFor(adapter.framework)));
}

function reasonText(reason: Reason, instance: Instance): string {
  if ('text' in reason) return reason.text;
  const { name, group } = instance.variables().find(({ slot }) => slot === reason.slot) ?? {};
  if (name) return `${group === 'stores' ? '' : `${group} `}${name} changed`;
  return String(reason.slot).startsWith('context ') ? "a library's context changed" : "a library hook's state changed";
}

/** The user's components that rendered most, and how many others rendered. */
export function renders(): { counts: RenderCount[]; omitted: number } {
  const own = [...tallies.values()].flatMap((tally) => {
    const owner = ownerOf(tally.reasons.values().next().value?.instance);
    return owner ? [{ ...tally, owner }] : [];
  });
  const slowest = own.toSorted((a, b) => (b.ms ?? 0) - (a.ms ?? 0)).slice(0, MAX_SHOWN / 2);
  own.sort((a, b) => b.count - a.count || (b.ms ?? 0) - (a.ms ?? 0));
  const shown = new Set([...new Set([...slowest, ...own])].slice(0, MAX_SHOWN));
  const counts = own
    .filter((tally) => shown.has(tally))
    .map((tally) => ({
      ...tally,
      reasons: [...tally.reasons.values()]
        .sort((a, b) => b.count - a.count)
        .slice(0, MAX_REASONS.shown)
        .map(({ reasons, count, instance }) => {
          const site = reasons.some((reason) => 'text' in reason && reason.byParent) ? instance.site() : undefined;
          const texts = new Set(reasons.map((reason) => reasonText(reason, instance)));
          return { text: [...texts].join(', '), count, site: site && siteOf(site) };
        }),
    }));
  return { counts, omitted: own.length - counts.length };
}
