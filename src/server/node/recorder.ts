import { stripVTControlCharacters } from 'node:util';
import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import { plural } from '../../base/text';
import type { Level, SourceFrame, StackFrame } from '../../protocol/monitor';
import type { ServerRecord } from '../../protocol/server';
import { unmapped } from '../../sources/code';
import { parseStack, topFrame } from '../../sources/stack';
import type { NewRecord, ServerLog } from '../log';
import type { ExceptionEvent, OutputEvent, ProbeEvent, Variable } from '../probe/events';
import type { ProbeHandle } from './probe-handle';
import type { ServerScripts } from './scripts';

export type Occurrence = Extract<ProbeEvent, { type: 'output' | 'exception' | 'caught' | 'outgoing' | 'dropped' }>;

const MAPPING_TIMEOUT_MS = 5000;
const MAX_REMEMBERED_EXCEPTIONS = 50;
const MAX_CACHED_FRAMES = 500;
const MAX_WAITING_EVENTS = 20_000;
const MAX_LOCALS = 20;
/** A framework prints an exception soon after it is thrown. */
const PRINT_DELAY_MS = 5000;
const LOOKS_LIKE_ERROR = /(Error|Exception)\b[^\n]*:|^\s*(⨯|ERROR\b|\[\d{3}\] )/;
const STACK_LINE = /\n\s+at /;

/** The words of an exception, without its class, which frameworks print in their own ways. */
export const gistOf = (text: string) => (text.split('\n', 1)[0] ?? '').replace(/^[\w$]+: /, '').slice(0, 200);

/** Those that the line names come first. Of the enclosing functions' variables, only those are kept. */
export function localsFor(code: string, scope: ExceptionEvent['scopes'][number] | undefined): ServerRecord['locals'] {
  const words = new Set(code.match(/(?<![\w$]|[^.]\.)[\w$]+/g));
  const isNamed = ([name]: Variable) => words.has(name);
  const { locals = [], outer = [] } = scope ?? {};
  const ordered = [
    ...[...locals, ...outer].filter(isNamed),
    // An unrelated variable that is undefined is mostly one that is declared further down.
    ...locals.filter((variable) => !isNamed(variable) && variable[1] !== 'undefined'),
  ];
  const isDeclaredHere = (name: string) => code.match(/\b(?:const|let|var) ([\w$]+)/)?.[1] === name;
  return ordered
    .filter(([name], at) => ordered.findIndex(([other]) => other === name) === at)
    .filter(
      ([name, value]) =>
        !/^(ƒ|ServerResponse|H3Event)$/.test(value) && !(value === 'undefined' && isDeclaredHere(name)),
    )
    .slice(0, MAX_LOCALS)
    .map(([name, value]) => ({ name, value }));
}

/** Turns what one thread's probe sends into records at the user's lines, in order. */
export class Recorder {
  private queue: Promise<void> = Promise.resolve();
  private waiting = 0;
  private readonly exceptions = new Map<number, ServerRecord>();

  constructor(
    private readonly scripts: ServerScripts,
    private readonly probe: ProbeHandle,
    private readonly log: ServerLog,
    private readonly server: string,
  ) {}

  add(events: Occurrence[]): void {
    if (this.waiting > MAX_WAITING_EVENTS) events = [{ type: 'dropped', count: events.length }];
    this.waiting += events.length;
    this.queue = this.queue.then(async () => {
      // A batch of lines comes from a few places, and each of those is mapped once.
      const cache = new Map<string, Promise<SourceFrame[]>>();
      for (const event of events) await this.record(event, cache).catch(ignore);
      this.waiting -= events.length;
    });
  }

  /** Resolves once everything added so far is in the log. */
  idle(): Promise<void> {
    return this.queue;
  }

  private async resolve(stack: StackFrame[], how: 'resolve' | 'resolvePrinted' = 'resolve'): Promise<SourceFrame[]> {
    const mapping = Promise.all(stack.map((frame) => this.scripts[how](frame)));
    return (await within(MAPPING_TIMEOUT_MS, mapping.catch(ignore))) ?? stack.map(unmapped);
  }

  private write(entry: Omit<NewRecord, 'server'>): ServerRecord {
    return this.log.add({ ...entry, server: this.server });
  }

