import { shortUrl } from '../monitors/lines';
import { originOf } from '../monitors/views';
import type { RequestRecord } from '../protocol/monitor';
import type { Finding, TrailHop, ValueOrigin } from '../protocol/trace';
import { lineOf, type LineValues, type RecordingReader, type SourceLine } from './reader';
import { TokenBudget } from './short-paths';

/** A chain of lines that made a value: which of them to show, and how. */

export interface TrailEnd {
  value: string;
  kind: ValueOrigin['kind'];
  /** Continues the value: `is [1].price in the response of #4 GET /api/products`. */
  text: string;
  inferred?: boolean;
  /** For a response: the request, and the way to the value in its JSON. */
  request_id?: number;
  json_path?: string;
  /** For a response that is a JSON file of the workspace: the value's line. */
  at?: SourceLine;
}

export interface Hop extends LineValues {
  /** It decided whether a line ran. */
  condition?: boolean;
  /** It is tied to the hop before only by an equal value. */
  inferred?: boolean;
  /** What is suspicious about it. */
  findings?: { kind: Finding['kind']; text: string }[];
  ends?: TrailEnd[];
}

export interface Chain {
  hops: Hop[];
  /** Lines that only pass a value on, or that there was no room to show in full. The more important come first. */
  other_lines: SourceLine[];
}

export const MIN_SHOWN_SCORE = 0.3;
/** The share of the budget that is kept for lines shown by their position alone. */
const OTHER_LINES_SHARE = 0.22;
const MAX_OTHER_LINES = 12;
const MAX_VALUE_WIDTH = 14;

export const requestText = ({ id, method, url, pageUrl }: RequestRecord) =>
  `#${id} ${method} ${shortUrl(url, originOf(pageUrl) ?? '')}`;

async function describeEnd(reader: RecordingReader, origin: ValueOrigin): Promise<TrailEnd> {
  const { kind, value, inferred } = origin;
  const end = (text: string, extras = {}) => ({ value, kind, text, inferred, ...extras });
  if ('path' in origin) reader.noteNamed(origin.path || ('key' in origin ? origin.key : ''), value);
  switch (origin.kind) {
    case 'response': {
      const record = await reader.request(origin);
      const { request, path } = origin;
      const name = record ? requestText(record) : request && `${request.method} ${request.url}`;
      const whole = name ? `the response of ${name}` : 'JSON that a library parsed';
      const at = record && (await reader.lineInResponse(record, path));
      const text = `is ${path ? `${path} in ` : ''}${whole}${at ? `, at ${lineOf(at)}` : ''}`;
      return end(text, { request_id: record?.id, json_path: path, at });
    }
    case 'storage':
      return end(`is ${origin.path ? `${origin.path} in ` : ''}${origin.area} ${JSON.stringify(origin.key)}`);
    case 'input':
      return end(`is input from ${origin.name}`);
    case 'url':
      return end(`is from the URL: ${origin.name}`);
    case 'browser':
      return end(`is from the browser: ${origin.name}`);
    case 'literal':
      return end('is a literal');
    case 'library':
      return end(`comes out of ${origin.name}, which is not traced; the trail ends here`);
    case 'left_out':
      return end('was computed in a part of the run that was left out; the trail ends here');
    case 'unknown':
      return end('was handed over by code that is not traced; the trail ends here');
  }
}

async function describeFinding(reader: RecordingReader, finding: Finding): Promise<string> {
  switch (finding.kind) {
    case 'concatenation':
      return 'A string is added to a number, which joins them as text.';
    case 'not_a_number':
      return 'NaN starts here.';
    case 'mixed_comparison':
      return 'A string is compared with a number, so they are never equal.';
    case 'missing_property':
      return `The object has no ${JSON.stringify(finding.key)}${finding.keys.length ? `, only ${finding.keys.join(', ')}` : ''}.`;
    case 'dropped':
      return `This dropped ${finding.count} of ${finding.of}${finding.example ? `, such as ${reader.value(finding.example, 80)}` : ''}.`;
    case 'race': {
      const [older, newer] = await Promise.all(
        [finding.older, finding.newer].map(async (json) => json && reader.request(json)),
      );
      const overwritten = reader.value(finding.overwritten);
      return older && newer
        ? `Race: the reply to ${requestText(older)} came late, and overwrote ${overwritten} from the newer ${requestText(newer)}.`
        : `Race: this call began first and ended last, and overwrote ${overwritten} from a newer one.`;
    }
    case 'stale': {
      const [was, now] = [finding.was, finding.now].map((value) => reader.value(value, 40));
      const [at, list] = await Promise.all([reader.line(finding.changedAt), reader.line(finding.listAt)]);
      const change = `${now === '?' ? 'changed' : `became ${now}`}${at ? ` at ${lineOf(at)}` : ''}`;
      return {
        closure: `Stale closure: it still sees ${was}, though the source ${change}.`,
        dependencies: `Stale: it last ran with ${was}, which ${change}. Its dependencies${list ? ` at ${lineOf(list)}` : ''} miss that.`,
        initial: `Stale: the state keeps its first value ${was}, though the argument ${change}.`,
        copy: `Stale: ${was} was read before its source ${change}, and not read again.`,
      }[finding.cause];
    }
  }
}

export function valuesText({ values }: Pick<LineValues, 'values'>): string {
  return values.map(({ name, value }) => `${name}: ${value}`).join(', ');
}

