import { FRAME_PREFIX } from '../../protocol/trace-sites';
import { valueText } from './values';

export { valueText };

const MAX_VARIABLES = 2000;

/** A scope's variables. Those that have not been initialised yet are left out. */
export function variablesOf(scope: object, maxLength: number): [string, string][] {
  return Object.getOwnPropertyNames(scope)
    .filter((name) => !name.startsWith(FRAME_PREFIX))
    .slice(-MAX_VARIABLES)
    .flatMap((name): [string, string][] => {
      try {
        return [[name, valueText(Reflect.get(scope, name), maxLength)]];
      } catch {
        return [];
      }
    });
}
