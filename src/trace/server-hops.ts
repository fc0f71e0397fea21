import { hasCode, messageOf } from '../base/errors';
import { isSecret } from '../base/secret-rules';
import { MASK, type Secrets } from '../base/secrets';
import { clip, oneLine } from '../base/text';
import type { Monitors } from '../monitors/monitors';
import type { Operation } from '../page/operation';
import type { RequestRecord } from '../protocol/monitor';
import type { ServerInfo } from '../protocol/server';
import { keysOf, reachedLocalServer } from '../server/correlation';
import type { RecordedStep } from '../server/node/line-recording';
import type { Variable } from '../server/probe/events';
import { valueText } from '../server/probe/format';
import type { Wanted } from '../server/probe/value-search';
import type { Servers } from '../server/servers';
import { originOf, type OriginLine } from '../server/value-origin';
import { STANDBY_MINUTES, type RecordedRequest } from '../server/value-tracing';
import { pathKeys } from './json-files';
import { chainLines, requestText, type Hop } from './trail';
import type { WhyAnswer, WhyQuestion } from './why';

/** The part of a trail that lies in the server which sent the value. */
export interface ServerTrail {
  request_id: number;
  /** How the lines were found, or why there are none. */
  note: string;
  /** The server's lines were recorded. Otherwise the note says what that takes. */
  recorded?: true;
  /** All are inferred from equal values. */
  hops: Hop[];
}

interface Services {
  monitors: Monitors;
  secrets: Secrets;
  servers: Servers;
}

interface Crossing {
  request: RequestRecord;
  wanted: Wanted;
}

const RECORDING_TIMEOUT_MS = 15_000;
const BODY_TIMEOUT_MS = 500;
const MAX_SEARCHED_BODIES = 8;
const MAX_TEXT_LENGTH = 200;
const MAX_LENGTH = { code: 110, value: 70, object: 40 };
const MAX_OPERANDS = 4;
const ATTACH = "To follow it into the server's code, call server attach, then ask again.";
const STATIC_FILE = /\.(html?|txt|csv|xml|svg|(?<!__data\.)json)(\?|$)/;

const isServed = (request: RequestRecord) => reachedLocalServer(request) && !STATIC_FILE.test(request.url);

/** The value at a path such as `items[1].price`. Where a property is missing, the object that lacks it. */
export function wantedAt(json: unknown, path: string): Wanted {
  let wanted: Wanted = { value: json };
  for (const key of pathKeys(path).map(String)) {
    const { value } = wanted;
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) break;
    wanted = { value: (value as Record<string, unknown>)[key], key: Array.isArray(value) ? undefined : key };
  }
  return wanted;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

async function crossingOf(
  op: Operation,
  trail: WhyAnswer,
  { element, value }: WhyQuestion,
  { monitors }: Services,
): Promise<Crossing | undefined> {
  const history = monitors.history(op.tab.id);
  const bodyOf = async (request: RequestRecord) => (await monitors.bodies.response(request, BODY_TIMEOUT_MS))?.text;
  const ends = trail.hops.flatMap(({ ends = [] }) => ends);
  for (const { request_id: id = 0, json_path: path = '' } of ends) {
    const request = history?.request(id);
    const body = request && isServed(request) ? await bodyOf(request) : undefined;
    if (request && body !== undefined) return { request, wanted: { ...wantedAt(parsed(body), path), path } };
  }

  // A framework hands server-rendered data to a component from code that is not traced.
  const handed = ends.find(({ kind }) => kind === 'unknown' || kind === 'library');
  if (!history || ends.some(({ kind }) => kind === 'response') || !(trail.found === 'nothing' || handed))
    return undefined;
  const shown =
    value ?? (await element?.doc.call(op, 'content', 'text', { root: element.id, showSecrets: false }))?.content;
  const text = oneLine(shown ?? '');
  if (!text || text.length > MAX_TEXT_LENGTH) return undefined;
  const requests = history.requests().filter((one) => isServed(one) && /^(document|fetch|xhr)$/.test(one.resourceType));
  const ofThisPage = requests.slice(
    Math.max(
      0,
      requests.findLastIndex((one) => one.resourceType === 'document' && !one.context),
    ),
  );
  for (const request of [...ofThisPage.slice(1).slice(-MAX_SEARCHED_BODIES).reverse(), ...ofThisPage.slice(0, 1)]) {
    const body = (await bodyOf(request)) ?? '';
    if (body.includes(text) || oneLine(body.replace(/<[^<>]*>/g, '')).includes(text))
      return { request, wanted: { text } };
  }
  return undefined;
}

/** The values that had a secret's name anywhere in the request. A trail shows them under other names too, or under none. */
function secretValuesIn(steps: RecordedStep[]): string[] {
  const variables = steps.flatMap(({ locals, operands, holders }) => [
    ...locals,
    ...operands,
    ...holders.map(({ path, value }): Variable => [path, value]),
  ]);
  return [...new Set(variables.filter(([name, value]) => isSecret(name, value)).map(([, value]) => value))];
}

