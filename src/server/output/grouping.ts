// Decides which printed lines form one entry: a stack trace, or a line with the indented ones below it.
import { readFrameLine, type FrameLine } from './frame-formats';
import { levelOf } from './levels';

export interface PrintedLine {
  /** The whole line. */
  text: string;
  /** Unix time in milliseconds. */
  time: number;
  /** The label that a process runner put before it. */
  prefix: string;
  /** The line without that label. */
  body: string;
  frameLine: FrameLine | undefined;
}

export const MAX_GROUP_LINES = 2000;
/** How far above its first frame an error's message can begin. */
export const MAX_MESSAGE_LINES = 30;
const MAX_GAP_MS = 500;

// concurrently's `[api] `, Docker Compose's and foreman's `web-1  | `, and Turborepo's `api:dev: `.
const RUNNER_PREFIX =
  /^(?:\[[\w:@/.-]{1,30}\]|(?:\d\d:\d\d:\d\d )?[A-Za-z][\w.-]{0,40} +\||[\w@/.-]{1,40}:(?:dev|start|serve):)(?: |$)/;
export const TRACEBACK = /^[ +|]*(?:Exception Group )?Traceback \(most recent call last\):$/;
export const PYTHON_CHAIN = /^[ |]*(?:The above exception was the direct cause|During handling of the above exception)/;
export const GOROUTINE = /^goroutine \d+ .*\[.+\]:$/;
/** The line of code and its caret, as Bun and Next.js print them beside an error. */
export const CODE_FRAME = /^>? *\d+ \|(?: |$)|^[ |]*[~^]+$/;
/** Where Node says that a fatal error was thrown. A syntax error has no other position. */
export const NODE_BANNER = /^((?:file:\/\/|\w:)?[\\/].*\.[cm]?[jt]sx?):(\d{1,9})$/;
const EXCEPTION = /(?:Error|Exception)\b(?: \[\w+\])?(?::|$| \()|^(?:error|panic): |\bpanic (?:serving|recovered)/;
const CONNECTIVE = /^(?:\s\s|\t| ---> |--- End of |Caused by: |Stack trace:$|\[stacktrace\]|\[signal |["}\])]+[,;]?$)/;

export function printedLine(text: string, time: number): PrintedLine {
  const prefix = RUNNER_PREFIX.exec(text)?.[0] ?? '';
  const body = text.slice(prefix.length);
  return { text, time, prefix: prefix.trimEnd(), body, frameLine: readFrameLine(body) };
}

export class Group {
  readonly lines: PrintedLine[] = [];
  hasFrames = false;
  /** Python prints its message after the frames, and that is still to come. */
  awaitsMessage = false;

  add(line: PrintedLine): this {
    this.lines.push(line);
    this.hasFrames ||= line.frameLine !== undefined;
    if (TRACEBACK.test(line.body)) this.awaitsMessage = !/^\s/.test(line.body);
    else if (/^\S/.test(line.body)) this.awaitsMessage = false;
    return this;
  }

  get head(): PrintedLine {
    return this.lines[0] as PrintedLine;
  }

  get last(): PrintedLine {
    return this.lines.at(-1) as PrintedLine;
  }

  continuesWith(line: PrintedLine, next: PrintedLine | undefined): boolean {
    const { body, frameLine, prefix, time } = line;
    const max = this.hasFrames ? MAX_GROUP_LINES : 2 * MAX_MESSAGE_LINES;
    if (this.lines.length >= max || (prefix && prefix !== this.head.prefix)) return false;
    // Another thread's line can come between the frames and the message, which starts with the exception's class.
    if (this.awaitsMessage) return /^(?:\s|$|[\w.<>]+(?::|$))/.test(body) && !/^[A-Z]+:/.test(body);
    if (time - this.last.time > MAX_GAP_MS) return false;
    if (TRACEBACK.test(body)) {
      const above = this.lines.findLast((one) => one.body)?.body ?? '';
      const isIntroduction = this.lines.length === 1 && !this.hasFrames && levelOf(this.head.text) === 'error';
      return isIntroduction || PYTHON_CHAIN.test(above) || /^ +\|/.test(body);
    }
    if (frameLine) return frameLine.message === undefined || (this.hasFrames && body.startsWith('Next '));
    // Go names a function on one line, and its position on the next.
    if (GOROUTINE.test(body) || (next?.frameLine?.language === 'go' && /^\s/.test(next.body))) return true;
    return !body || CONNECTIVE.test(body) || (this.hasFrames && (PYTHON_CHAIN.test(body) || /^> *\d+ \|/.test(body)));
  }
}

/** How many of the groups before the last belong to it, now that it turns out to be a stack trace. */
function leadingGroups(groups: Group[]): number {
  const last = groups.at(-1) as Group;
  const nearby: Group[] = [];
  for (let at = groups.length - 2, count = 0; at >= 0; at--) {
    const group = groups[at] as Group;
    count += group.lines.length;
    const isNear = count <= MAX_MESSAGE_LINES && last.head.time - group.head.time <= MAX_GAP_MS;
    if (group.hasFrames || !isNear || group.head.prefix !== last.head.prefix) break;
    nearby.push(group);
  }
  const namesError = (group: Group) => group.lines.some(({ body }) => EXCEPTION.test(body.slice(0, 300)));
  // A message of several lines.
  let count = namesError(last) ? 0 : nearby.findIndex(namesError) + 1;
  const banner = nearby.slice(count, count + 2).findIndex(({ head }) => NODE_BANNER.test(head.body));
  if (banner >= 0) return count + banner + 1;
  while (CODE_FRAME.test(nearby[count]?.head.body ?? '')) count++;
  return count;
}

/** Every line is in exactly one group, in order. */
export function groupLines(lines: readonly PrintedLine[]): Group[] {
  const groups: Group[] = [];
  lines.forEach((line, index) => {
    const group = groups.at(-1);
    if (!group?.continuesWith(line, lines[index + 1])) return void groups.push(new Group().add(line));
    const isFirstFrame = line.frameLine && !group.hasFrames && line.frameLine.language !== 'python';
    const leading = isFirstFrame ? leadingGroups(groups) : 0;
    if (leading === 0) return void group.add(line);
    const merged = new Group();
    for (const one of [...groups.splice(-leading - 1).flatMap((part) => part.lines), line]) merged.add(one);
    groups.push(merged);
  });
  return groups;
}
