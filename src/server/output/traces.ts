// Reads a group of printed lines as one entry: its message, its level and its frames.
import type { Level } from '../../protocol/monitor';
import type { Language, PrintedFrame } from './frame-formats';
import { CODE_FRAME, GOROUTINE, NODE_BANNER, PYTHON_CHAIN, TRACEBACK, printedLine, type PrintedLine } from './grouping';
import { levelOf } from './levels';

export interface PrintedEntry {
  time: number;
  level: Level;
  /** Without the lines of frames and of quoted code. */
  text: string;
  /** Innermost first, and those of the root cause before those of the errors that wrap it. */
  frames: PrintedFrame[];
}

type Trace = { message: string[]; frames: PrintedFrame[] };

const CAUSE = /^\s*(?:Caused by: |\[cause\]: )/;
const FILLER =
  /^\s*(?:\.\.\. \d+ (?:more|common|lines)|--- End of |Stack trace:$|\[stacktrace\]|\[signal |["}\])]+[,;]?$)/;
const STACK_FIELDS = ['stack', 'stacktrace', 'stack_trace', 'exception', 'exc_info'];

/** Python prints the outermost frame first, and a cause before the exception that it led to. */
function pythonTrace(lines: PrintedLine[]): Trace {
  const introduction: string[] = [];
  const parts: (Trace & { link: string })[] = [];
  let link = '';
  for (const { body, frameLine } of lines) {
    const part = parts.at(-1);
    const text = body.replace(/^ +\| ?/, '');
    if (PYTHON_CHAIN.test(body)) link = body;
    else if (TRACEBACK.test(body)) {
      parts.push({ message: [], frames: [], link });
      link = '';
    } else if (frameLine?.frame && part) part.frames.unshift(frameLine.frame);
    else if (!part) introduction.push(body);
    else if (/^\S/.test(text) || (part.message.length && !/^ *\+/.test(text))) part.message.push(text);
  }
  const trace: Trace = { message: [], frames: [] };
  for (const { message, frames, link } of parts) {
    const [first, ...rest] = trace.message;
    const earlier = (label: string) => (first === undefined ? [] : [label + first, ...rest]);
    // An exception that was being handled is not the cause. Without a link, this is a member of an exception group.
    if (link.includes('During'))
      Object.assign(trace, { message: [...message, ...earlier('While handling: ')], frames });
    else if (link)
      Object.assign(trace, { message: [...message, ...earlier('Caused by: ')], frames: [...trace.frames, ...frames] });
    else Object.assign(trace, { message: [...trace.message, ...message], frames: [...frames, ...trace.frames] });
  }
  return { message: [...trace.message, ...introduction], frames: trace.frames };
}

/** Only the first goroutine, and only what is below `panic`: above it is the code that recovered. */
function goTrace(lines: PrintedLine[]): Trace {
  const [, second] = lines.filter(({ body }) => GOROUTINE.test(body));
  const own = second ? lines.slice(0, lines.indexOf(second)) : lines;
  const isNamed = (index: number) => index > 1 && /^\s/.test(own[index]?.body ?? '') && !own[index - 1]?.frameLine;
  const frames = own.flatMap(({ frameLine }, index) => {
    const name = isNamed(index) ? own[index - 1]?.body.replace(/\([^()]*\)$| in goroutine \d+$/, '') : undefined;
    return frameLine?.frame ? { ...frameLine.frame, name: name?.replace(/^.*\//, '') } : [];
  });
  const first = own.findIndex(({ frameLine }) => frameLine);
  const message = own.slice(0, isNamed(first) ? first - 1 : first).map(({ body }) => body);
  return {
    message: message.filter((line) => !GOROUTINE.test(line) && !FILLER.test(line)),
    frames: frames.slice(frames.findLastIndex(({ path }) => path.endsWith('runtime/panic.go')) + 1),
  };
}

/** Each line of a PHP trace gives a position and the function called there, which is the previous frame's own name. */
function withPhpNames(frames: PrintedFrame[]): PrintedFrame[] {
  return frames
    .map((frame, index) => ({ ...frame, name: frames[index + 1]?.name || undefined }))
    .filter(({ line }) => line);
}

/** The other runtimes print a message, then frames from the innermost on, then each cause in the same way. */
function messageFirstTrace(lines: PrintedLine[], language: Language): Trace {
  const message: string[] = [];
  const parts: PrintedFrame[][] = [[]];
  const [, bannerPath, bannerLine] = NODE_BANNER.exec(lines[0]?.body ?? '') ?? [];
  const isCaret = (index: number) => /^ *[~^]+$/.test(lines[index]?.body ?? '');
  let suppressed = false;
  lines.forEach(({ body, frameLine }, index) => {
    if (/^\s+Suppressed: /.test(body)) suppressed = true;
    else if (body.startsWith('Caused by: ')) suppressed = false;
    if (suppressed || (bannerPath && index === 0)) return;
    if (CAUSE.test(body)) parts.unshift([]);
    if (frameLine?.frame) parts[0]?.push(frameLine.frame);
    const isCode = CODE_FRAME.test(body) || isCaret(index + 1) || FILLER.test(body);
    const text = frameLine ? frameLine.message : isCode ? undefined : body;
    if (text) message.push(text.replace(CAUSE, 'Caused by: ').replace(/^ ---> /, 'Caused by: '));
  });
  const frames = parts.flat();
  if (bannerPath && message.some((line) => line.startsWith('SyntaxError')))
    frames.unshift({ path: bannerPath, line: Number(bannerLine) });
  return { message, frames: language === 'php' ? withPhpNames(frames) : frames };
}

function readTrace(lines: PrintedLine[]): Trace | undefined {
  const language = lines.find(({ frameLine }) => frameLine)?.frameLine?.language;
  if (!language) return undefined;
  if (language === 'python' && lines.some(({ body }) => TRACEBACK.test(body))) return pythonTrace(lines);
  return language === 'go' ? goTrace(lines) : messageFirstTrace(lines, language);
}

/** The trace in a line of JSON, as pino, winston, zap, Logback and structlog write it. */
function traceInJson({ body, time }: PrintedLine): Trace | undefined {
  if (!body.startsWith('{') || !body.includes('\\n')) return undefined;
  try {
    const record = JSON.parse(body) as Record<string, Record<string, unknown> | undefined>;
    const fields = [record, record.err, record.error].flatMap((one) => STACK_FIELDS.map((name) => one?.[name]));
    const stack = fields.find((field) => typeof field === 'string');
    const title = [record.msg, record.message, record.event].find((field) => typeof field === 'string') ?? '';
    const text = stack?.includes(title as string) ? stack : `${title as string}\n${stack ?? ''}`;
    return readTrace(text.split('\n').map((line) => printedLine(line, time)));
  } catch {
    return undefined;
  }
}

/** Nothing for a group of blank lines. */
export function readEntry(lines: PrintedLine[]): PrintedEntry | undefined {
  const head = lines.find(({ body }) => body.trim());
  if (!head) return undefined;
  const { time, prefix } = head;
  const level = levelOf(head.body) === 'log' ? levelOf(head.text) : levelOf(head.body);
  const trace = readTrace(lines) ?? (lines.length === 1 ? traceInJson(head) : undefined);
  const message = trace?.message.filter((line) => line.trim()).join('\n');
  const all = () => lines.map((line) => (line === head ? line.text : line.body)).join('\n');
  if (!trace?.frames.length) return { time, level, text: all().replace(/^\n+/, '').trimEnd(), frames: [] };
  const frames = [
    ...new Map(trace.frames.map((frame) => [`${frame.line}:${frame.column}:${frame.path}`, frame])).values(),
  ];
  const text = message ? `${prefix && `${prefix} `}${message}` : all();
  return { time, level: level === 'log' ? 'error' : level, text, frames };
}