  private async record(event: Occurrence, cache: Map<string, Promise<SourceFrame[]>>): Promise<void> {
    if (event.type === 'exception') return this.recordException(event);
    if (event.type === 'caught') return this.recordCatch(event.errorId, event.handlerId);
    if (event.type === 'dropped') {
      const text = `${plural(event.count, 'line')} came too fast to be recorded.`;
      return void this.write({ type: 'output', level: 'warn', text });
    }
    const { time, text, request, stack } = event;
    const key = stack.reduce((all, { url, line, column }) => `${all} ${url}:${line}:${column}`, '');
    if (cache.size > MAX_CACHED_FRAMES) cache.clear();
    if (!cache.has(key)) cache.set(key, this.resolve(stack));
    const frames = ((await cache.get(key)) ?? []).filter(({ library }) => !library);
    if (event.type === 'output') return this.recordOutput(event, frames);
    this.write({ type: 'outgoing', level: 'error', time, text, frames, request });
  }

  private async recordOutput({ time, text: written, isStderr, request }: OutputEvent, callers: SourceFrame[]) {
    let text = (written.includes('\x1b') ? stripVTControlCharacters(written) : written).replace(/^\s*\n/, '').trimEnd();
    if (!text) return;
    const hasTrace = STACK_LINE.test(text);
    const isError = hasTrace || (isStderr && LOOKS_LIKE_ERROR.test(text));
    // The stream does not tell `warn` from `error`, but the calling line does.
    const method = /\.(error|warn|info|debug|log)\(/.exec(callers[0]?.code ?? '')?.[1] as Level | undefined;
    const level = isError ? 'error' : (method ?? (isStderr ? 'warn' : 'log'));
    const thrown = isError ? this.thrownBefore(text, time, request?.key) : undefined;
    // A library that prints an exception shows that the user's code let it go, and adds nothing to its record.
    if (thrown && !method) return this.log.update(thrown, { handled: undefined });
    let frames = callers;
    if (hasTrace) {
      const { message, frames: printed } = parseStack(text);
      const traced = thrown ? [] : await this.resolve(printed, 'resolvePrinted');
      if (traced.some(({ library }) => !library) || !callers.length) frames = traced;
      text = message.trimEnd();
    }
    this.write({ type: method ? 'console' : 'output', level, time, text, frames, request });
  }

  private thrownBefore(printed: string, time: number, key: string | undefined): ServerRecord | undefined {
    return [...this.exceptions.values()].findLast(
      (record) =>
        time - record.time < PRINT_DELAY_MS &&
        (key === undefined || record.request?.key === key) &&
        printed.includes(gistOf(record.text)),
    );
  }

  private async recordCatch(errorId: number, handlerId: number): Promise<void> {
    const record = this.exceptions.get(errorId);
    const location = record && !record.handled ? await this.probe.locateHandler(handlerId) : undefined;
    const frame = location && this.scripts.frameAt(location);
    if (record && frame && !(await this.scripts.resolve(frame)).library) this.log.update(record, { handled: true });
  }

  private async recordException(event: ExceptionEvent): Promise<void> {
    const { errorId, time, text, stack, scopes, trace, fatal, deliberate, request } = event;
    const [frames, catcher = -1] = await Promise.all([
      trace ? this.resolve(parseStack(trace).frames, 'resolvePrinted') : this.resolve(stack),
      within(MAPPING_TIMEOUT_MS, this.scripts.catcherOf(stack)),
    ]);
    const top = topFrame(frames);
    const isOwn = top !== undefined && !top.library;
    // A rejection inside a library has no stack that would tell who catches it, so it counts only if its request fails.
    const handled = (!fatal && (catcher >= 0 || deliberate || !stack.length)) || undefined;
    const first = this.exceptions.get(errorId);
    if (first && first.request?.key === (request ?? first.request)?.key) {
      // Thrown again: where it began stays, and the last throw decides whether it was handled.
      if (fatal || (isOwn && stack.length)) this.log.update(first, { handled });
      return;
    }
    if (!isOwn && !fatal) return;
    const locals = isOwn && !trace ? localsFor(top.code ?? '', scopes[frames.indexOf(top)] ?? undefined) : undefined;
    this.exceptions.delete(errorId);
    this.exceptions.set(
      errorId,
      this.write({ type: 'exception', level: 'error', time, text, frames, locals, handled, request }),
    );
    if (this.exceptions.size > MAX_REMEMBERED_EXCEPTIONS)
      this.exceptions.delete(this.exceptions.keys().next().value ?? 0);
  }
}
