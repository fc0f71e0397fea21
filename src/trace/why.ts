import { elementInfo, renderElement } from '../actions/element-info';
import { estimateTokens, lines, quote } from '../base/text';
import type { PageDocument, PageElement } from '../page/document';
import type { Operation } from '../page/operation';
import { callInDocument } from '../page/scripts';
import type { Trail } from '../protocol/trace';
import { ANSWER_TOKENS, gapLines, gapsOf, inputOf, inputText, type Gaps, type Input } from './gaps';
import { MAIN_WORLD, RecordingReader, lineOf, type SourceLine, type TraceServices } from './reader';
import { withShortPaths } from './short-paths';
import { serverTrailLines, type ServerTrail } from './server-hops';
import { chainLines, chainOf, lineText, type Chain, type Hop } from './trail';
import { translationHops } from './translations';

/** What the heading and the closing lines of an answer may take. */
const FRAME_TOKENS = 170;

export interface WhyQuestion {
  element?: PageElement & { matches?: number };
  /** A text or number that is shown, or that is missing. */
  value?: string;
}

export interface WhyAnswer extends Chain, Gaps {
  /** The element or the value, as the text names it. */
  subject: string;
  /**
   * - `element`: the user's code draws the element.
   * - `library_element`: a library draws it, inside a component that the user's code uses.
   * - `value`: only an equal value was found in the recording.
   * - `computed`: the value is not on the page, and this is where it was last computed.
   * - `other`: the element does not show the value. The trail is that of what it does show.
   * - `absent`: the value is not on the page, and a condition that keeps it off was found.
   * - `nothing`: no traced code made it.
   */
  found: Trail['found'];
  written_at?: SourceLine;
  last_changed_by?: Input | 'load';
  server?: ServerTrail;
}

/** Follows an element or a value back through the recording of its document. */
export async function why(
  op: Operation,
  doc: PageDocument,
  { element, value }: WhyQuestion,
  services: TraceServices,
): Promise<WhyAnswer> {
  const [reader, trail, summary] = await Promise.all([
    RecordingReader.open(op, doc, services),
    callInDocument(op, doc, 'trace-query.why', [element, value], MAIN_WORLD),
    element?.doc.call(op, 'summarize', element.id),
  ]);
  const written = await reader.line(trail.writtenAt);
  const { lastChange } = trail;
  const named = element && summary && renderElement(elementInfo(op, element, summary));
  const translated = await translationHops(reader, trail, value);
  const extra = estimateTokens(chainLines({ hops: translated, other_lines: [] }).join('\n'));
  const chain = await chainOf(reader, trail.hops, ANSWER_TOKENS - FRAME_TOKENS - extra, written);
  const known = chain.hops.flatMap((hop) => [hop, ...(hop.ends ?? []).flatMap(({ at }) => at ?? [])]).map(lineOf);
  return {
    subject: [value !== undefined && quote(value, 80), named].filter(Boolean).join(' in '),
    found: trail.found,
    written_at: written,
    ...chain,
    hops: [...chain.hops, ...translated.filter((hop) => !known.includes(lineOf(hop)))],
    last_changed_by: typeof lastChange === 'object' ? await inputOf(reader, lastChange) : lastChange,
    ...gapsOf(op.tab, trail.leftOut),
  };
}

function heading({ subject, found, written_at: written, server }: WhyAnswer, hop?: Hop): string {
  const place = written && lineText({ value: '', values: [], ...written, ...hop });
  switch (found) {
    case 'element':
      return place ? `${subject} is written at ${place}` : `${subject} comes from:`;
    case 'library_element':
      return `${subject} is a library's own element, drawn for your ${place ?? 'code'}`;
    case 'value':
      return `${subject} was last computed here, going by equal values:`;
    case 'computed':
      return `${subject} is not shown, and no test was found that keeps it off the page. It was last computed here, going by equal values:`;
    case 'other':
      return `${subject} is not shown. What the element shows instead ${place ? `is written at ${place}` : 'comes from:'}`;
    case 'absent':
      return `${subject} is not shown. What keeps it off the page:`;
    case 'nothing':
      if (server) return `No traced code in the page made ${subject}. It is in the response of #${server.request_id}.`;
      return (
        `No traced code made ${subject}. It is in the HTML that the server sent, a library made it, or it never appeared. ` +
        'Try the selector of an element that shows it, inspect for its markup and styles, or page_network for a response that holds it.'
      );
  }
}

export function renderWhy(answer: WhyAnswer): string {
  const { last_changed_by: change, found } = answer;
  const written = found === 'absent' ? undefined : answer.written_at;
  const own = written && answer.hops.find((hop) => lineOf(hop) === lineOf(written));
  const text = lines(
    heading(answer, own),
    ...chainLines(answer, own),
    ...(answer.server ? serverTrailLines(answer.server) : []),
    found === 'library_element' && 'Its inside is not traced. For its styles and listeners, call inspect.',
    change && found !== 'nothing' && `Last changed by: ${change === 'load' ? 'the page load' : inputText(change)}`,
    ...gapLines(answer),
  );
  return withShortPaths(text, [
    answer.written_at,
    ...answer.hops,
    ...answer.other_lines,
    typeof change === 'object' ? change.handler : undefined,
  ]);
}
