import type { TrailHop } from '../../protocol/trace';
import { wanted } from './goals';
import type { History, Step } from './history';
import { UNKNOWN, isDistinctive, isMarkup, isObject, raw } from './objects';
import { passOf } from './passes';
import { has, sameLine } from './sites';
import { ancestors, type SliceNode } from './slice';

/** Turns the steps of a slice into lines of source, and ranks them. */

const MAX_HOPS = 80;
const MAX_ORIGINS = 3;
/** Only for the main trails is it worth saying that they end in code that is not traced. */
const MIN_DEAD_END_WEIGHT = 0.6;
/** Of the markup around an element, only the nearest is worth naming. */
const MIN_SURROUNDING_WEIGHT = 0.6;
/** What a line's weight is multiplied by, for what the line does. */
const INTEREST = { compute: 1, constant: 0.9, write: 0.9, condition: 0.95, pass: 0.4 };
const FINDING_BONUS = {
  concatenation: 1,
  not_a_number: 1,
  mixed_comparison: 1,
  stale: 1,
  race: 1,
  dropped: 0.5,
  missing_property: 0.1,
};

function interestOf({ step, answer, relation, write, parent }: SliceNode): keyof typeof INTEREST {
  const { site } = step;
  if (relation === 'caller') return 'pass';
  if (relation === 'condition') return 'condition';
  const value = raw(step.value);
  if (value instanceof Node || isMarkup(value) || typeof value === 'function') return 'pass';
  const changesNothing = site.kind === 'method' && typeof value === 'string' && answer.links[0]?.step.value === value;
  if (answer.computes && !changesNothing) return 'compute';
  const isConstant =
    (site.kind === 'literal' || (site.kind === 'other' && site.name === 'literal')) &&
    parent &&
    (!sameLine(parent.step.site, site) || parent.answer.writes) &&
    !isMarkup(parent.step.value);
  return isConstant ? 'constant' : write ? 'write' : 'pass';
}

function scoreOf(node: SliceNode): number {
  const bonus = Math.max(0, ...node.findings.map(({ kind }) => FINDING_BONUS[kind]));
  return node.weight * (INTEREST[interestOf(node)] + bonus);
}

const lineKey = ({ step: { site } }: SliceNode) => `${site.script}:${site.source}:${site.line}`;
const shownParent = (node: SliceNode) =>
  [...ancestors(node)].find((one) => one.step.site.line > 0 && lineKey(one) !== lineKey(node));

/** The outermost step of this pass through the line. */
function entryOf(node: SliceNode): SliceNode {
  let entry = node;
  for (const one of ancestors(node)) {
    if (
      one.step.frame !== node.step.frame ||
      (one.step.site.line && lineKey(one) !== lineKey(node)) ||
      entry.relation === 'condition'
    )
      break;
    const isInside = (inner: Step['site'] | undefined): boolean =>
      inner !== undefined && (inner === one.step.site || isInside(inner.parent));
    if (!isInside(entry.step.site)) break;
    if (
      one.step.site.line &&
      !(isMarkup(one.step.value) && !isMarkup(entry.step.value)) &&
      !(has(one.step.site, 'statement') && one.step.value === undefined) &&
      one.step.site.kind !== 'object' &&
      (one.step.site.kind !== 'array' || isObject(wanted(entry)))
    )
      entry = one;
  }
  return entry;
}

export function hopsOf(history: History, nodes: SliceNode[]): TrailHop[] {
  const lines = new Map<string, { best: SliceNode; all: SliceNode[] }>();
  for (const node of nodes) {
    // What has no position of its own counts for the line that used it.
    const shown = node.step.site.line ? node : node.origin || node.findings.length ? shownParent(node) : undefined;
    const isSurrounding = node.relation === 'caller' && isMarkup(node.step.value);
    if (!shown || (isSurrounding && node.weight < MIN_SURROUNDING_WEIGHT)) continue;
    const line = lines.get(lineKey(shown)) ?? { best: shown, all: [] };
    lines.set(lineKey(shown), line);
    line.all.push(node);
    const isPlainer =
      isObject(wanted(line.best)) &&
      !isObject(wanted(shown)) &&
      shown.step.site.kind !== 'literal' &&
      scoreOf(shown) >= 0.75 * scoreOf(line.best) &&
      !line.best.findings.length;
    if (
      isPlainer ||
      (scoreOf(shown) > scoreOf(line.best) &&
        (shown.findings.length || !isObject(wanted(shown)) || isObject(wanted(line.best))))
    )
      line.best = shown;
  }
  const lineScore = ({ all }: { all: SliceNode[] }) => Math.max(...all.map(scoreOf));
  const kept = [...lines].sort(([, a], [, b]) => lineScore(b) - lineScore(a)).slice(0, MAX_HOPS);
  const indexes = new Map(kept.map(([key], index) => [key, index]));
  return kept.map(([key, line]): TrailHop => {
    const { best, all } = line;
    const entry = entryOf(best);
    const value = wanted(entry) === UNKNOWN ? entry.step.value : wanted(entry);
    // A line can be on the trail twice. It comes before this one only if the pass that it shows does.
    const comesBefore = (one: SliceNode) => {
      const other = indexes.has(lineKey(one)) ? lines.get(lineKey(one))?.best : undefined;
      return (
        other !== undefined &&
        ![...ancestors(other)].includes(entry) &&
        (other.step.frame === one.step.frame || ![...ancestors(other)].some((above) => lineKey(above) === key))
      );
    };
    const parent = [...ancestors(best)].find(
      (one) => one.step.site.line > 0 && lineKey(one) !== key && comesBefore(one),
    );
    const interests = new Set(all.map(interestOf));
    const isShownLiteral = (node: SliceNode) => interestOf(node) === 'constant' || node.write !== undefined;
    const ended = all.filter(
      (node) =>
        node.origin &&
        (node.origin.kind !== 'literal' || isShownLiteral(node)) &&
        ((node.isDirect &&
          !isObject(wanted(node)) &&
          (node === best || isDistinctive(wanted(node))) &&
          node.weight >= MIN_DEAD_END_WEIGHT) ||
          !/^(library|unknown|left_out)$/.test(node.origin.kind)),
    );
    ended.sort((a, b) => Number([...ancestors(b), b].includes(entry)) - Number([...ancestors(a), a].includes(entry)));
    const findings = new Map(
      [best, ...all]
        .toReversed()
        .flatMap((node) =>
          node.findings
            .filter(({ kind }) => kind !== 'missing_property' || node.isDirect || node.origin)
            .map((finding) => [finding.kind, finding]),
        ),
    );
    const between = [best, ...ancestors(best)];
    return {
      ...passOf(history, entry.step, value),
      parent: parent ? (indexes.get(lineKey(parent)) ?? -1) : -1,
      score: lineScore(line),
      role:
        interestOf(entry) === 'condition'
          ? 'condition'
          : interests.size === 1 && interests.has('pass') && !findings.size
            ? 'pass'
            : 'compute',
      inferred: between.slice(0, parent ? between.indexOf(parent) : undefined).some((one) => one.inferred) || undefined,
      origins: [
        ...new Map(ended.flatMap(({ origin }) => (origin ? [[JSON.stringify(origin), origin] as const] : []))).values(),
      ].slice(0, MAX_ORIGINS),
      findings: [...findings.values()],
    };
  });
}