/** `src/cart.ts:9  total = price + shipping   price: 40, shipping: "53"` */
export function lineText(line: LineValues): string {
  return `${lineOf(line)}  ${line.code ?? ''}   ${valuesText(line)}`.trimEnd();
}

function hopLines(hop: Hop, width: number, isShown = false): string[] {
  const row = (value: string, text: string, inferred?: boolean) =>
    `  ${value.padEnd(width)}  ${text}${inferred ? '  (inferred from equal values)' : ''}`;
  const isLiteral = (end: TrailEnd) => end.kind === 'literal';
  return [
    ...(isShown
      ? []
      : [
          row(
            hop.value,
            lineText(hop) +
              (hop.ends?.some((end) => isLiteral(end) && end.value === hop.value) && !hop.values.length
                ? '  (a literal)'
                : ''),
            hop.inferred,
          ),
        ]),
    ...(hop.findings ?? []).map(({ text }) => `    ! ${text}`),
    ...(hop.ends ?? []).filter((end) => !isLiteral(end)).map((end) => row(end.value, end.text, end.inferred)),
  ];
}

/** `src/a.ts:4, src/a.ts:19, src/b.ts:7` */
export const lineList = (lines: SourceLine[]) => lines.map(lineOf).join(', ');

/** `shown` is a hop whose line stands just above these. */
export function chainLines({ hops: all, other_lines: others }: Chain, shown?: Hop): string[] {
  const hops = all.filter((hop) => hop !== shown);
  const width = Math.max(0, ...hops.map(({ value }) => (value.length > MAX_VALUE_WIDTH ? 0 : value.length)));
  return [
    ...(shown ? hopLines(shown, width, true) : []),
    ...hops.flatMap((hop) => hopLines(hop, width)),
    ...(others.length ? [`Also on the way: ${lineList(others)}`] : []),
  ];
}

/** Each hop after the one that uses it, and of two branches the one with the better hop first. */
function inTrailOrder(found: TrailHop[]): number[] {
  const best = found.map(({ score }) => score);
  found.forEach(({ score, parent }) => {
    for (let at = parent, depth = 0; at >= 0 && depth < found.length; at = found[at]?.parent ?? -1, depth++)
      best[at] = Math.max(best[at] ?? 0, score);
  });
  const visit = (parent: number): number[] =>
    [...found.keys()]
      .filter((index) => found[index]?.parent === parent)
      .sort((a, b) => (best[b] ?? 0) - (best[a] ?? 0))
      .flatMap((index) => [index, ...visit(index)]);
  return [...new Set([...visit(-1), ...found.keys()])];
}

/** The best of the hops that fit in `tokens`. `known` is a line that the answer shows already. */
export async function chainOf(
  reader: RecordingReader,
  found: TrailHop[],
  tokens: number,
  known?: SourceLine,
): Promise<Chain> {
  const passes = await Promise.all(found.map((hop) => reader.pass(hop)));
  const ends = await Promise.all(
    found.map(({ origins }) => Promise.all(origins.map((origin) => describeEnd(reader, origin)))),
  );
  const shown = new Map<number, Hop>();
  const others: SourceLine[] = [];
  const told = new Set<string>();
  const isUntold = (text: string) => !told.has(text) && told.add(text);
  const budget = new TokenBudget(tokens);
  for (const [index, { role, score, inferred, findings }] of found.entries()) {
    const pass = passes[index];
    if (!pass || !isUntold(lineOf(pass))) continue;
    const ownEnds = (ends[index] ?? [])
      .filter(({ text, value }) => !told.has(value + text))
      .map((end) => ({ ...end, value: reader.value(end.value) }));
    const hop: Hop = {
      ...reader.shorten(pass),
      condition: role === 'condition' || undefined,
      inferred,
      findings: findings.length
        ? await Promise.all(findings.map(async (one) => ({ kind: one.kind, text: await describeFinding(reader, one) })))
        : undefined,
      ends: ownEnds.length ? ownEnds : undefined,
    };
    const isKnown = known !== undefined && lineOf(known) === lineOf(pass);
    const hasNews = hop.findings !== undefined || ownEnds.some(({ kind }) => kind !== 'literal');
    if (isKnown && !hasNews && !hop.values.length) continue;

    const isWorthIt = isKnown || (hasNews || inferred || role !== 'pass' ? score >= MIN_SHOWN_SCORE : false);
    if (isWorthIt && budget.take(hopLines(hop, 0).join('\n'), pass, tokens * OTHER_LINES_SHARE)) {
      shown.set(index, hop);

      for (const { text, value } of ends[index] ?? []) told.add(value + text);
    } else if (!isKnown) others.push({ path: pass.path, file: pass.file, line: pass.line, column: pass.column });
  }
  // A hop that is reached through an inferred one is no more certain than that.
  for (const [index, hop] of shown) {
    for (
      let at = found[index]?.parent ?? -1, depth = 0;
      at >= 0 && !shown.has(at) && depth < found.length;
      at = found[at]?.parent ?? -1, depth++
    )
      hop.inferred ||= found[at]?.inferred;
  }
  return {
    hops: inTrailOrder(found).flatMap((index) => shown.get(index) ?? []),
    other_lines: others.slice(0, MAX_OTHER_LINES).filter((line) => budget.take(lineOf(line), line)),
  };
}
