import { ToolError } from '../base/errors';
import { lines, plural } from '../base/text';
import type { Location } from '../devtools/debugger/breakpoints';
import type { PageDocument } from '../page/document';
import type { Operation } from '../page/operation';
import { callInDocument } from '../page/scripts';
import type { Pass, ScriptSource } from '../protocol/trace';
import type { Original } from '../sources/code';
import { gapLines, gapsOf, type Gaps } from './gaps';
import { MAIN_WORLD, RecordingReader, recordedScripts, type LineValues, type TraceServices } from './reader';
import { lineText, valuesText } from './trail';

const MAX_PASSES = 20;

export interface ValuesAnswer extends Gaps {
  path: string;
  line: number;
  code?: string;
  /** How many passes the recording holds. */
  count: number;
  /** The newest of them, oldest first. */
  passes: Pick<LineValues, 'value' | 'values'>[];
  /** For a line that never ran: the test that last kept it from running. */
  guard?: LineValues;
}

/** Each version of a file that a document has run, oldest first. */
async function versionsOf(
  op: Operation,
  doc: PageDocument,
  file: string,
  { monitors }: TraceServices,
): Promise<(ScriptSource & { original: Original })[]> {
  const versions = ((await recordedScripts(op, doc)) ?? []).map(async (script) => {
    const code = monitors.sources.rewrites.served(script);
    const sources = (await code?.sourcesOf(file)) ?? [];
    return code
      ? Promise.all(sources.map(async (source) => ({ script, source, original: await code.source(source) })))
      : [];
  });
  return (await Promise.all(versions)).flat();
}

async function describe(reader: RecordingReader, passes: Pass[]): Promise<LineValues[]> {
  const described = await Promise.all(passes.map((pass) => reader.pass(pass)));
  return described.flatMap((line) => (line ? [reader.shorten(line)] : []));
}

/** A line in each version of its file that a document has run. */
export async function placesOf(op: Operation, doc: PageDocument, { file, line }: Location, services: TraceServices) {
  const versions = await versionsOf(op, doc, file, services);
  const latest = versions.at(-1)?.original;
  if (!latest) {
    throw new ToolError(
      'E_NOT_FOUND',
      `The page has run no traced code from ${file}`,
      'Give a path from the workspace root, of a file that runs in the browser.',
    );
  }
  const paths = new Set(versions.map(({ original }) => original.workspace?.path));
  if (paths.size > 1)
    throw new ToolError('E_INVALID_ARGS', `${file} could be ${[...paths].join(' or ')}`, 'Give more of its path.');
  // The line is counted in the file as it is now, and an earlier version may have had it elsewhere.
  const current = latest.workspace?.text;
  const places = versions.flatMap(({ script, source, original: { text } }) => {
    const moved = current && text && text.similarity(current) < 1 ? text.find(current, line) : line;
    return moved ? [{ script, source, line: moved }] : [];
  });
  return { places, path: latest.workspace?.path ?? file, current };
}

export const noCodeAt = (path: string, line: number) =>
  new ToolError(
    'E_NOT_FOUND',
    `${path}:${line} has no code that runs in the browser`,
    'Give a line with an expression or a statement.',
  );

/** The values at each recorded pass through a line. */
export async function values(
  op: Operation,
  doc: PageDocument,
  { file, line }: Location,
  services: TraceServices,
): Promise<ValuesAnswer> {
  const { places, path, current } = await placesOf(op, doc, { file, line }, services);
  const [reader, found] = await Promise.all([
    RecordingReader.open(op, doc, services),
    callInDocument(op, doc, 'trace-query.line', [places, MAX_PASSES], MAIN_WORLD),
  ]);
  if (!found.traced) throw noCodeAt(path, line);
  return {
    path,
    line,
    code: current?.code(line, 1),
    count: found.count,
    passes: (await describe(reader, found.passes)).map(({ value, values: operands }) => ({ value, values: operands })),
    guard: found.guard && (await describe(reader, [found.guard]))[0],
    ...gapsOf(op.tab, found.leftOut),
  };
}

/** For an editor: the latest passes of each line of a file that has run. */
export async function valuesInFile(
  op: Operation,
  doc: PageDocument,
  file: string,
  services: TraceServices,
  limit = 10,
): Promise<{ count: number; passes: LineValues[] }[]> {
  const latest = (await versionsOf(op, doc, file, services)).at(-1);
  if (!latest) return [];
  const { script, source } = latest;
  const [reader, found] = await Promise.all([
    RecordingReader.open(op, doc, services),
    callInDocument(op, doc, 'trace-query.file', [{ script, source }, limit], MAIN_WORLD),
  ]);
  return Promise.all(found.map(async ({ count, passes }) => ({ count, passes: await describe(reader, passes) })));
}

export function renderValues(answer: ValuesAnswer): string {
  const { path, line, code, count, passes, guard } = answer;
  const first = count - passes.length + 1;
  const shown = passes.length < count ? `. The last ${passes.length}:` : ':';
  return lines(
    `${path}:${line}  ${code ?? ''}`.trimEnd(),
    count ? `${plural(count, 'pass', 'passes')} recorded${shown}` : 'It has not run while recording.',
    ...passes.map((pass, at) => `  ${first + at}.  ${[pass.value, valuesText(pass)].filter(Boolean).join('   ')}`),
    guard && `Kept from running by ${lineText(guard)}  → ${guard.value}`,
    ...gapLines(answer),
  );
}
