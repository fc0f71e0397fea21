import type { LinePasses, Pass, ScriptSource } from '../../protocol/trace';
import { addTo, type History, type Step } from './history';
import { isMarkup } from './objects';
import { parametersOf, passOf } from './passes';
import { has, positionOf, type Site } from './sites';
import { blockedBy } from './why';

/** The values at each pass through lines of a source file. */

/** The sites of a line that no other site on it contains. */
function outermost(sites: Site[]): Site[] {
  const own = new Set(sites);
  const isInside = (site: Site | undefined): boolean =>
    site !== undefined && ((own.has(site) && has(site, 'recorded')) || isInside(site.parent));
  return sites.filter(
    (site) => site.kind !== 'end' && (site.kind === 'function' || (has(site, 'recorded') && !isInside(site.parent))),
  );
}

function passesOf(history: History, sites: Site[], limit: number): Pick<LinePasses, 'passes' | 'count'> {
  const tops = outermost(sites);
  const expressions = tops.filter(({ kind }) => kind !== 'function');
  const steps = expressions.flatMap((site) => history.passes(site));
  if (!steps.length) {
    const entries = tops.flatMap((site) =>
      site.parameters?.length ? history.callsOf(site).map((frame) => ({ site, frame })) : [],
    );
    const passes = entries
      .slice(-limit)
      .map(({ site, frame }) => ({ at: positionOf(site), value: '', operands: parametersOf(history, site, frame) }));
    return { passes, count: entries.length };
  }
  // A pass ends when one of the line's expressions comes round again, or another call runs it.
  const groups: Step[][] = [];
  for (const step of steps.sort((a, b) => a.seq - b.seq)) {
    const group = groups.at(-1);
    if (group && group[0]?.frame === step.frame && !group.some(({ site }) => site === step.site)) group.push(step);
    else groups.push([step]);
  }
  const describe = (group: Step[]): Pass => {
    const parts = group.map((step) => passOf(history, step));
    const last = group.at(-1) as Step;
    const isBlank =
      isMarkup(last.value) || (last.value === undefined && !last.site.assigns && last.site.kind !== 'return');
    return {
      at: positionOf(last.site),
      value: isBlank ? '' : (parts.at(-1)?.value ?? ''),
      operands: parts.flatMap(({ operands }) => operands),
    };
  };
  return { passes: groups.slice(-limit).map(describe), count: groups.length };
}

export function sitesByLine(history: History, { script, source }: ScriptSource): Map<number, Site[]> {
  const lines = new Map<number, Site[]>();
  for (const site of history.sites.inScripts((id) => id === script))
    if (site.source === source && site.line && site.kind !== 'end') addTo(lines, site.line, site);
  return lines;
}

/** `places` are the line in each version of its file that the page has run, oldest first. */
export function passesAt(history: History, places: (ScriptSource & { line: number })[], limit: number): LinePasses {
  const versions = places.map((place) => sitesByLine(history, place).get(place.line) ?? []);
  const found = versions.map((sites) => passesOf(history, sites, limit));
  const [site] = versions.findLast((sites) => sites.length) ?? [];
  const count = found.reduce((sum, one) => sum + one.count, 0);
  const guard = site && !count ? blockedBy(history, site) : undefined;
  return {
    passes: found.flatMap(({ passes }) => passes).slice(-limit),
    count,
    guard: guard && passOf(history, guard),
    traced: site !== undefined,
    leftOut: history.leftOut,
  };
}

/** The latest passes of every line of a file that has run. */
export function passesIn(history: History, file: ScriptSource, limit: number): Pick<LinePasses, 'passes' | 'count'>[] {
  return [...sitesByLine(history, file).values()]
    .map((sites) => passesOf(history, sites, limit))
    .filter(({ count }) => count > 0);
}
