import type { History } from './history';
import { isMarkup, raw } from './objects';
import type { Frame } from './recording';

// What Svelte's and Angular's compiled templates call.
const TEMPLATE_CALL =
  /^(ɵɵ(text|element|dom|advance|property|repeater|conditional|template)|set_(text|attribute|class|style|value)$|template_effect$)/;

const renders = new WeakMap<Frame, boolean>();

/** Whether a framework called a function to draw the page. */
export function isRender(history: History, frame: Frame): boolean {
  const known = renders.get(frame) ?? looksLikeRender(history, frame);
  renders.set(frame, known);
  return known;
}

function looksLikeRender(history: History, frame: Frame): boolean {
  const result = raw(frame.result);
  const name = history.functionOf(frame)?.name ?? '';
  if (isMarkup(result) || (Array.isArray(result) && isMarkup(result[0])) || /_(Template|HostBindings)$/.test(name))
    return true;
  const wrapper = history.functionOf(frame)?.parent;
  if (result === null && (/^[A-Z]/.test(name) || (!frame.caller && wrapper && !wrapper.owner))) return true;
  return history.stepsIn(frame).some(({ site }) => site.kind !== 'variable' && TEMPLATE_CALL.test(site.name));
}
