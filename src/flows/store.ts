import fs from 'node:fs/promises';
import path from 'node:path';
import { parseExpressionAt, type Expression } from 'acorn';
import { ToolError, ignore, toToolError } from '../base/errors';
import { isInside } from '../base/files';
import { clip, encodingOf, plural } from '../base/text';
import type { PathGuard } from '../tools/paths';
import { readFlow, stepText, type Flow } from './format';

export const FLOW_FOLDER = '.web-debug/flows';

/** A saved flow, as lists show it. Lines are those of its file, from 1. */
export interface FlowEntry {
  name: string;
  path: string;
  /** Its size, or why it cannot be read. */
  about: string;
  /** Absent if it cannot be read. */
  steps?: { text: string; line?: number }[];
}

/** A path from the workspace folder, if it is inside. */
export const shownPath = (file: string, { roots: [root] }: PathGuard): string =>
  root && isInside(root, file) ? path.relative(root, file).replaceAll(path.sep, '/') : file;

async function savedNames(paths: PathGuard): Promise<string[]> {
  const files = (await fs.readdir(paths.readable(FLOW_FOLDER)).catch(ignore)) ?? [];
  return files.flatMap((file) => /^([^.].*)\.json$/.exec(file)?.[1] ?? []).sort();
}

/** The file of a flow that is given by its path, or else by its name. */
export async function findFlow(
  { name = '', path: given }: { name?: string; path?: string },
  paths: PathGuard,
): Promise<string> {
  if (given !== undefined) return paths.existingFile(given);
  const names = await savedNames(paths);
  if (names.includes(name)) return paths.existingFile(`${FLOW_FOLDER}/${name}.json`);
  const remedy = names.length ? `Saved flows: ${clip(names.join(', '), 500)}.` : 'Save one first.';
  throw new ToolError('E_NOT_FOUND', `There is no flow "${name}"`, remedy);
}

/** The line at which each step and each expectation starts, in a file that `readFlow` has accepted. */
export async function linesIn(file: string): Promise<Record<'steps' | 'expect', (number | undefined)[]>> {
  const bytes = await fs.readFile(file);
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  const root: Expression = parseExpressionAt(text, 0, { ecmaVersion: 'latest', locations: true });
  const linesOf = (name: keyof Flow) =>
    (root.type === 'ObjectExpression' ? root.properties : []).flatMap((one) =>
      one.type === 'Property' &&
      one.key.type === 'Literal' &&
      one.key.value === name &&
      one.value.type === 'ArrayExpression'
        ? one.value.elements.map((element) => element?.loc?.start.line)
        : [],
    );
  return { steps: linesOf('steps'), expect: linesOf('expect') };
}

/** The flows of the first workspace folder, by name. */
export async function listFlows(paths: PathGuard): Promise<FlowEntry[]> {
  const describe = async (name: string): Promise<FlowEntry> => {
    const entry = { name, path: paths.absolute(`${FLOW_FOLDER}/${name}.json`) };
    try {
      const file = paths.existingFile(entry.path);
      const { steps, expect = [] } = await readFlow(file);
      const lines = await linesIn(file);
      const problems = steps.flatMap((step) => step.problems ?? []);
      const expected = expect.length ? `, ${plural(expect.length, 'expectation')}` : '';
      return {
        ...entry,
        about: `${plural(steps.length, 'step')}, ${plural(problems.length, 'problem')} recorded${expected}`,
        steps: steps.map((step, at) => ({ text: clip(stepText(step), 160), line: lines.steps[at] })),
      };
    } catch (error) {
      return { ...entry, about: toToolError(error).problem };
    }
  };
  return Promise.all((await savedNames(paths)).map(describe));
}
