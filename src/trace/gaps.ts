import { plural } from '../base/text';
import type { Tab } from '../browser/tab';
import { shortUrl } from '../monitors/lines';
import { originOf } from '../monitors/views';
import type { UserInput } from '../protocol/trace';
import { lineOf, type RecordingReader, type SourceLine } from './reader';

const MAX_NAMED_SCRIPTS = 3;

/** The estimate errs high, so an answer of this size stays within 1,500 real tokens. */
export const ANSWER_TOKENS = 1450;

/** What an answer could not see. */
export interface Gaps {
  /** How many values the recording had no room for. */
  left_out?: number;
  untraced?: { url: string; reason: string }[];
}

export function gapsOf(tab: Tab, leftOut: number): Gaps {
  const origin = originOf(tab.url) ?? '';
  const untraced = [...tab.state.tracer.untraced].map(([url, reason]) => ({ url: shortUrl(url, origin), reason }));
  return { left_out: leftOut || undefined, untraced: untraced.length ? untraced : undefined };
}

export function gapLines({ left_out: leftOut, untraced = [] }: Gaps): string[] {
  const more = untraced.length - MAX_NAMED_SCRIPTS;
  return [
    ...(leftOut
      ? [`Left out: ${leftOut.toLocaleString('en')} values, from the middle of long loops and the oldest actions.`]
      : []),
    ...untraced.slice(0, MAX_NAMED_SCRIPTS).map(({ url, reason }) => `Not traced: ${url}, because ${reason}.`),
    ...(more > 0 ? [`${plural(more, 'more script')} could not be traced.`] : []),
  ];
}

export interface Input {
  type: string;
  target: string;
  handler?: SourceLine;
}

export async function inputOf(reader: RecordingReader, { type, target, handler }: UserInput): Promise<Input> {
  return { type, target, handler: await reader.line(handler) };
}

export function inputText({ type, target, handler }: Input): string {
  return `${type} on ${target}${handler ? ` (${lineOf(handler)})` : ''}`;
}