function hopOf({ frame, value, operands }: OriginLine, secrets: Secrets, secretValues: string[]): Hop {
  const { path, file, line, column, code = '' } = frame;
  const isObject = (text: string) => /[[{]/.test(text[0] ?? '') || /^\w+ \{/.test(text);
  const plainFirst = operands
    .toSorted((a, b) => Number(isObject(a[1])) - Number(isObject(b[1])))
    .slice(0, MAX_OPERANDS);
  // A string is also masked inside an object's preview.
  const hide = (text: string) =>
    secretValues.includes(text)
      ? MASK
      : secretValues.reduce((rest, one) => (one.startsWith('"') ? rest.replaceAll(one, `"${MASK}"`) : rest), text);
  const shorten = (name: string, text: string) =>
    clip(secrets.mask({ [name]: hide(text) })[name] ?? '', isObject(text) ? MAX_LENGTH.object : MAX_LENGTH.value);
  const values = operands
    .filter((one) => plainFirst.includes(one))
    .map(([name, text]) => ({ name, value: shorten(name, text) }));
  const has = (pattern: RegExp) => values.some((one) => pattern.test(one.value));
  const isJoined = code.includes('+') && /^"[\d.]+"$/.test(value) && has(/^"[\d.]+"$/) && has(/^[\d.]+$/);
  return {
    path,
    file,
    line,
    column,
    code: clip(secrets.maskText(code, true), MAX_LENGTH.code),
    // A value is a secret if the variable that gets it is named as one.
    value: shorten(/([\w$]+)\s*(?::[^=]+)?=(?![=>])/.exec(code)?.[1] ?? '', value),
    values,
    inferred: true,
    findings: isJoined
      ? [{ kind: 'concatenation', text: 'A string is added to a number, which joins them as text.' }]
      : undefined,
  };
}

/** The recording of the request, or a sentence that says why there is none. */
async function record(
  op: Operation,
  { request, wanted }: Crossing,
  servers: Servers,
): Promise<RecordedRequest | string> {
  const name = requestText(request);
  if (!servers.threads().length) return ATTACH;
  const recorded = servers.tracing.recorded(keysOf(request), wanted);
  if (typeof recorded === 'object') return recorded;
  if (op.tab.state.debugging.debugger.breakpoints.some(({ onServer }) => onServer))
    return 'To follow it into the server, first remove the breakpoints there.';
  if (request.method !== 'GET') {
    await op.wait(servers.tracing.recordNext(request, wanted));
    const reason = recorded ? 'was recorded for another value. It may' : 'may';
    return `${name} ${reason} change something, so it is not sent again. The server records the next one, for ${STANDBY_MINUTES} minutes: repeat the action if that is safe, then ask again.`;
  }
  const signal = AbortSignal.any([
    op.signal,
    AbortSignal.timeout(Math.floor(Math.min(RECORDING_TIMEOUT_MS, op.remaining() / 2))),
  ]);
  return servers.tracing
    .recordRepeat(request, wanted, signal)
    .catch((error: unknown) => `${name} could not be sent again: ${messageOf(error)}.`);
}

async function crossToServer(op: Operation, crossing: Crossing, services: Services): Promise<ServerTrail | undefined> {
  const { request, wanted } = crossing;
  const port = Number(new URL(request.url).port || 80);
  const isNode = ({ kind, ports, problem }: ServerInfo) => kind === 'process' && ports.includes(port) && !problem;
  // Behind a proxy that is not Node, the response's key shows that an attached server answered.
  const server = keysOf(request).length ? undefined : (await op.wait(services.servers.list())).find(isNode);
  if (!keysOf(request).length && server?.state !== 'attached') {
    const earlier = `${requestText(request)} did not pass through an attached server, or was sent before it was attached. Reload the page or repeat the action, then ask again.`;
    return server && { request_id: request.id, note: services.servers.threads().length ? earlier : ATTACH, hops: [] };
  }
  await services.servers.ready();
  const recording = await record(op, crossing, services.servers);
  if (typeof recording === 'string') return { request_id: request.id, note: recording, hops: [] };

  const shown = wanted.text === undefined ? valueText(wanted.value, MAX_LENGTH.value) : undefined;
  const found = originOf(recording.steps, { shown, key: wanted.key });
  const run = `${requestText(request)}${request.method === 'GET' ? ', sent again' : ''}`;
  const outcome = found.length
    ? 'inferred from equal values:'
    : recording.steps.length
      ? 'no variable of your code held it. It may differ each time, or come straight from a library.'
      : 'none of your code ran in an attached server.';
  const note = `On the server (${run}${recording.isPartial ? '; recorded only in part' : ''}), ${outcome}`;
  const { secrets } = services;
  const secretValues = secrets.shown ? [] : secretValuesIn(recording.steps);
  const hops = found.map((line) => hopOf(line, secrets, secretValues));
  return { request_id: request.id, note, recorded: true, hops };
}

/**
 * Continues the answer for the user's tab into the handler or server component that made the value. A page that a server
 * rendered may have no script to trace, and then the server's part is the whole answer.
 */
export async function withServerTrail<Answer extends WhyAnswer>(
  inPage: Promise<Answer>,
  op: Operation,
  question: WhyQuestion,
  services: Services,
): Promise<Answer | WhyAnswer> {
  const follow = async (answer: WhyAnswer) => {
    const crossing = await crossingOf(op, answer, question, services);
    return crossing && crossToServer(op, crossing, services);
  };
  let answer: Answer;
  try {
    answer = await inPage;
  } catch (error) {
    const empty: WhyAnswer = { subject: '', found: 'nothing', hops: [], other_lines: [] };
    const server = hasCode(error, 'E_NOT_FOUND') && !error.details.repeated ? await follow(empty) : undefined;
    if (server && (server.hops.length || !server.recorded)) return { ...empty, server };
    throw error;
  }
  return { ...answer, server: await follow(answer) };
}

export function serverTrailLines({ note, hops }: ServerTrail): string[] {
  // The note says it once for all.
  return [note, ...chainLines({ hops: hops.map((hop) => ({ ...hop, inferred: undefined })), other_lines: [] })];
}
