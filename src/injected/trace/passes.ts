import { CHANGED_SINCE, type Operand, type Pass } from '../../protocol/trace';
import type { History, Step } from './history';
import { UNKNOWN, isMarkup, isObject, peek, preview, raw } from './objects';
import { placeOf } from './places';
import { changesTo } from './properties';
import type { Frame } from './recording';
import { isCall, positionOf, type Site } from './sites';

const MAX_OPERANDS = 12;

/** Objects are kept by reference, so one that has been changed since would otherwise show what it did not hold then. */
export function valueAt(history: History, value: unknown, seq: number): string {
  const text = preview(value);
  const hasChanged =
    isObject(value) && /[[{(]/.test(text) && changesTo(history, value).some(({ step }) => step.seq > seq);
  return text + (hasChanged ? CHANGED_SINCE : '');
}

/** The variables, properties and call results that an expression used. */
export function operandsOf(history: History, top: Step): Operand[] {
  const operands: Operand[] = [];
  const visit = (step: Step | undefined) => {
    if (!step || operands.length >= MAX_OPERANDS) return;
    const { site, value, seq } = step;
    // Vue maps the slot that caches a `v-model` handler to the name of the model.
    if (site.kind === 'member' && site.children[0]?.name === '_cache') return;
    const isData =
      value !== UNKNOWN && typeof value !== 'function' && !isMarkup(value) && !(raw(value) instanceof Node);
    const isRead = site.kind === 'variable' || site.kind === 'member';
    // A signal is read through a call: `count()`, or `get(count)` in compiled code.
    const readsSignal =
      isCall(site) &&
      site.children.length === 2 &&
      site.children[1]?.kind === 'variable' &&
      (site.name === 'get' || peek(history.child(step, 1)?.value, 'reactions') !== UNKNOWN);
    const isGetter =
      isCall(site) && site.kind !== 'new' && ((step !== top && site.children.length === 1) || readsSignal);
    const named = isGetter && readsSignal ? (site.children[1] ?? site) : site;
    if ((isRead || isGetter) && isData && site.line && named.name !== 'this' && named.name)
      operands.push({
        ...positionOf(named.line ? named : site),
        name: named.name,
        value: valueAt(history, value, seq),
      });
    // A bundler puts a constant's value in its place, and maps that to the constant's name.
    if (site.kind === 'literal' && site.line && step !== top && typeof value === 'number')
      operands.push({ ...positionOf(site), name: '', value: preview(value) });
    if (isGetter && readsSignal) return;
    const [first, ...others] = history.children(step);
    const receiver = raw(first?.value);
    const isReceiver =
      site.kind === 'method' && (!isObject(receiver) || Array.isArray(receiver) || receiver instanceof RegExp);
    const isTarget = site.kind === 'assign' && site.name === '=';
    if (isTarget) return visit(others[0]);
    if (
      isCall(site)
        ? isReceiver || (first && isCall(first.site))
        : site.kind !== 'member' || (first?.site.kind !== 'variable' && first?.site.kind !== 'member')
    )
      visit(first);
    if (site.kind === 'member' && !site.name && isData && site.line) visit(others[0]);
    else if (site.kind !== 'member')
      (isMarkup(value) && /jsx/i.test(site.name) ? others.slice(1, 2) : others).forEach(visit);
  };
  visit(top);
  return operands;
}

/** A step as a result shows it. */
export function passOf(history: History, step: Step, value = step.value): Pass {
  return { at: placeOf(step), value: valueAt(history, value, step.seq), operands: operandsOf(history, step) };
}

export function parametersOf(history: History, site: Site, frame: Frame): Operand[] {
  return (site.parameters ?? []).map(([name, , , source, line, column], slot) => ({
    script: site.script,
    source,
    line,
    column,
    name,
    value: valueAt(history, frame.args[slot], frame.seq),
  }));
}
