// What `web-debug run` stores for the engines: `runs/ID.json` describes the run, and `runs/ID.jsonl` has its output.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type { Server } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { writeFileAtomic } from '../../base/files';
import { isAlive } from '../../base/process';
import { readRecords } from '../../base/records';
import { answerSyncs, socketOf } from './run-sync';

export interface RunRecord {
  version: 1;
  /** The process of `web-debug run`. */
  pid: number;
  command: string;
  cwd: string;
  /** The engines that have one of these folders in their workspace get the output. */
  folders: string[];
  started: number;
}

/** One line of the log. Stream 1 is standard output or a terminal, and 2 is standard error. */
export type RunEvent = { time: number; stream: 1 | 2; text: string } | { time: number; exit: number };

const MAX_LOG_BYTES = 4 * 1024 * 1024;
const KEEP_ENDED_MS = 60 * 60 * 1000;
const MAX_ENDED_RUNS = 10;

export const runsFolder = (home: string) => path.join(home, 'runs');
export const logFileOf = (recordFile: string) => `${recordFile}l`;

/** A process id from before the machine last started now belongs to another process. */
export function isRunning({ pid, started }: RunRecord): boolean {
  return started > Date.now() - os.uptime() * 1000 - 60_000 && isAlive(pid);
}

const isRun = ({ command, cwd, folders, started }: RunRecord) =>
  Array.isArray(folders) &&
  [command, cwd, ...folders].every((text) => typeof text === 'string') &&
  typeof started === 'number';

/** The stored runs, oldest first. An ended run is kept for a while, since its last lines may say why it crashed. */
export async function storedRuns(home: string): Promise<(RunRecord & { file: string })[]> {
  const runs = (await readRecords<RunRecord>(runsFolder(home), 1)).filter(isRun).sort((a, b) => a.started - b.started);
  const ended = runs.filter((run) => !isRunning(run));
  const expired = ended.filter(({ file, started }, index) => {
    const written = fs.statSync(logFileOf(file), { throwIfNoEntry: false })?.mtimeMs ?? started;
    return index < ended.length - MAX_ENDED_RUNS || written < Date.now() - KEEP_ENDED_MS;
  });
  for (const { file } of expired) {
    for (const one of [logFileOf(file), `${logFileOf(file)}.1`, socketOf(file), file])
      await fs.promises.rm(one, { force: true });
  }
  return runs.filter((run) => !expired.includes(run));
}

/** Writes one run's files, which only the user can read. A full log is renamed to `ID.jsonl.1`, over the one before. */
export class RunLog {
  private descriptor: number;
  private bytes = 0;

  private readonly file: string;
  private readonly syncs: Server;

  private constructor(recordFile: string) {
    this.file = logFileOf(recordFile);
    this.descriptor = fs.openSync(this.file, 'ax', 0o600);
    this.syncs = answerSyncs(recordFile);
  }

  static async create(home: string, run: Pick<RunRecord, 'command' | 'cwd' | 'folders'>): Promise<RunLog> {
    fs.mkdirSync(runsFolder(home), { recursive: true, mode: 0o700 });
    await storedRuns(home);
    const file = path.join(runsFolder(home), `${randomUUID()}.json`);
    const log = new RunLog(file);
    const record: RunRecord = { version: 1, pid: process.pid, ...run, started: Date.now() };
    await writeFileAtomic(file, JSON.stringify(record), 0o600);
    return log;
  }

  /** Synchronous, so that a flood slows the server as a terminal would, and never piles up in memory. */
  append(events: RunEvent[]): void {
    if (events.length === 0) return;
    if (this.bytes > MAX_LOG_BYTES) {
      fs.closeSync(this.descriptor);
      fs.renameSync(this.file, `${this.file}.1`);
      [this.descriptor, this.bytes] = [fs.openSync(this.file, 'ax', 0o600), 0];
    }
    const text = events.map((event) => `${JSON.stringify(event)}\n`).join('');
    fs.writeFileSync(this.descriptor, text);
    this.bytes += Buffer.byteLength(text);
    if (events.some((event) => 'exit' in event)) this.syncs.close();
  }
}
