import { estimateTokens, lines, plural, quote } from '../base/text';
import { declaredName } from '../devtools/functions';
import { outcomeOf } from '../network/request-fields';
import type { PageDocument } from '../page/document';
import type { Operation } from '../page/operation';
import { callInDocument } from '../page/scripts';
import type { SitePosition, TracedCall, UnheardEvent } from '../protocol/trace';
import { ANSWER_TOKENS, gapLines, gapsOf, inputOf, type Gaps, type Input } from './gaps';
import { MAIN_WORLD, RecordingReader, lineOf, type LineValues, type SourceLine, type TraceServices } from './reader';
import { TokenBudget, withShortPaths } from './short-paths';
import { chainLines, chainOf, lineText, requestText, valuesText, type Chain } from './trail';

const TOKENS = { frame: 120, guard: 220 };
const OTHER_CALLS_SHARE = 0.25;
const MIN_DETAIL_SCORE = 0.2;
const MAX_INDENT = 6;
const MAX_PARAMETERS = 4;

/** A test that a call passed through, or something that it changed. */
interface CallLine extends LineValues {
  kind: 'branch' | 'effect';
  /** The test that ended the call. */
  ended?: boolean;
}

export interface Call extends SourceLine {
  name: string;
  /** How many of the listed calls it is inside. */
  depth: number;
  count?: number;
  event?: string;
  arguments: LineValues['values'];
  outcome: TracedCall['outcome'];
  result?: string;
  /** The line of the `return`, or the last line that it reached. */
  exit_line?: number;
  lines: CallLine[];
  requests?: string[];
}

export interface CallsAnswer extends Gaps {
  input?: Input;
  calls: Call[];
  /** Functions that there was no room to show in full. The more important come first. */
  other_calls: (SourceLine & { name: string })[];
  /** One of the user's functions ran in answer to a DOM event. */
  handled: boolean;
  /** How many calls of the user's functions there were. */
  total: number;
  rendered: { name: string; count: number }[];
  /** Where the element that got the input is written. */
  written_at?: SourceLine;
  /** Where the values came from that made a function throw, or a handler return early. */
  guard?: Chain;
  /** An event that a component emitted to no listener, where the component is used, and the listeners that it has. */
  unheard?: { event: string; used_at: SourceLine; listeners: SourceLine[] };
}

