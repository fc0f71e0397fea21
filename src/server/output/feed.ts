import { SerialQueue } from '../../base/async';
import { MASK } from '../../base/secrets';
import type { Workspace } from '../../sources/workspace';
import type { Output, OutputSource, Servers } from '../servers';
import { FrameResolver } from './frame-resolver';
import { MAX_GROUP_LINES, MAX_MESSAGE_LINES, groupLines, printedLine, type Group, type PrintedLine } from './grouping';
import { readEntry } from './traces';

export interface FeedSource extends Pick<OutputSource, 'name' | 'kind'> {
  /** The server's working folder. */
  cwd?: string;
  ports?: number[];
}

/** A line is held this long, in case more of its stack trace follows. */
const QUIET_MS = 60;
const MAX_HOLD_MS = 2000;
const MAX_PENDING_LINES = 10 * MAX_GROUP_LINES;
const MAX_PORTS = 5;
const ANNOUNCEMENT = /listen|running|serving|server|started|local:|ready/i;
const LOCAL_ADDRESS = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})\b|\bport:? (\d{2,5})\b/i;
const ANNOUNCEMENT_LINES = 100;
/** What Node prints when we attach and detach. */
const INSPECTOR_NOTICE =
  /(?:Debugger attached\.|Debugger (?:listening|ending) on ws:\S+|For help, see: \S+\/(?:inspector|debugging))$/;
/** An inspector's address and Werkzeug's PIN would each let a page run code in the server, so no setting shows them. */
const DEBUGGER_KEY =
  /(?<=(?:ws:\/\/|ws=|debug\.bun\.sh\/#)[\w.[\]:]{1,50}:\d{2,5}\/(?:ws\/)?)[\w-]{10,}|(?<=Debugger PIN: )[\d-]+/g;

/** Turns the lines of one output into entries of the server log. */
export class OutputFeed {
  /** When the newest stack trace was printed. */
  lastTraceTime = 0;
  private output: Output | undefined;
  private readonly ports: number[];
  /** By stream, so that a line on standard output does not cut a trace on standard error. */
  private readonly pending = new Map<number, PrintedLine[]>();
  private readonly resolver: FrameResolver;
  private readonly flushes = new SerialQueue();
  private received = 0;
  private skipped = 0;

  constructor(
    private readonly servers: Pick<Servers, 'addOutput'>,
    workspace: Workspace,
    readonly source: FeedSource,
  ) {
    this.resolver = new FrameResolver(workspace, source.cwd);
    this.ports = [...(source.ports ?? [])];
    this.resume();
  }

  /** `detach` stopped it, and its lines are discarded. */
  get stopped(): boolean {
    return !this.output;
  }

  /** The time of the oldest line that is not recorded yet. */
  get heldSince(): number {
    return Math.min(...[...this.pending.values()].map(([first]) => first?.time ?? Infinity));
  }

  resume(): void {
    const { name, kind } = this.source;
    const stop = () => {
      this.output = undefined;
      this.pending.clear();
    };
    this.output ??= this.servers.addOutput({ name, kind, ports: this.ports, stop });
  }

  /** Takes a line of plain text. */
  push(line: string, time: number, stream = 1): void {
    if (this.stopped || INSPECTOR_NOTICE.test(line)) return;
    const text = /ws[:=]|debug/i.test(line) ? line.replace(DEBUGGER_KEY, MASK) : line;
    const lines = this.pending.get(stream) ?? [];
    this.pending.set(stream, lines);
    if (lines.length >= MAX_PENDING_LINES) return void this.skipped++;
    lines.push(printedLine(text, time));
    if (this.received++ < ANNOUNCEMENT_LINES && !this.source.ports) this.notePort(text);
  }

  /** Records something of our own about the output. */
  note(level: 'info' | 'warn' | 'error', text: string, time?: number): void {
    this.output?.write({ type: 'output', level, text: `(${text})`, time });
  }

  /** Records all but the last few lines, for a reader that has more to give. */
  flushMost(): Promise<void> {
    return this.flush(() => true);
  }

  /** Records what was complete at `now`. If no trace is expected, ordinary lines are not held. */
  flushQuiet(now: number, expectsTrace = true): Promise<void> {
    return this.flush(({ head, last, hasFrames, awaitsMessage }) => {
      if (now - head.time > MAX_HOLD_MS) return false;
      return awaitsMessage || (now - last.time < QUIET_MS && (expectsTrace || hasFrames));
    });
  }

  flushAll(): Promise<void> {
    return this.flush(() => false);
  }

  dispose(): void {
    this.output?.dispose();
    this.output = undefined;
  }

  private notePort(text: string): void {
    const [, inAddress, named] =
      (ANNOUNCEMENT.test(text) && !/panic|error/i.test(text) && LOCAL_ADDRESS.exec(text)) || [];
    const port = Number(inAddress ?? named);
    if (port < 65_536 && !this.ports.includes(port) && this.ports.length < MAX_PORTS) this.ports.push(port);
  }

  private flush(mayGrow: (group: Group) => boolean): Promise<void> {
    return this.flushes.run(async () => {
      const complete = [...this.pending].flatMap(([stream, lines]) => {
        const groups = groupLines(lines);
        let held: PrintedLine[] = [];
        for (let last = groups.at(-1); last && held.length < MAX_MESSAGE_LINES && mayGrow(last); last = groups.at(-1))
          held = [...(groups.pop()?.lines ?? []), ...held];
        this.pending.set(stream, held);
        return groups.flatMap((group) => readEntry(group.lines) ?? []);
      });
      for (const { time, level, text, frames } of complete.sort((a, b) => a.time - b.time)) {
        const isTrace = frames.length > 0 && level === 'error';
        const resolved = frames.length ? await this.resolver.resolve(frames) : undefined;
        this.output?.write({ type: isTrace ? 'exception' : 'output', time, level, text, frames: resolved });
        if (isTrace) this.lastTraceTime = time;
      }
      if (this.skipped) this.note('warn', `${this.skipped} lines came too fast to be read`);
      this.skipped = 0;
    });
  }
}
