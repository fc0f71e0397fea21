// Finds the tag in source text that rendered an element, where the framework records no position.
import type { Sketch } from '../../protocol/components';

/** A tag of a template, or a call that creates an element. */
export interface Tag {
  name: string;
  isComponent: boolean;
  /** Null for a value that is computed. */
  attributes: Map<string, string | null>;
  hasSpread: boolean;
  /** The fixed text directly inside it. */
  texts: string[];
  /** The offsets of the start tag. */
  start: number;
  end: number;
  parent?: Tag;
}

export interface Match {
  tag: Tag;
  /** What agrees, less what differs. */
  score: number;
  /** Something that it has in the source is different in the page. */
  conflicts: boolean;
  hasSameText: boolean;
}

const WEIGHTS = { name: 4, id: 4, literal: 2, present: 1, text: 3, conflict: -4 };
/** Attributes that the framework or the page rewrites or consumes. */
const UNSTABLE = /^(style|key|ref|value|checked|selected|hidden|disabled|is|slot|i18n.*)$/;
/** These render nothing of their own. */
const TRANSPARENT = /^(template|slot|ng-container|ng-template)$/;

export const normalName = (name: string): string => name.replaceAll('-', '').toLowerCase();

function nameScore({ name, isComponent }: Tag, sketch: Sketch): number | undefined {
  const [written, rendered] = [normalName(name), normalName(sketch.tag).replace(sketch.isComponent ? /\d+$/ : '', '')];
  if (written === rendered) return isComponent || !sketch.isComponent ? WEIGHTS.name : undefined;
  // `<component :is>` renders any tag, and an import or a registration may rename a component.
  if (written === 'component') return -1;
  if (!isComponent || !sketch.isComponent) return undefined;
  if (!rendered) return 0;
  return written.endsWith(rendered) || rendered.endsWith(written) ? WEIGHTS.name - 1 : -WEIGHTS.name;
}

/** `exact`: a prop that is written is always there, and one that is there was written. */
function compare(tag: Tag, sketch: Sketch, exact: boolean): Match | undefined {
  const base = nameScore(tag, sketch);
  if (base === undefined) return undefined;
  const rendered = new Map(Object.entries(sketch.attributes).map(([name, value]) => [normalName(name), value]));
  const points = [...tag.attributes].flatMap(([name, literal]) => {
    const value = rendered.get(name);
    if (literal === null || value === null) return value !== undefined ? WEIGHTS.present : exact ? WEIGHTS.conflict : 0;
    if (name === 'class') {
      const classes = value?.split(/\s+/) ?? [];
      return (literal.match(/\S+/g) ?? []).map((one) => (classes.includes(one) ? WEIGHTS.literal : WEIGHTS.conflict));
    }
    if (value === literal) return name === 'id' ? WEIGHTS.id : WEIGHTS.literal;
    return UNSTABLE.test(name) || (tag.hasSpread && value !== undefined) ? 0 : WEIGHTS.conflict;
  });
  const { text } = sketch;
  const texts =
    text === undefined ? [] : tag.texts.map((part) => (text.includes(part) ? WEIGHTS.text : WEIGHTS.conflict));
  const unwritten = exact && !tag.hasSpread ? [...rendered.keys()].filter((name) => !tag.attributes.has(name)) : [];
  const all = [...points, ...texts];
  return {
    tag,
    score:
      all.reduce((sum, one) => sum + one, base - unwritten.length) + (text && text === tag.texts.join(' ') ? 1 : 0),
    conflicts: all.includes(WEIGHTS.conflict),
    hasSameText: texts.includes(WEIGHTS.text),
  };
}

export function parentsOf(tag: Tag): Tag[] {
  const parents: Tag[] = [];
  for (let at = tag.parent; at; at = at.parent) if (!TRANSPARENT.test(at.name)) parents.push(at);
  return parents;
}

/** Nearer parents count for more. */
function parentScore(tag: Tag, { parents = [] }: Sketch, exact: boolean): number {
  const written = parentsOf(tag);
  return parents.reduce((sum, parent, depth) => {
    const tagAt = written[depth];
    const score = (tagAt && compare(tagAt, parent, exact)?.score) ?? -WEIGHTS.name;
    return sum + score / (depth + 2);
  }, 0);
}

export function siblingsOf(tag: Tag, tags: Tag[]): Tag[] {
  const [parent] = parentsOf(tag);
  const parentOf = (one: Tag): Tag | undefined =>
    one.parent && TRANSPARENT.test(one.parent.name) ? parentOf(one.parent) : one.parent;
  return tags.filter((other) => other.name === tag.name && parentOf(other) === parent);
}

/** A position tells only if as many were rendered as written: a loop or a condition shifts it. */
const isAt = (tag: Tag, among: Tag[], [index, count]: [number, number] = [0, -1]) =>
  among.length !== count || among[index] === tag;

/** The tags that fit best: one, unless nothing tells some apart. */
export function bestMatches(tags: Tag[], sketch: Sketch, exact = false): Match[] {
  const matches = tags.flatMap((tag) => compare(tag, sketch, exact) ?? []);
  const ranks = matches.map(({ tag, score }) => score + parentScore(tag, sketch, exact));
  const top = ranks.reduce((best, rank) => Math.max(best, rank), -Infinity);
  let best = matches.filter((_, at) => ranks[at] === top);
  const narrow = (test: (tag: Tag) => boolean) => {
    const left = best.length > 1 && best.length <= 200 ? best.filter(({ tag }) => test(tag)) : [];
    if (left.length) best = left;
  };
  for (const [depth, rendered] of [sketch, ...(sketch.parents ?? [])].entries()) {
    const at = (tag: Tag) => [tag, ...parentsOf(tag)][depth] ?? tag;
    narrow((tag) => isAt(at(tag), siblingsOf(at(tag), tags), rendered.sibling));
  }
  narrow((tag) =>
    isAt(
      tag,
      tags.filter(({ name }) => name === tag.name),
      sketch.overall,
    ),
  );
  return best;
}
