import type { UnheardEvent } from '../../protocol/trace';
import { firstFrom, type History, type Step } from './history';
import { entriesOf, isObject, peek } from './objects';
import { placeOf } from './places';
import { isCall, positionOf } from './sites';

const LISTENER = /^on[A-Z]/;

/** Vue takes `save-all` and `saveAll` for one event, and `.once` adds a suffix to its listener's name. */
const normalized = (name: string) => name.replace(/Once$|-/g, '').toLowerCase();

function declares(vnode: unknown, event: string): boolean {
  const declared = entriesOf(peek(peek(vnode, 'component'), 'emitsOptions'));
  return declared.some(([name]) => normalized(name) === normalized(event));
}

/** An event that a Vue component emitted to no listener. `markup` is that around the control, innermost first. */
export function unheardEvent(history: History, since: number, markup: Step[]): UnheardEvent | undefined {
  for (const step of history.steps.slice(firstFrom(history.steps, since))) {
    if (!isCall(step.site) || !/^\$?emits?$/.test(step.site.name) || history.framesUnder(step).length) continue;
    const event = history.child(step, 1)?.value;
    if (typeof event !== 'string') continue;
    const use = markup.find(({ value }) => declares(value, event));
    if (!use) continue;
    const given = entriesOf(peek(use.value, 'props')).filter(([name, value]) => LISTENER.test(name) && isObject(value));
    if (given.some(([name]) => normalized(name.slice(2)) === normalized(event))) continue;
    const props = use.site.children[2];
    const listeners = (props?.keys ?? []).flatMap((key, index) => {
      const site = props?.children[index];
      const word = key && LISTENER.test(key) && key.slice(2).replace(/^./, (first) => first.toLowerCase());
      return site && word ? { ...positionOf(site.line ? site : use.site), words: [`@${word}`] } : [];
    });
    return { event, at: placeOf(use), listeners };
  }
  return undefined;
}
