import { valueText } from './values';

export { valueText };

const MOST_VARIABLES = 2000;

/** A scope's variables. Those that have not been initialised yet are left out. */
export function variablesOf(scope: object, longest: number): [string, string][] {
  return Object.getOwnPropertyNames(scope)
    .slice(-MOST_VARIABLES)
    .flatMap((name): [string, string][] => {
      try {
        return [[name, valueText(Reflect.get(scope, name), longest)]];
      } catch {
        return [];
      }
    });
}
