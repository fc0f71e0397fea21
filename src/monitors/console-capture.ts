import { stripVTControlCharacters } from 'node:util';
import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import { head } from '../base/text';
import type { EventOf, Session } from '../cdp/session';
import type { Level, MessageRecord, StackFrame } from '../protocol/monitor';
import { MOST_FRAMES, framesOf, parseStack } from '../sources/stack';
import { LONGEST_MESSAGE, formatCall, valueText } from './console-text';
import { keep, type NewMessage, type TabHistory } from './history';
import type { ReplayMark } from './replay';

const LEVEL_OF: Record<string, Level> = {
  error: 'error',
  assert: 'error',
  warning: 'warn',
  info: 'info',
  debug: 'debug',
  verbose: 'debug',
};
const FRAMES_OF_A_LOG = 6;
const RELEASE_AFTER_MS = 1000;

export interface ConsoleSink {
  history: TabHistory;
  /** The record of a request that the browser names by its own id. */
  requestId(browserId: string): number | undefined;
  recorded(record: MessageRecord): void;
}

const tidy = (text: string) => {
  const kept = keep(text, LONGEST_MESSAGE);
  return kept.includes('\x1b') ? stripVTControlCharacters(kept) : kept;
};

/** Where an error was made, which says more than where it was caught and logged, or thrown again. */
function stackOfError(error: Protocol.Runtime.RemoteObject | undefined, known: StackFrame[]): StackFrame[] | undefined {
  if (error?.subtype !== 'error') return undefined;
  const { frames } = parseStack(head(error.description ?? '', 4 * LONGEST_MESSAGE));
  const [top] = frames;
  // The browser's own stack is longer, and names each script exactly.
  if (!top || (known[0]?.url === top.url && known[0].line === top.line && known[0].column === top.column)) return;
  return structuredClone(frames);
}

/** Records the console calls, exceptions and browser notices of one target. */
export class ConsoleCapture {
  private readonly rejections = new Map<number, MessageRecord>();
  private releasing: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: Session,
    private readonly context: string | undefined,
    private readonly sink: ConsoleSink,
    marks: Record<'runtime' | 'log', ReplayMark>,
  ) {
    session.on('Runtime.consoleAPICalled', (event) => marks.runtime.isNew(event.timestamp) && this.onCall(event));
    session.on('Runtime.exceptionThrown', (event) => marks.runtime.isNew(event.timestamp) && this.onException(event));
    session.on('Runtime.exceptionRevoked', ({ exceptionId }) => {
      const record = this.rejections.get(exceptionId);
      if (record) sink.history.removeMessage(record);
    });
    session.on('Log.entryAdded', ({ entry }) => marks.log.isNew(entry.timestamp) && this.onNotice(entry));
    session.send('Runtime.enable', undefined, { onReply: marks.runtime.begin() }).catch(ignore);
    session.send('Log.enable', undefined, { onReply: marks.log.begin() }).catch(ignore);
  }

  private onCall({ type, args, timestamp, stackTrace }: EventOf<'Runtime.consoleAPICalled'>): void {
    if (args.some((value) => value.objectId)) this.releaseSoon();
    if (type === 'endGroup' || type === 'clear') return;
    const level = LEVEL_OF[type] ?? 'log';
    const isBrief = level !== 'error' && level !== 'warn' && type !== 'trace';
    const called = framesOf(stackTrace, isBrief ? FRAMES_OF_A_LOG : MOST_FRAMES);
    const error = args.find((value) => value.subtype === 'error');
    const text = (type === 'assert' ? 'Assertion failed: ' : '') + formatCall(args, args.map(valueText));
    this.add({ type: 'console', level, text, time: timestamp, stack: stackOfError(error, called) ?? called });
  }

  private onException({ timestamp, exceptionDetails: details }: EventOf<'Runtime.exceptionThrown'>): void {
    const { exception, url, lineNumber, columnNumber, scriptId } = details;
    this.releaseSoon();
    const thrownAt = framesOf(details.stackTrace);
    // A syntax error has a position but no stack.
    if (!thrownAt.length && url) thrownAt.push({ url, line: lineNumber + 1, column: columnNumber + 1, scriptId });
    const isRejection = details.text.startsWith('Uncaught (in promise)');
    const lead = isRejection ? 'Uncaught (in promise)' : 'Uncaught';
    const { requestId = '' } = (details.exceptionMetaData ?? {}) as { requestId?: string };
    const record = this.add({
      type: isRejection ? 'promise' : 'javascript',
      level: 'error',
      text: exception ? `${lead} ${valueText(exception)}` : details.text,
      time: timestamp,
      stack: stackOfError(exception, thrownAt) ?? thrownAt,
      requestId: this.sink.requestId(requestId),
    });
    if (!record || !isRejection) return;
    if (this.rejections.size >= 1000) this.rejections.clear();
    this.rejections.set(details.exceptionId, record);
  }

  private onNotice(entry: Protocol.Log.LogEntry): void {
    const { source, text, url, lineNumber, timestamp } = entry;
    // Workers are heard directly, and a failed request has a record of its own.
    if (source === 'worker' || entry.category === 'cors' || /^Access to .* blocked by CORS policy/.test(text)) return;
    if (source === 'network' && (this.sink.requestId(entry.networkRequestId ?? '') || /^WebSocket /.test(text))) return;
    if (source === 'network' && url?.endsWith('/favicon.ico')) return;
    const stack = framesOf(entry.stackTrace);
    if (!stack.length && url && lineNumber !== undefined) stack.push({ url, line: lineNumber + 1, column: 1 });
    const level = LEVEL_OF[entry.level] ?? 'info';
    const isPolicy = level === 'error' && /Content.Security.Policy|Trusted(HTML|Script)/i.test(text);
    this.add({
      type: source === 'network' && level === 'error' ? 'resource' : isPolicy ? 'csp' : 'browser',
      level,
      text: source === 'network' && url ? `${text} ${url}` : text,
      time: timestamp || Date.now(),
      stack,
    });
  }

  private add(message: NewMessage): MessageRecord | undefined {
    const record = this.sink.history.addMessage({ ...message, text: tidy(message.text), context: this.context });
    if (record?.count === 1) this.sink.recorded(record);
    return record;
  }

  /** The browser keeps every logged object alive until it is told otherwise. */
  private releaseSoon(): void {
    this.releasing ??= setTimeout(() => {
      this.releasing = undefined;
      this.session.post('Runtime.releaseObjectGroup', { objectGroup: 'console' });
    }, RELEASE_AFTER_MS).unref();
  }
}