async function nameAt(reader: RecordingReader, at: SitePosition, running: string): Promise<string> {
  const text = await reader.sourceText(at);
  const isWritten =
    running.length > 2 && (text + (await reader.sourceText({ ...at, line: at.line - 1 }))).includes(running);
  const name = isWritten
    ? running
    : (declaredName(text, at.column) ?? /^[\w$]+(?=\s*[(<])/.exec(text.slice(at.column - 1))?.[0]);
  return name && !/^(if|for|while|switch|catch|function|async|return)$/.test(name) ? name : '';
}

async function describe(reader: RecordingReader, call: TracedCall): Promise<Call | undefined> {
  const { at, count, event, outcome, result } = call;
  const line = await reader.line(at);
  const requests = await Promise.all(
    call.requests.map(async (request) => {
      const record = await reader.request({ request });
      return record ? `${requestText(record)} ${outcomeOf(record)}` : `${request.method} ${request.url}`;
    }),
  );
  const parameters = (await reader.operands(call.parameters)).filter(
    ({ value }) => !/^(ƒ|undefined$|\w+ event$)/.test(value),
  );
  return (
    line && {
      ...line,
      code: undefined,
      name: await nameAt(reader, at, call.name),
      depth: 0,
      count: count > 1 ? count : undefined,
      event,
      arguments: parameters.slice(0, MAX_PARAMETERS),
      outcome,
      result,
      exit_line: (await reader.line(call.exit))?.line,
      lines: [],
      requests: requests.length ? requests : undefined,
    }
  );
}

function heading(call: Call): string {
  const { name, count, event, outcome, result, exit_line: exit } = call;
  const at = exit && exit !== call.line ? ` at ${call.path.split('/').at(-1)}:${exit}` : '';
  const end = {
    returned: ` returned${result === undefined ? '' : ` ${result}`}${at}`,
    ended: '',
    threw: ` threw${at}`,
    waiting: ` is still waiting${at}`,
  }[outcome];
  return `${name || 'function'}(${valuesText({ values: call.arguments })}) ${lineOf(call)}${count ? ` ×${count}` : ''}${event ? ` on ${event}` : ''}${end}`;
}

const namedLine = (line: SourceLine & { name: string }) => `${line.name} ${lineOf(line)}`.trim();

function detail(line: CallLine): string {
  return line.kind === 'effect'
    ? lineText(line)
    : `${lineText(line)}  → ${line.value}${line.ended ? ', which ended the call' : ''}`;
}

function callLines(call: Call): string[] {
  const indent = '  '.repeat(Math.min(call.depth, MAX_INDENT) + 1);
  const details = [...call.lines.map(detail), ...(call.requests ?? []).map((request) => `sent ${request}`)];
  return [indent + heading(call), ...details.map((text) => `${indent}  ${text}`)];
}

/** The best of the calls, and of the lines in them, that fit in `tokens`. */
async function select(
  reader: RecordingReader,
  traced: TracedCall[],
  tokens: number,
): Promise<Pick<CallsAnswer, 'calls' | 'other_calls'>> {
  const calls = await Promise.all(traced.map((call) => describe(reader, call)));
  const details = traced.flatMap(({ branches, effects }, index) => [
    ...branches.map((pass) => ({ index, pass, kind: 'branch' as const, ended: pass.ended })),
    ...effects.map((pass) => ({ index, pass, kind: 'effect' as const, ended: undefined })),
  ]);
  const ranked = [
    ...traced.map(({ score }, index) => ({ score, index, line: undefined })),
    ...(
      await Promise.all(
        details
          .filter(({ pass }) => pass.score >= MIN_DETAIL_SCORE)
          .map(async ({ index, pass, kind, ended }) => {
            const line = await reader.pass(pass);
            return line ? [{ score: pass.score * 0.999, index, line: { ...line, kind, ended } }] : [];
          }),
      )
    ).flat(),
  ].sort((a, b) => b.score - a.score);
  const shown = new Set<number>();
  const budget = new TokenBudget(tokens);
  for (const { index, line } of ranked) {
    const call = calls[index];
    if (!call || (line && (!shown.has(index) || call.lines.some((one) => one.line === line.line)))) continue;
    if (!line)
      Object.assign(call, {
        arguments: reader.shorten({ value: '', values: call.arguments }).values,
        result: call.result && reader.value(call.result),
      });
    const short = line && reader.shorten(line);
    if (!budget.take(short ? detail(short) : callLines(call).join('\n'), call, tokens * OTHER_CALLS_SHARE)) continue;
    if (short) call.lines.push(short);
    else shown.add(index);
  }
  const depthOf = (index: number): number => {
    const parent = traced[index]?.parent ?? -1;
    return parent < 0 ? 0 : depthOf(parent) + Number(shown.has(parent));
  };
  const others = ranked.flatMap(({ index, line }) => (line || shown.has(index) ? [] : (calls[index] ?? [])));
  return {
    calls: calls.flatMap((call, index) =>
      call && shown.has(index)
        ? [{ ...call, depth: depthOf(index), lines: call.lines.sort((a, b) => a.line - b.line) }]
        : [],
    ),
    other_calls: others
      .map(({ name, path, file, line, column }) => ({ name, path, file, line, column }))
      .filter((call) => budget.take(namedLine(call), call)),
  };
}

async function describeUnheard(reader: RecordingReader, { event, at, listeners }: UnheardEvent) {
  const [used, ...given] = await Promise.all([at, ...listeners].map((one) => reader.line(one)));
  return used && { event, used_at: used, listeners: given.filter((line) => line !== undefined) };
}

function unheardLines({ event, used_at: used, listeners }: NonNullable<CallsAnswer['unheard']>): string[] {
  return [
    `Nothing listens to the event ${quote(event, 80)}. The component is used at ${lineOf(used)}${listeners.length ? ', with these listeners:' : ''}`,
    ...listeners.map((line) => `  ${lineOf(line)}  ${line.code ?? ''}`),
  ];
}

/** The user's functions that ran since the tab's last action began. */
export async function calls(op: Operation, doc: PageDocument, services: TraceServices): Promise<CallsAnswer> {
  const [reader, trace] = await Promise.all([
    RecordingReader.open(op, doc, services),
    callInDocument(op, doc, 'trace-query.calls', [op.tab.state.actionHistory.last], MAIN_WORLD),
  ]);
  const tested = await reader.line(trace.guard.find(({ parent }) => parent < 0)?.at);
  const chain = await chainOf(reader, trace.guard, TOKENS.guard, tested);
  const guard = chain.hops.some((hop) => lineOf(hop) !== (tested && lineOf(tested)) || hop.ends) ? chain : undefined;
  const tokens = ANSWER_TOKENS - TOKENS.frame - (guard ? estimateTokens(chainLines(guard).join('\n')) : 0);
  return {
    input: trace.input && (await inputOf(reader, trace.input)),
    ...(await select(reader, trace.calls, tokens)),
    handled: trace.handled,
    total: trace.total,
    rendered: await Promise.all(
      trace.renders.map(async ({ at, name, count }) => ({ name: (await nameAt(reader, at, name)) || name, count })),
    ),
    written_at: await reader.line(trace.writtenAt),
    guard,
    unheard: trace.unheard && (await describeUnheard(reader, trace.unheard)),
    ...gapsOf(op.tab, trace.leftOut),
  };
}

export function renderCalls(answer: CallsAnswer): string {
  const { input, calls: listed, total, rendered, written_at: written, guard } = answer;
  const action = input ? `The ${input.type} on ${input.target}` : 'The last action';
  const isListed = (hop: SourceLine) =>
    listed.some((call) => call.lines.some((line) => line.ended && lineOf(line) === lineOf(hop)));
  const isHandled = answer.handled || !input;
  const opening = !total
    ? `${action} ran none of your functions.`
    : isHandled
      ? `${action} ran ${plural(total, 'call')} of your functions. The main ones, in order:`
      : `${action} ran no handler of yours. What else ran:`;
  const text = lines(
    opening,
    ...listed.flatMap(callLines),
    answer.other_calls.length > 0 && `Also ran: ${answer.other_calls.map(namedLine).join(', ')}`,
    rendered.length > 0 &&
      `Rendered: ${rendered.map(({ name, count }) => (count > 1 ? `${name} ×${count}` : name)).join(', ')}`,
    written && `The element is written at ${lineOf(written)}  ${isHandled ? '' : (written.code ?? '')}`.trimEnd(),
    ...(answer.unheard ? unheardLines(answer.unheard) : []),
    ...(guard
      ? [
          `What the ${listed.some(({ outcome }) => outcome === 'threw') ? 'failing line' : 'test that ended it'} depends on:`,
          ...chainLines(guard, guard.hops.find(isListed)),
        ]
      : []),
    !total && 'For what listens to the element and whether it is disabled or covered, call inspect.',
    ...gapLines(answer),
  );
  return withShortPaths(text, [
    ...listed,
    ...answer.other_calls,
    written,
    ...(guard?.hops ?? []),
    ...(guard?.other_lines ?? []),
  ]);
}
