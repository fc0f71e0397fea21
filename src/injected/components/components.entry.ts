import * as changed from './changes';
import * as element from './element';
import { forgetOrigins, reading } from './internals';
import { held } from './owners';
import * as rendered from './renders';
import * as components from './tree';

export { answerInternals, answerOrigins, internalsQuestions, originQuestions } from './internals';
export { pathOf } from './element';
export { forgetSnapshot } from './changes';
export { forgetRenders, startRenders, stopRenders } from './renders';

export const factsOf = reading(element.factsOf);
export const stateOf = reading((id: number) => element.stateOf(held[id]));
export const tree = reading(components.tree);
export const watch = reading(changed.watch);
export const changes = reading(changed.changes);
export const renders = reading(rendered.renders);

/** Ends a read. */
export function release(): void {
  held.length = 0;
  forgetOrigins();
}
