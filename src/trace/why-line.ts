import { lines } from '../base/text';
import type { Location } from '../devtools/debugger/breakpoints';
import type { PageDocument } from '../page/document';
import type { Operation } from '../page/operation';
import { callInDocument } from '../page/scripts';
import { ANSWER_TOKENS, gapLines, gapsOf, type Gaps } from './gaps';
import { MAIN_WORLD, RecordingReader, lineOf, type SourceLine, type TraceServices } from './reader';
import { withShortPaths } from './short-paths';
import { chainLines, chainOf, lineText, type Chain } from './trail';
import { noCodeAt, placesOf } from './values';

const FRAME_TOKENS = 120;

export interface LineAnswer extends Chain, Gaps {
  /** The line that was asked about. */
  at: SourceLine;
  /** If it has not, the chain is that of the test which kept it from running. */
  ran: boolean;
}

/** Follows the values of a line back through the recording. `value` is text that the wanted pass made. */
export async function whyLine(
  op: Operation,
  doc: PageDocument,
  { location, value }: { location: Location; value?: string },
  services: TraceServices,
): Promise<LineAnswer> {
  const { places, path } = await placesOf(op, doc, location, services);
  const [reader, trail] = await Promise.all([
    RecordingReader.open(op, doc, services),
    callInDocument(op, doc, 'trace-query.whyLine', [places, value], MAIN_WORLD),
  ]);
  const at = await reader.line(trail.writtenAt);
  if (!at) throw noCodeAt(path, location.line);
  return {
    at,
    ran: trail.found === 'element',
    ...(await chainOf(reader, trail.hops, ANSWER_TOKENS - FRAME_TOKENS, at)),
    ...gapsOf(op.tab, trail.leftOut),
  };
}

export function renderWhyLine(answer: LineAnswer): string {
  const { at, ran, hops } = answer;
  const own = ran ? hops.find((hop) => lineOf(hop) === lineOf(at)) : undefined;
  const text = lines(
    lineText({ value: '', values: [], ...at, ...own }),
    !ran && `It has not run${hops.length ? '. What kept it from running:' : ', and nothing called its function.'}`,
    ...chainLines(answer, own),
    ...gapLines(answer),
  );
  return withShortPaths(text, [at, ...hops, ...answer.other_lines]);
}
