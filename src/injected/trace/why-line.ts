import type { ScriptSource, Trail } from '../../protocol/trace';
import { Dependencies } from './dependencies';
import { addFindings } from './findings';
import { link } from './goals';
import type { History, Step } from './history';
import { hopsOf } from './hops';
import { sitesByLine } from './lines';
import { isObject } from './objects';
import { has, positionOf, type Site } from './sites';
import { slice } from './slice';
import { blockedBy } from './why';

const MAX_SEARCHED_PASSES = 200;

/** The passes through a line, each as its steps in order. One that threw has only those before the exception. */
function passesThrough(history: History, sites: Site[]): Step[][] {
  const steps = sites.flatMap((site) => history.passes(site).slice(-MAX_SEARCHED_PASSES));
  const passes: Step[][] = [];
  for (const step of steps.sort((a, b) => a.seq - b.seq)) {
    const pass = passes.at(-1);
    if (pass && pass[0]?.frame === step.frame && !pass.some(({ site }) => site === step.site)) pass.push(step);
    else passes.push([step]);
  }
  return passes;
}

/** The steps whose value no other step of the pass used. */
function outermost(pass: Step[]): Step[] {
  const last = pass.at(-1);
  // The line ended at a read of nothing, which is what threw.
  if (last && (last.value ?? null) === null && /^(variable|member)$/.test(last.site.kind)) return [last];
  const done = new Set(pass.map(({ site }) => site));
  const isInside = (site: Site | undefined): boolean => site !== undefined && (done.has(site) || isInside(site.parent));
  return pass.filter(({ site }) => !isInside(site.parent));
}

/** Follows the values of a line back. Of its passes it takes the latest that accounts for most of `text`, such as a logged message. */
export function explainLine(history: History, places: (ScriptSource & { line: number })[], text = ''): Trail {
  const sites = places.flatMap((place) => sitesByLine(history, place).get(place.line) ?? []);
  const passes = passesThrough(
    history,
    sites.filter((site) => site.kind !== 'function' && site.kind !== 'end' && has(site, 'recorded')),
  );
  const words = ` ${text.replace(/[^\p{L}\p{N}.]+/gu, ' ')} `;
  const isInText = ({ value }: Step) =>
    !isObject(value) &&
    typeof value !== 'symbol' &&
    words.includes(
      ` ${String(value)
        .replace(/[^\p{L}\p{N}.]+/gu, ' ')
        .trim()} `,
    );
  const fit = (pass: Step[]) => (text ? pass.filter(isInText).length / pass.length : 0);
  const chosen = passes.reduce<Step[] | undefined>(
    (best, pass) => (best && fit(best) > fit(pass) ? best : pass),
    undefined,
  );
  const site = chosen?.at(-1)?.site ?? sites.at(-1);
  // A call such as console.log(total) has no value of its own, so the trail starts at its arguments too.
  const starts = outermost(chosen ?? []).flatMap((step) => [
    step,
    ...(step.value === undefined ? history.children(step) : []),
  ]);
  const links = chosen
    ? starts.flatMap((step) => (typeof step?.value === 'function' ? [] : link(step)))
    : link(site && blockedBy(history, site), [], { relation: 'condition' });
  const dependencies = new Dependencies(history);
  const nodes = slice(dependencies, links);
  addFindings(dependencies, nodes);
  return {
    found: chosen ? 'element' : links.length ? 'absent' : 'nothing',
    writtenAt: site && positionOf(site),
    hops: hopsOf(history, nodes),
    leftOut: history.leftOut,
  };
}
