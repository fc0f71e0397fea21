import type { Finding, ValueOrigin } from '../../protocol/trace';
import { controlLinks, type Dependencies } from './dependencies';
import { link, wanted, type Answer, type Link } from './goals';
import type { Step } from './history';
import { isObject, textOf } from './objects';
import { isCall, sameLine, type Site } from './sites';

/** Walks back from a few steps to all that they depend on, most interesting first. */

const MAX_NODES = 2000;
const MAX_PASSES_PER_SITE = 25;

const MIN_WEIGHT = 0.08;
const WEIGHT_PER_LINE = 0.97;
/** For an operand that does not hold the text in question, beside one that does. */
const UNRELATED_WEIGHT = 0.55;

export interface SliceNode extends Link {
  /** The node that used its value. */
  parent: SliceNode | undefined;
  /** The question is which object it was, and not what was in it. */
  identityOnly: boolean;
  /** Every link from the start was a value, so this is part of the subject itself. */
  isDirect: boolean;
  answer: Answer;
  origin?: ValueOrigin;
  findings: Finding[];
}

export function* ancestors(node: SliceNode): Generator<SliceNode> {
  for (let at = node.parent; at; at = at.parent) yield at;
}

function relates(one: Link, focus: string): boolean {
  const text = textOf(wanted(one));
  return (
    text !== undefined &&
    text !== '' &&
    one.step.site.kind !== 'literal' &&
    (text.includes(focus) || (text.length > 1 && focus.includes(text)))
  );
}

/** `focus` is the text on the page that the question is about. */
export function slice(dependencies: Dependencies, starts: Link[], focus?: string, maxNodes = MAX_NODES): SliceNode[] {
  const { history } = dependencies;
  const nodes: SliceNode[] = [];
  const waiting: SliceNode[] = [];
  const seen = new Set<string>();
  const passes = new Map<Site, Set<number>>();

  const enqueue = (links: Link[], parent?: SliceNode) => {
    const hasRelated = focus && links.some((one) => one.relation === 'value' && relates(one, focus));
    for (const one of links) {
      const isUnrelated =
        hasRelated && one.relation === 'value' && !isObject(wanted(one)) && !relates(one, focus) && !one.finding;
      const isNewLine = parent && !sameLine(parent.step.site, one.step.site) && one.step.site.line > 0;
      const weight =
        (parent?.weight ?? 1) *
        one.weight *
        (isNewLine ? WEIGHT_PER_LINE : 1) *
        (isUnrelated && parent?.step.site.kind !== 'operation' ? UNRELATED_WEIGHT : 1);
      if (weight < MIN_WEIGHT) continue;
      const identityOnly = isObject(wanted(one)) && (one.relation === 'choice' || parent?.identityOnly === true);
      const isDirect = one.relation === 'value' && (parent?.isDirect ?? true);
      const node = {
        ...one,
        weight,
        parent,
        identityOnly,
        isDirect,
        answer: { links: [] },
        findings: one.finding ? [one.finding] : [],
      };
      const at = waiting.findLastIndex((other) => other.weight < weight);
      waiting.splice(at + 1, 0, node);
    }
  };

  const isNew = ({ step, path, relation }: SliceNode) => {
    const key = `${step.site.id} ${step.seq} ${relation === 'caller'} ${path.map((level) => level.key?.toString()).join()}`;
    const own = passes.get(step.site) ?? new Set();
    if (seen.has(key) || (own.size >= MAX_PASSES_PER_SITE && !own.has(step.seq))) return false;
    seen.add(key);
    passes.set(step.site, own.add(step.seq));
    return true;
  };

  enqueue(starts);
  for (let node = waiting.pop(); node && nodes.length < maxNodes; node = waiting.pop()) {
    if (!isNew(node)) continue;
    nodes.push(node);
    const { step, parent, relation, write } = node;
    if (relation !== 'caller') node.answer = dependencies.explain(node, node.identityOnly);
    node.origin =
      node.answer.origin ?? (node.answer.links.length ? undefined : dependencies.origins.ofValue(wanted(node)));
    if (node.answer.finding) node.findings.push(node.answer.finding);
    const isOperand = (inner: Step) =>
      inner.frame === parent?.step.frame && inner.site.guard === parent.step.site.guard && relation !== 'condition';
    const isEffect = !parent && (isCall(step.site) || step.site.kind === 'assign');
    const withCaller = write !== undefined || relation === 'caller' || isEffect;
    const controls = withCaller || !isOperand(step) ? controlLinks(history, write ?? step, withCaller) : [];
    const sender = node.origin && node.isDirect ? dependencies.origins.senderOf(node.origin) : undefined;
    enqueue([...node.answer.links, ...controls, ...link(sender, [], { relation: 'choice', weight: 0.45 })], node);
  }
  return nodes;
}
