import { estimateTokens } from '../base/text';
import type { SourceLine } from './reader';

const MIN_SAVING = 10;

const tailOf = (path: string) => path.split('/').slice(-2).join('/');

/** What a path costs in an answer that has shown it before. */
export const repeatedPath = (path: string) =>
  path.length - tailOf(path).length >= MIN_SAVING ? `…/${tailOf(path)}` : path;

/** Writes a long path in full only the first time, unless another of the answer's paths ends the same way. */
export function withShortPaths(text: string, lines: (Pick<SourceLine, 'path'> | undefined)[]): string {
  const paths = [...new Set(lines.flatMap((line) => line?.path ?? []))];
  return paths.reduce((result, path) => {
    const short = repeatedPath(path);
    if (paths.some((other) => other !== path && other.endsWith(tailOf(path)))) return result;
    const first = result.indexOf(`${path}:`) + path.length;
    return result.slice(0, first) + result.slice(first).replaceAll(`${path}:`, () => `${short}:`);
  }, text);
}

/** Estimates what texts will cost once their paths are shortened. */
export class TokenBudget {
  private readonly paths = new Set<string>();

  constructor(public left: number) {}

  /** Takes the cost of a text about a file, if `reserve` tokens are still left after that. */
  take(text: string, { path }: SourceLine, reserve = 0): boolean {
    const cost = estimateTokens(this.paths.has(path) ? text.replaceAll(path, repeatedPath(path)) : text) + 1;
    if (cost > this.left - reserve) return false;
    this.left -= cost;
    this.paths.add(path);
    return true;
  }
}
