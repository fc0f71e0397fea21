// Where an output's lines come from.
import { clip } from '../../base/text';
import { sizeText } from '../../monitors/lines';
import type { OutputFeed } from './feed';
import { FileFollower, type FollowOptions } from './file-follower';
import { MAX_LINE_LENGTH, plainLine } from './line-splitter';
import { isRunning, logFileOf, type RunRecord } from './run-log';
import { syncWithRun } from './run-sync';

export interface OutputReader {
  feed: OutputFeed;
  /** Gives the feed what has been printed so far. False once there will be no more. */
  read(): Promise<boolean>;
  /** Waits until `read` would find all that the server has printed. */
  sync?(): Promise<void>;
  close?(): Promise<void>;
}

const TAIL_BYTES = { newRun: 4 * 1024 * 1024, earlierRun: 256 * 1024, file: 32 * 1024 };
/** By Ctrl+C or `kill`, which is no failure. */
const STOPPED_STATUSES = [0, 129, 130, 143];

const skipNote =
  (feed: OutputFeed): FollowOptions['onSkip'] =>
  (bytes) =>
    feed.note('warn', `${sizeText(bytes)} came too fast to be read`);

export function fileReader(feed: OutputFeed, file: string, mayOpen: () => boolean): OutputReader {
  const follower = new FileFollower(file, {
    tailBytes: TAIL_BYTES.file,
    onLines(lines, written = Date.now()) {
      for (const line of lines) feed.push(plainLine(line), written);
      return feed.flushMost();
    },
    onSkip: skipNote(feed),
    mayOpen,
  });
  return { feed, read: () => follower.read().then(() => !feed.stopped), close: () => follower.close() };
}

function parseEvent(line: string): { time?: unknown; stream?: unknown; text?: unknown; exit?: unknown } {
  try {
    return Object(JSON.parse(line)) as object;
  } catch {
    return {};
  }
}

/** `isNew` says that it started after this engine did. */
export function runReader(feed: OutputFeed, run: RunRecord & { file: string }, isNew: boolean): OutputReader {
  let ending: { status: number; time: number } | undefined;
  const follower = new FileFollower(logFileOf(run.file), {
    tailBytes: isNew ? TAIL_BYTES.newRun : TAIL_BYTES.earlierRun,
    onLines(lines) {
      for (const { time, stream, text, exit } of lines.map(parseEvent)) {
        if (typeof time !== 'number') continue;
        if (typeof text === 'string') feed.push(clip(text, MAX_LINE_LENGTH), time, stream === 2 ? 2 : 1);
        if (typeof exit === 'number') ending = { status: exit, time };
      }
      return feed.flushMost();
    },
    onSkip: skipNote(feed),
  });
  return {
    feed,
    async read() {
      // Asked first, so that the last lines of a run that ends meanwhile are still read.
      const wasRunning = isRunning(run);
      await follower.read();
      if (wasRunning && !ending) return true;
      await feed.flushAll();
      const level = ending && !STOPPED_STATUSES.includes(ending.status) ? 'error' : 'info';
      feed.note(
        level,
        ending ? `The command exited with status ${ending.status}` : 'The command was killed',
        ending?.time,
      );
      return false;
    },
    sync: () => syncWithRun(run.file),
    close: () => follower.close(),
  };
}
