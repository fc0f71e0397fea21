import { hasCode } from '../base/errors';
import { addressPattern } from '../base/pattern';
import { MASK } from '../base/secrets';
import { clip, oneLine, plural, quote } from '../base/text';
import { outcomeOf } from '../network/request-fields';
import type { PageElement } from '../page/document';
import { findAll } from '../page/locate';
import type { Operation } from '../page/operation';
import type { RequestRecord } from '../protocol/monitor';
import { expectationText, requestPattern, textPattern, type Expectation } from './expectations';

export interface ExpectationResult {
  /** Counts from 1. */
  number: number;
  expected: Expectation;
  /** `unchecked`: the replay did not get there, or there was nothing to look at. */
  state: 'holds' | 'fails' | 'unchecked';
  /** What was there. */
  actual: string;
  /** Its selector is not valid. */
  malformed?: true;
}

/** What expectations are checked against. */
export interface Scene {
  /** The work in the tab of that name, if it is open. */
  opFor(tab: string | undefined): Operation | undefined;
  /** The requests that the flow has made. */
  requests(): RequestRecord[];
}

/** Whether the expectation holds, before `not`. Undefined if the element that it asks about is missing. */
type Reading = [holds: boolean | undefined, actual: string];

const MAX_MATCHES = 500;
const MAX_TEXT_LENGTH = 1_000_000;
const MAX_SHOWN = 3;
const NOTHING = 'nothing matches the selector';

const several = (items: string[]) => items.slice(0, MAX_SHOWN).join(', ') + (items.length > MAX_SHOWN ? ', …' : '');

async function detailsOf(op: Operation, elements: PageElement[]) {
  const docs = [...new Set(elements.map(({ doc }) => doc))];
  const details = docs.map((doc) => {
    const ids = elements.flatMap((one) => (one.doc === doc ? one.id : []));
    return doc.call(op, 'detail', ids, { longest: MAX_TEXT_LENGTH, showSecrets: true });
  });
  return (await Promise.all(details)).flat();
}

/** The line of a long text that is most like the one wanted: the same but for its numbers, or with its first word. */
function nearest(texts: string[], wanted: string, matches: (text: string) => boolean): string {
  const all = texts.flatMap((text) => text.split('\n').map(oneLine)).filter(Boolean);
  const shape = (text: string) => text.replace(/-?[\d.,]*\d/g, '0').toLowerCase();
  const [word = ''] = wanted.toLowerCase().split(' ');
  const alike =
    all.find(matches) ??
    all.find((line) => shape(line).includes(shape(wanted))) ??
    all.find((line) => line.toLowerCase().includes(word));
  return quote(alike ?? all.join(' '), 120);
}

async function readText(
  op: Operation,
  { selector, text = '' }: Expectation,
  elements: PageElement[],
): Promise<Reading> {
  const shown = (await detailsOf(op, elements)).filter(({ visible }) => visible || !selector).map((one) => one.text);
  if (!shown.length) return [false, 'it is hidden'];
  const matches = textPattern(text);
  const holds = shown.some((one) => matches(oneLine(one)));
  const whole = several(shown.map((one) => quote(oneLine(one), 200)));
  if (selector && whole.length < 120) return [holds, `it reads ${whole}`];
  return [holds, `${selector ? 'it' : 'the page'} has ${nearest(shown, String(text), matches)}`];
}

async function readValue(op: Operation, { value }: Expectation, element: PageElement): Promise<Reading> {
  const [[detail], { secret }] = await Promise.all([
    detailsOf(op, [element]),
    element.doc.call(op, 'summarize', element.id),
  ]);
  if (detail?.value !== undefined)
    return [detail.value === String(value), `its value is ${quote(secret && detail.value ? MASK : detail.value, 120)}`];
  if (!/^(true|false)$/.test(String(value))) return [undefined, 'it is no field, and has no value'];
  const isChecked = /(^| )(checked|pressed|selected)( |$)/.test(detail?.states ?? '');
  return [String(isChecked) === String(value), `it is ${isChecked ? '' : 'not '}checked`];
}

async function readElements(op: Operation, one: Expectation): Promise<Reading> {
  const {
    count,
    elements,
    firstVisible,
    seen = false,
  } = await findAll(op, { selector: one.selector ?? 'body' }, MAX_MATCHES);
  const [first] = elements;
  if (one.count !== undefined) return [count === one.count, count ? plural(count, 'match', 'matches') : NOTHING];
  if (one.text !== undefined) return first ? readText(op, one, elements) : [undefined, NOTHING];
  if (one.value !== undefined) return first ? readValue(op, one, firstVisible ?? first) : [undefined, NOTHING];
  return [seen === (one.visible ?? true), seen ? 'it is visible' : first ? 'it is there, but cannot be seen' : NOTHING];
}

function readRequests({ request = '', status, count }: Expectation, requests: RequestRecord[]): Reading {
  const made = requests
    .filter(requestPattern(request))
    .filter(({ method }) => method !== 'OPTIONS' || /^options /i.test(request));
  const fitting = made.filter((one) => (status ?? one.status) === one.status);
  const actual = made.length
    ? `it was sent ${plural(made.length, 'time')}: ${several(made.map(outcomeOf))}`
    : 'no such request was sent';
  return [count === undefined ? fitting.length > 0 : fitting.length === count, actual];
}

async function read(one: Expectation, scene: Scene): Promise<Reading> {
  if (one.request !== undefined) return readRequests(one, scene.requests());
  const op = scene.opFor(one.tab);
  if (!op) return [undefined, `${one.tab ?? 'the tab'} is not open`];
  op.sites.checkRead(op.tab.frames.main.siteUrl);
  if (one.url === undefined) return readElements(op, one);
  return [addressPattern(one.url, 'url')(op.tab.url), `the URL is ${clip(op.tab.url, 200)}`];
}

/** Checks an expectation against the page as it is now. */
export async function checkExpectation(
  expected: Expectation,
  number: number,
  scene: Scene,
): Promise<ExpectationResult> {
  try {
    const [holds, actual] = await read(expected, scene);
    // An element that is missing does not show that its text has changed: it may only have another selector.
    if (holds === undefined) return { number, expected, actual, state: expected.not ? 'unchecked' : 'fails' };
    return { number, expected, actual, state: holds !== Boolean(expected.not) ? 'holds' : 'fails' };
  } catch (error) {
    if (!hasCode(error, 'E_INVALID_ARGS', 'E_STALE_REF', 'E_DIALOG_OPEN', 'E_PAUSED', 'E_SESSION_EXPIRED')) throw error;
    const malformed = error.code === 'E_INVALID_ARGS' || undefined;
    return { number, expected, actual: error.problem, state: 'unchecked', malformed };
  }
}

export function expectationLine({ number, expected, state, actual }: ExpectationResult): string {
  const word = { holds: 'holds', fails: 'fails', unchecked: 'was not checked' }[state];
  const detail = state !== 'holds' || actual === NOTHING ? `: ${actual}` : '';
  return `Expectation ${number} ${word}: ${expectationText(expected)}${detail}`;
}
