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
import { ancestors, slice } from './slice';

const MAX_FOCUS_LENGTH = 200;
const MAX_TEXT_LENGTH = 2000;
const MIN_MISSING_LENGTH = 2;
/** Once it is known what dropped a value, what the element does show is named but not spelled out. */
const SHOWN_INSTEAD_WEIGHT = 0.25;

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
  return (exact.length || !/\p{L}{3}/u.test(text) ? exact : literals).flatMap((literal) => {
    let site: Site = literal;
    while (site.parent && site.parent.guard === literal.guard && site.parent.kind !== 'logical') site = site.parent;
    return link(blockedBy(history, site), [], { relation: 'condition' });
  });
}

function sinksOf(dependencies: Dependencies, element: Element | undefined, value: string | undefined): Sinks {
  const { history } = dependencies;
  const finder = new SinkFinder(history);
  const shown = element ? shownBy(element) : document.body?.innerText;
  const isShown = value === undefined || shown?.includes(value) || element?.outerHTML.includes(value);
  const sinks = element && finder.find(element);
  // A short text or a number is part of too many things to be looked for.
  const isTelling = !isShown && value.length >= MIN_MISSING_LENGTH;
  const causes = isTelling ? [...rejectionsOf(history, value), ...guardsOfLiteral(history, value)] : [];
  if (!sinks || sinks.found === 'nothing') {
    if (causes.length) return { found: 'absent', links: causes };
    const text = value ?? shown?.slice(0, MAX_FOCUS_LENGTH);
    const links = text ? finder.withText(text) : [];
    return { found: !links.length ? 'nothing' : isShown ? 'value' : 'computed', links };
  }
  if (isShown) return sinks;
  // What dropped the value somewhere else says nothing about this element.
  const onTrail = causes.length
    ? slice(dependencies, sinks.links).filter(
        (node) => ![node, ...ancestors(node)].some(({ relation }) => relation === 'caller'),
      )
    : [];
  const related = causes.filter((cause) => onTrail.some(({ step }) => step.site === cause.step.site));
  const others = sinks.links.map((one) => ({ ...one, weight: one.weight * SHOWN_INSTEAD_WEIGHT }));
  return related.length ? { ...sinks, found: 'absent', links: [...related, ...others] } : { ...sinks, found: 'other' };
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
  const dependencies = new Dependencies(history);
  const { found, written, links } = sinksOf(dependencies, element, value);
  const text = element && shownBy(element);
  const nodes = slice(
    dependencies,
    links,
    (found === 'other' ? undefined : value) ?? (text && text.length <= MAX_FOCUS_LENGTH ? text : undefined),
  );
  addFindings(dependencies, nodes);
  const writtenAt = written && [written, ...nodes.map(({ step }) => step)].find(({ site }) => site.line > 0);
  return {
    found,
    writtenAt: writtenAt && { ...placeOf(writtenAt), ...(element?.id && { words: [`"${element.id}"`] }) },
    text: text?.slice(0, MAX_TEXT_LENGTH),
    hops: hopsOf(history, nodes),
    lastChange: element && lastChange(history, element),
    leftOut: history.leftOut,
  };
}
