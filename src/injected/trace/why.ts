import type { Trail } from '../../protocol/trace';
import { Dependencies } from './dependencies';
import { rejectionsOf } from './dropped';
import { addFindings } from './findings';
import { link, type Link } from './goals';
import type { History, Step } from './history';
import { hopsOf } from './hops';
import { lastChange } from './inputs';
import { SinkFinder, type Sinks } from './sinks';
import { placeOf } from './places';
import type { Site } from './sites';
import { slice } from './slice';

const MAX_FOCUS_LENGTH = 200;

function shownBy(element: Element): string {
  const { value } = element as Partial<HTMLInputElement>;
  return (
    element.matches('input, textarea, select') && typeof value === 'string' ? value : (element.textContent ?? '')
  ).trim();
}

/** The tests that last kept a piece of code from running, nearest first. */
export function blockedBy(history: History, site: Site): Step | undefined {
  for (let at: Site | undefined = site; at; at = at.guard ?? at.owner) {
    const last = at === site ? undefined : history.passes(at).at(-1);
    if (last) return (history.passes(site).at(-1)?.seq ?? 0) < last.seq ? last : undefined;
    // A function that did run was not stopped by anything around it.
    if (at.kind === 'function' && history.callsOf(at).length) return undefined;
  }
  return undefined;
}

/** For markup that is not on the page: the tests in front of the literals that spell it. */
function guardsOfLiteral(history: History, text: string): Link[] {
  const spelled = JSON.stringify(JSON.stringify(text)).slice(3, -3);
  const literals = history.sites
    .inScripts((_id, table) => table.includes(spelled))
    .filter(({ kind, name }) => kind === 'literal' && name.includes(text));
  const exact = literals.filter(
    ({ name }) => name.slice(1, -1).trim().split(' ').includes(text) || name.slice(1, -1).trim() === text,
  );
  return (exact.length ? exact : literals).flatMap((literal) => {
    let site: Site = literal;
    while (site.parent && site.parent.guard === literal.guard && site.parent.kind !== 'logical') site = site.parent;
    return link(blockedBy(history, site), [], { relation: 'condition' });
  });
}

function sinksOf(history: History, element: Element | undefined, value: string | undefined): Sinks {
  const finder = new SinkFinder(history);
  const shown = element ? shownBy(element) : document.body?.innerText;
  const isShown = value === undefined || shown?.includes(value) || element?.outerHTML.includes(value);
  const absent = isShown ? [] : [...rejectionsOf(history, value), ...guardsOfLiteral(history, value)];
  const sinks = element && finder.find(element);
  if (absent.length)
    return {
      found: 'absent',
      written: sinks?.written,
      links: [...absent, ...(sinks?.links ?? []).map((one) => ({ ...one, weight: one.weight * 0.7 }))],
    };
  if (sinks && sinks.found !== 'nothing') return sinks;
  const text = value ?? shown?.slice(0, MAX_FOCUS_LENGTH);
  const links = text ? finder.withText(text) : [];
  return { found: links.length ? 'value' : 'nothing', links };
}

/** The innermost element that shows a text. */
function elementShowing(text: string): Element | undefined {
  const isShowing = (element: Element) =>
    shownBy(element).includes(text) && !element.matches('script, style') && element.checkVisibility();
  const all = Array.from(document.querySelectorAll('body *')).filter(isShowing);
  const innermost = all.filter((element) => !Array.from(element.children).some(isShowing));
  return innermost.find((element) => shownBy(element) === text) ?? innermost[0];
}

export function explain(history: History, given: Element | undefined, value: string | undefined): Trail {
  const element = given ?? (value ? elementShowing(value) : undefined);
  const { found, written, links } = sinksOf(history, element, value);
  const dependencies = new Dependencies(history);
  const text = element && shownBy(element);
  const nodes = slice(dependencies, links, value ?? (text && text.length <= MAX_FOCUS_LENGTH ? text : undefined));
  addFindings(dependencies, nodes);
  const writtenAt = written && [written, ...nodes.map(({ step }) => step)].find(({ site }) => site.line > 0);
  return {
    found,
    writtenAt: writtenAt && { ...placeOf(writtenAt), ...(element?.id && { words: [`"${element.id}"`] }) },
    hops: hopsOf(history, nodes),
    lastChange: element && lastChange(history, element),
    leftOut: history.leftOut,
  };
}
