import { stripVTControlCharacters } from 'node:util';
import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import { truncate } from '../base/text';
import type { EventOf, CdpSession } from '../cdp/session';
import type { MessageDisplay } from '../protocol/console';
import type { Level, MessageRecord, RequestRecord, StackFrame } from '../protocol/monitor';
import { MAX_FRAMES, framesOf } from '../sources/stack';
import { withoutTracerNames } from '../sources/rewrites';
import { formatCall, spansWithin, tableOf, type Formatted } from './console-format';
import { MAX_MESSAGE_LENGTH, isShallow, valueText } from './console-text';
import { causesText, endsInLibraries, hasOwnFrame } from './error-details';
import { SVELTE_WRITE, condensed } from './framework-text';
import type { NewMessage, TabHistory } from './history';
import { readValue, stackOfComponents, stackOfError, type Reading } from './logged-values';
import { ObjectRelease } from './object-release';
import { isApiCall } from '../network/request-fields';
import { RateLimiter } from '../base/rate-limiter';
import type { ReplayCursor } from './replay';

type Value = Protocol.Runtime.RemoteObject;

const LEVEL_OF: Record<string, Level> = {
  error: 'error',
  assert: 'error',
  warning: 'warn',
  info: 'info',
  debug: 'debug',
  verbose: 'debug',
};
const CALL_OF: Record<string, MessageDisplay['call']> = {
  startGroup: 'group',
  startGroupCollapsed: 'collapsed',
  trace: 'trace',
  dir: 'dir',
};
const MAX_LOG_FRAMES = 6;
const MAX_PREVIEWS = 100;
const MAX_PREVIEWED_VALUES = 8;
const NOT_JSON = /SyntaxError: .*JSON/s;
const MAX_RECENT_RESPONSES = 3;

export interface ConsoleSink {
  history: TabHistory;
  /** The record of a request that the browser names by its own id. */
  requestId(browserId: string): number | undefined;
  recorded(record: MessageRecord): void;
}

const tidy = (text: string) => {
  const kept = withoutTracerNames(
    truncate(text.length > 4 * MAX_MESSAGE_LENGTH ? text : condensed(text), MAX_MESSAGE_LENGTH),
  );
  return kept.includes('\x1b') ? stripVTControlCharacters(kept) : kept;
};

/** Records the console calls, exceptions and browser notices of one target. */
export class ConsoleCapture {
  private readonly rejections = new Map<number, { record: MessageRecord; runId: number }>();
  private readonly previews = new RateLimiter(MAX_PREVIEWS);
  /** The ids of the open groups' headings, outermost first. */
  private openGroups: number[] = [];
  private lastSvelteWrite: StackFrame[] | undefined;
  private readonly objects: ObjectRelease;

  constructor(
    private readonly session: CdpSession,
    private readonly context: string | undefined,
    private readonly sink: ConsoleSink,
    cursors: Record<'runtime' | 'log', ReplayCursor>,
  ) {
    this.objects = new ObjectRelease(session);
    session.on('Runtime.consoleAPICalled', (event) => cursors.runtime.isNew(event.timestamp) && this.onCall(event));
    session.on('Runtime.exceptionThrown', (event) => cursors.runtime.isNew(event.timestamp) && this.onException(event));
    session.on('Runtime.exceptionRevoked', ({ exceptionId }) => {
      const rejection = this.rejections.get(exceptionId);
      this.rejections.delete(exceptionId);
      if (rejection) sink.history.removeMessage(rejection.record, rejection.runId);
    });
    session.on('Runtime.executionContextsCleared', () => (this.openGroups = []));
    session.on('Log.entryAdded', ({ entry }) => cursors.log.isNew(entry.timestamp) && this.onNotice(entry));
    let replays: (() => void)[] = [];
    session.on('Page.frameStartedNavigating', ({ navigationType }) => {
      if (navigationType !== 'historyDifferentDocument' && navigationType !== 'differentDocument') return;
      for (const end of replays) end();
      // A page that returns from the back/forward cache replays its messages, and no event marks the end.
      replays = navigationType === 'historyDifferentDocument' ? [cursors.runtime.begin(), cursors.log.begin()] : [];
    });
    session.send('Runtime.enable', undefined, { onReply: cursors.runtime.begin() }).catch(ignore);
    session.send('Log.enable', undefined, { onReply: cursors.log.begin() }).catch(ignore);
  }

