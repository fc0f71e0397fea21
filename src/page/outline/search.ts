import { messageOf } from '../../base/errors';
import { capturePattern, compilePattern } from '../../base/pattern';
import { withPageBoxes } from '../frame-geometry';
import type { Operation } from '../operation';
import { deepWordsOf, wordsOf } from './format';
import { flatten, inCells, type Line } from './snapshot';

const FILLER = new Set(['the', 'a', 'an', 'of', 'for', 'to', 'in', 'on', 'with']);
const ROLE_WORDS: Record<string, string> = {
  textbox: 'input field box',
  searchbox: 'input field box search',
  spinbutton: 'input field number',
  combobox: 'select dropdown field',
  img: 'image picture',
  heading: 'title',
  dialog: 'modal',
  clickable: 'button',
};

const tokensOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The lines that a query describes, best first. Words may come from a line's text or its role. */
export function rankMatches(outline: Line[], query: string): { lines: Line[]; partial: boolean } {
  const all = tokensOf(query);
  const wanted = all.some((word) => !FILLER.has(word)) ? all.filter((word) => !FILLER.has(word)) : all;
  const phrase = query.trim().toLowerCase();
  const scored = flatten(outline).map((line) => {
    const text = wordsOf(line).toLowerCase();
    const roles = [line, ...inCells(line)]
      .map(({ role }) => `${role} ${ROLE_WORDS[role] ?? ''}`)
      .join(' ')
      .split(' ');
    const inText = wanted.filter((word) => text.includes(word));
    const covered = wanted.filter((word) => inText.includes(word) || roles.includes(word)).length;
    const hasPhrase = text.includes(phrase);
    if (!hasPhrase && (!covered || (!inText.length && covered < wanted.length))) return { line, covered: 0, score: 0 };
    const own = tokensOf(text);
    const whole = wanted.filter((word) => own.includes(word) || roles.includes(word)).length;
    const share = inText.length / Math.max(own.length, inText.length, 1);
    return {
      line,
      covered: covered || 1,
      score: whole * 4 + share * 3 + (hasPhrase ? 2 : 0) + (line.interactive ? 1.5 : 0),
    };
  });
  // Lines with only some of the words are noise beside one that has more of them.
  const best = scored.reduce((max, { covered }) => Math.max(max, covered), 1);
  const found = scored.filter(({ covered }) => covered === best).sort((a, b) => b.score - a.score);
  return { lines: found.map(({ line }) => line), partial: best < wanted.length };
}

/** For each control in a list item, the item's text, which tells it from identical controls in other items. */
export function itemTexts(outline: Line[]): Map<Line, string> {
  const controls = controlsOf(outline).filter(({ line, text }) => text !== deepWordsOf(line));
  return new Map(controls.map(({ line, text }) => [line, text]));
}

export interface NamedAction {
  name: string;
  role?: string;
  name_contains?: string;
  name_matches?: string;
  text_contains?: string;
  text_matches?: string;
  pick?: 'first' | 'last' | 'top' | 'min' | 'max';
  pick_from?: string;
}

export type Resolution =
  { state: 'unique' | 'ambiguous' | 'missing'; lines: Line[] } | { state: 'invalid'; lines: []; reason: string };

interface Control {
  line: Line;
  /** Its own text, with that of its row or list item. */
  text: string;
}

function controlsOf(lines: Line[], around?: string): Control[] {
  return lines.flatMap((line) => {
    const context = line.role === 'row' || line.role === 'listitem' ? deepWordsOf(line) : around;
    const inner = controlsOf([...inCells(line), ...(line.children ?? [])], context);
    return line.interactive ? [{ line, text: context ?? deepWordsOf(line) }, ...inner] : inner;
  });
}

async function topmost(op: Operation, lines: Line[]): Promise<Line | undefined> {
  const drawn = await withPageBoxes(op, lines);
  return drawn.sort(([, a], [, b]) => a.y - b.y)[0]?.[0] ?? lines[0];
}

function compile(action: NamedAction) {
  const { role, name_contains, name_matches, text_contains, text_matches, pick_from } = action;
  if (!(role ?? name_contains ?? name_matches ?? text_contains ?? text_matches)) {
    throw new Error('Give role, name_contains, name_matches, text_contains or text_matches.');
  }
  const nameTest = name_matches && compilePattern(name_matches, 'name_matches');
  const textTest = text_matches && compilePattern(text_matches, 'text_matches');
  const extract = pick_from ? capturePattern(pick_from, 'pick_from') : (text: string) => text;
  const contains = (text: string, part = '') => text.toLowerCase().includes(part.toLowerCase());
  return {
    accepts: ({ line: { role: own, name = '' }, text }: Control) =>
      (!role || own === role.toLowerCase()) &&
      contains(name, name_contains) &&
      contains(text, text_contains) &&
      (!nameTest || nameTest(name)) &&
      (!textTest || textTest(text)),
    amountOf: ({ text }: Control) => Number(/-?\d[\d,]*(\.\d+)?/.exec(extract(text) ?? '')?.[0].replaceAll(',', '')),
  };
}

/** Resolves a named action to one control, or says why it cannot. */
export async function resolveAction(op: Operation, outline: Line[], action: NamedAction): Promise<Resolution> {
  let rules;
  try {
    rules = compile(action);
  } catch (error) {
    return { state: 'invalid', lines: [], reason: messageOf(error) };
  }
  const { accepts, amountOf } = rules;
  const controls = controlsOf(outline).filter(accepts);
  let lines = controls.map(({ line }) => line);
  const { pick } = action;
  if (pick === 'first' || pick === 'last') lines = pick === 'first' ? lines.slice(0, 1) : lines.slice(-1);
  if (pick === 'top') lines = [(await topmost(op, lines)) ?? []].flat();
  if (pick === 'min' || pick === 'max') {
    const priced = controls
      .map((control) => ({ line: control.line, amount: amountOf(control) }))
      .filter(({ amount }) => !Number.isNaN(amount));
    const best = priced.reduce((found, { amount }) => Math[pick](found, amount), priced[0]?.amount ?? 0);
    if (priced.length) lines = priced.filter(({ amount }) => amount === best).map(({ line }) => line);
  }
  return { state: lines.length === 1 ? 'unique' : lines.length ? 'ambiguous' : 'missing', lines };
}
