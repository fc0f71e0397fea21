import { invalidArgs } from '../../base/errors';
import { quote } from '../../base/text';
import type { SourceText } from '../../sources/source-text';
import { withGeneratedNames, type Renames } from './expressions';

export interface Location {
  file: string;
  line: number;
  column?: number;
}

export interface Breakpoint extends Location {
  id: number;
  /** The file as results show it. */
  path: string;
  /** The workspace file when `line` was last right, so that the breakpoint can follow its code through edits. */
  text?: SourceText;
  condition?: { written: string; code: string };
  /** A logpoint logs this and never pauses. */
  log?: { written: string; code: string };
  /** Where it was last bound in a loaded script. */
  bound?: { line: number; innerColumn?: number };
  /** Its file has loaded, whether or not the line has code. */
  loaded?: boolean;
  /** It is bound in an attached server. */
  onServer?: boolean;
  hits: number;
}

/** Reads `src/cart.ts:42` or `src/cart.ts:42:7`. */
export function parseLocation(location: string): Location {
  const [, file, line, column] = /^(.+?):(\d{1,9})(?::(\d{1,9}))?$/.exec(location.trim()) ?? [];
  if (!file || !Number(line)) {
    throw invalidArgs(
      `${quote(location, 200)} is not a location`,
      'Give file:line, such as src/cart.ts:42. Lines count from 1.',
    );
  }
  return { file, line: Number(line), column: Number(column) || undefined };
}

const SERVER_FILE = /(^|\/)(server\/|pages\/api\/|app\/(.*\/)?route\.[jt]s$|\+?server\.[cm]?[jt]s$)|\.server\.[jt]sx?$/;
const SERVER_CODE =
  /^\s*(["']use server["']|import ["']server-only["'])|(from |require\()["'](node:|(express|fastify|koa|next\/headers)["'])/;

/** Whether a file's name or imports show that no browser runs it. */
export function isServerOnly(path: string, lines: readonly string[] = []): boolean {
  return SERVER_FILE.test(path) || lines.slice(0, 50).some((line) => SERVER_CODE.test(line.slice(0, 300)));
}

/** Chrome allows one breakpoint per location, so one condition combines all the breakpoints and logpoints there. */
export function conditionFor(breakpoints: Breakpoint[], renames: Renames): string | undefined {
  if (breakpoints.every(({ condition, log }) => !condition && !log)) return undefined;
  const tests = breakpoints.map(({ id, condition, log }) => {
    const test = withGeneratedNames(condition?.code ?? 'true', renames);
    const then = log ? withGeneratedNames(`console.log(${log.code})`, renames) : 'return true';
    return `(()=>{try{if(${test})${then}}catch(error){console.warn("Breakpoint ${id} failed: "+error)}})()`;
  });
  return `[${tests.join()}].includes(true)`;
}

/** The names that are most like a file's, best first. */
export function nearestFiles(file: string, names: string[], most = 5): string[] {
  const pairs = (name: string) => {
    const base = name.toLowerCase().split(/[\\/]/).at(-1) ?? '';
    return new Set([...base].map((_, at) => base.slice(at, at + 2)));
  };
  const wanted = pairs(file);
  const likeness = (name: string) => {
    const own = pairs(name);
    return [...own].filter((pair) => wanted.has(pair)).length / (own.size + wanted.size);
  };
  return [...new Set(names)]
    .map((name) => ({ name, score: likeness(name) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, most)
    .map(({ name }) => name);
}