  private onCall({ type, args, timestamp, stackTrace }: EventOf<'Runtime.consoleAPICalled'>): void {
    this.objects.noteMessage(args.some((value) => value.objectId));
    if (type === 'endGroup') this.openGroups.pop();
    // The last is the echo of a build error, which is recorded from the server's own message.
    if (
      type === 'endGroup' ||
      type === 'clear' ||
      /^\[webpack-dev-server\] (ERROR|Errors while)/.test(String(args[0]?.value))
    )
      return;
    const level = LEVEL_OF[type] ?? 'log';
    const isBrief = level !== 'error' && level !== 'warn' && type !== 'trace';
    const called = framesOf(stackTrace, isBrief ? MAX_LOG_FRAMES : MAX_FRAMES);
    const error = args.find((value) => value.subtype === 'error');
    const [parent, call] = [this.openGroups.at(-1), CALL_OF[type]];
    const table = type === 'table' ? tableOf(args[0]?.preview) : undefined;
    const message = {
      type: 'console' as const,
      level,
      depth: this.openGroups.length || undefined,
      display: parent || call || table ? { parent, call, table } : undefined,
      time: timestamp,
      stack: stackOfError(error, called) ?? stackOfComponents(args, stackTrace) ?? called,
    };
    const lead = type === 'assert' ? 'Assertion failed: ' : '';
    const record = this.addWithValues(message, args, (texts) => formatCall(args, texts, lead));
    if (type.startsWith('startGroup')) this.openGroups.push(record ? this.sink.history.lastRunId : (parent ?? 0));
  }

  private onException({ timestamp, exceptionDetails: details }: EventOf<'Runtime.exceptionThrown'>): void {
    const { exception, url, lineNumber, columnNumber, scriptId } = details;
    this.objects.noteMessage(exception?.objectId !== undefined);
    const thrownAt = framesOf(details.stackTrace);
    const isRejection = details.text.startsWith('Uncaught (in promise)');
    // A syntax error has a position but no stack. A rejection by the browser itself has neither, and is put at 1:1.
    const isUnplaced = !thrownAt.length && isRejection && lineNumber === 0 && columnNumber === 0;
    const unparsed =
      isUnplaced && NOT_JSON.test(exception?.description ?? details.text) ? this.latestResponse() : undefined;
    if (unparsed) thrownAt.push(...unparsed.stack);
    else if (!thrownAt.length && url && !isUnplaced)
      thrownAt.push({ url, line: lineNumber + 1, column: columnNumber + 1, scriptId });

    const lead = isRejection ? 'Uncaught (in promise)' : 'Uncaught';
    const { requestId = '' } = (details.exceptionMetaData ?? {}) as { requestId?: string };
    const message = {
      type: isRejection ? ('promise' as const) : ('javascript' as const),
      level: 'error' as const,
      time: timestamp,
      stack: stackOfError(exception, thrownAt) ?? thrownAt,
      requestId: this.sink.requestId(requestId),
    };
    const note = unparsed
      ? ` (probably the reply to #${unparsed.id}, ${unparsed.status} ${unparsed.mimeType ?? ''})`
      : '';
    const record = this.addWithValues(message, exception ? [exception] : [], (texts) =>
      exception && exception.subtype !== 'error' && !note
        ? formatCall([exception], texts, `${lead} `)
        : { text: (exception ? `${lead} ${texts[0]}` : details.text) + note },
    );
    if (!record || !isRejection) return;
    if (this.rejections.size >= 1000) this.rejections.clear();
    this.rejections.set(details.exceptionId, { record, runId: this.sink.history.lastRunId });
  }

  private latestResponse(): RequestRecord | undefined {
    const { history } = this.sink;
    const endOf = ({ time, durationMs = 0 }: RequestRecord) => time + durationMs;
    const answered = history
      .requests(history.pageStart)
      .filter((request) => isApiCall(request) && request.status !== undefined);
    const recent = answered.sort((a, b) => endOf(a) - endOf(b)).slice(-MAX_RECENT_RESPONSES);
    return recent.findLast(({ mimeType = '' }) => !mimeType.includes('json')) ?? recent.at(-1);
  }

  private onNotice(entry: Protocol.Log.LogEntry): void {
    const { source, text, url, lineNumber, timestamp } = entry;
    // A worker's messages come from its own session, and a failed request has a record of its own.
    if (source === 'worker' || entry.category === 'cors' || /^Access to .* blocked by CORS policy/.test(text)) return;
    if (source === 'network' && (this.sink.requestId(entry.networkRequestId ?? '') || /^WebSocket /.test(text))) return;
    if (source === 'network' && url?.endsWith('/favicon.ico')) return;
    const stack = framesOf(entry.stackTrace);
    if (!stack.length && url && lineNumber !== undefined) stack.push({ url, line: lineNumber + 1, column: 1 });
    const values: Value[] = [{ type: 'string', value: text }, ...(entry.args ?? [])];
    const level = LEVEL_OF[entry.level] ?? 'info';
    const isPolicy = level === 'error' && /Content.Security.Policy|Trusted(HTML|Script)/i.test(text);
    this.add({
      type: source === 'network' && level === 'error' ? 'resource' : isPolicy ? 'csp' : 'browser',
      level,
      text: source === 'network' && url ? `${text} ${url}` : formatCall(values, values.map(valueText)).text,
      time: timestamp || Date.now(),
      stack,
    });
  }

  /** Records the message at once, and completes its text when its objects have been read more deeply. */
  private addWithValues(message: Omit<NewMessage, 'text'>, values: Value[], compose: (texts: string[]) => Formatted) {
    const { history } = this.sink;
    const isIncomplete = (value: Value) => isShallow(value) || endsInLibraries(value);
    const needsPreview = values.some(isIncomplete) && history.previews.size < MAX_PREVIEWS && this.previews.take();
    const formatted = compose(values.map(valueText));
    const unique = values.some((value) => value.subtype === 'node' || isShallow(value));
    const display =
      formatted.spans || unique ? { ...message.display, spans: formatted.spans, unique } : message.display;
    const record = this.add({ ...message, text: formatted.text, display }, needsPreview && values.some(isShallow));
    if (record?.count !== 1 || !needsPreview) return record;
    const reading = Promise.all(
      values.map(async (value, index): Promise<Reading> =>
        index < MAX_PREVIEWED_VALUES && isIncomplete(value)
          ? readValue(this.session, value, history)
          : { text: valueText(value) },
      ),
    )
      .then((readings) => {
        const causes = readings.flatMap((one) => one.causes ?? []);
        const request = readings.find((one) => one.request)?.request;
        const made = readings.find((one) => one.stack)?.stack;
        const whole = compose(readings.map((one) => one.text));
        const text = tidy(whole.text);
        history.updateMessage(record, {
          text: text + causesText(causes),
          display: record.display && { ...record.display, spans: spansWithin(whole, text) },
          causes: causes.length ? causes : undefined,
          requestId: request?.id ?? record.requestId,
          stack: made ?? (request && !hasOwnFrame(record.stack) ? request.stack : record.stack),
        });
      })
      .finally(() => history.previews.delete(reading));
    history.previews.add(reading);
    return record;
  }

  private add(message: NewMessage, distinct = false): MessageRecord | undefined {
    // Svelte logs where the state of an update loop was written, and then throws from its scheduler.
    if (message.text === SVELTE_WRITE && hasOwnFrame(message.stack)) this.lastSvelteWrite = message.stack;
    const stack = (message.text.includes('effect_update_depth_exceeded') && this.lastSvelteWrite) || message.stack;
    const text = tidy(message.text);
    if (message.display)
      message.display.spans = spansWithin({ text: message.text, spans: message.display.spans }, text);
    const record = this.sink.history.addMessage({ ...message, stack, text, context: this.context }, distinct);
    if (record?.count === 1) this.sink.recorded(record);
    return record;
  }
}
