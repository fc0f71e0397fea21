import fs from 'node:fs';
import { SerialQueue, sleep, within } from '../../base/async';
import { ToolError, messageOf } from '../../base/errors';
import { isInside } from '../../base/files';
import type { Logger } from '../../base/log';
import type { Secrets } from '../../base/secrets';
import { clip } from '../../base/text';
import type { Monitors } from '../../monitors/monitors';
import type { RequestRecord } from '../../protocol/monitor';
import { maskEnvFiles, maskEnvironment } from '../environment';
import { withRealPaths } from '../processes';
import type { Servers } from '../servers';
import { OutputFeed, type FeedSource } from './feed';
import { fileReader, runReader, type OutputReader } from './readers';
import { isRunning, runsFolder, storedRuns } from './run-log';

interface OutputEnvironment {
  home: string;
  servers: Servers;
  monitors: Monitors;
  secrets: Secrets;
  log: Logger;
  roots(): string[];
}

const POLL_MS = { following: 100, idle: 1000, waiting: 20 };
const MAX_WATCHED_FILES = 10;
/** Some servers, such as Uvicorn, print the trace only after they have sent their 500. */
const LATE_TRACE_MS = 300;
const MAX_WAIT_MS = 1500;

/** Follows what the workspace's servers print: `run` commands, log files, and the terminals that a host gives it. */
export class ServerOutputs {
  /** By the file that is read, or by the host's own object. */
  private readonly readers = new Map<unknown, OutputReader>();
  private knownRuns = new Set<string>();
  private listing = '';
  private readonly polls = new SerialQueue();
  private timer: NodeJS.Timeout | undefined;
  private readonly started = Date.now();
  private disposed = false;

  constructor(private readonly environment: OutputEnvironment) {}

  /** Starts looking for `run` commands, and has reports wait for output. */
  start(): void {
    this.environment.servers.flushers.push((requests) => this.catchUp(requests));
    this.schedule(0);
  }

  /** Follows a log file, which need not exist yet. `mayOpen` is asked again after each rotation. */
  async watch(file: string, name: string, mayOpen: () => boolean): Promise<void> {
    await this.maskSecretsOf(this.environment.roots());
    // First lets go of files that were detached.
    await this.poll();
    if (this.readers.has(file)) return;
    if ([...this.readers.values()].filter(({ feed }) => feed.source.kind === 'file').length >= MAX_WATCHED_FILES)
      throw new ToolError('E_DENIED', `${MAX_WATCHED_FILES} files are already watched`, 'Call server detach first.');
    const reader = fileReader(this.feedFor({ name, kind: 'file' }), file, mayOpen);
    this.readers.set(file, reader);
    await this.poll();
    await reader.feed.flushAll();
  }

  /** For output that the host reads itself. */
  follow(source: FeedSource): { push(text: string, time: number): void; end(): void } {
    const feed = this.feedFor(source);
    let ended = false;
    // A terminal inherits the host's environment.
    maskEnvironment(Object.entries(process.env), this.environment.secrets);
    const masked = this.maskSecretsOf([source.cwd ?? [], this.environment.roots()].flat());
    this.readers.set(feed, { feed, read: () => masked.then(() => !ended) });
    this.schedule(POLL_MS.following);
    return { push: (text, time) => feed.push(text, time), end: () => void (ended = true) };
  }

  /** Follows again the commands and terminals that `detach` stopped. */
  resume(): void {
    for (const { feed } of this.readers.values()) if (feed.source.kind !== 'file') feed.resume();
  }

  /** Records what has been printed so far. For failed requests it waits briefly for their stack trace. */
  async catchUp(requests: RequestRecord[] = []): Promise<void> {
    const failed = requests.filter(({ status = 0, failure }) => status >= 500 || failure);
    const feeds = () => [...this.readers.values()].map(({ feed }) => feed).filter((feed) => !feed.stopped);
    const awaitsTrace = ({ time, durationMs = 0 }: RequestRecord) =>
      Date.now() < time + durationMs + LATE_TRACE_MS && feeds().every((feed) => feed.lastTraceTime < time);
    const deadline = Date.now() + MAX_WAIT_MS;
    const pollWhile = async (isWaiting: () => boolean) => {
      while (feeds().length && isWaiting() && Date.now() < deadline) {
        await sleep(POLL_MS.waiting);
        await this.poll(failed.length > 0);
      }
    };
    const wait = async () => {
      if (requests.length) await Promise.all([...this.readers.values()].map(async (reader) => reader.sync?.()));
      await this.poll(failed.length > 0);
      await pollWhile(() => failed.some(awaitsTrace));
      const now = Date.now();
      await pollWhile(() => feeds().some((feed) => feed.heldSince <= now));
    };
    await within(MAX_WAIT_MS, wait());
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    clearTimeout(this.timer);
    await Promise.all([...this.readers].map(([key, reader]) => this.remove(key, reader)));
  }

  private async maskSecretsOf(folders: string[]): Promise<void> {
    await Promise.all([...new Set(folders)].map((folder) => maskEnvFiles(folder, this.environment.secrets)));
  }

  private feedFor(source: FeedSource): OutputFeed {
    const { servers, monitors } = this.environment;
    const taken = new Set([...this.readers.values()].map(({ feed }) => feed.source.name));
    // A program's folder would fill the name.
    const base = clip(source.kind === 'file' ? source.name : source.name.replace(/^(?:\w:)?[\\/]\S*[\\/]/, ''), 60);
    let name = base;
    for (let copy = 2; taken.has(name); copy++) name = `${base} (${copy})`;
    return new OutputFeed(servers, monitors.sources.workspace, { ...source, name });
  }

  private async remove(key: unknown, reader: OutputReader): Promise<void> {
    this.readers.delete(key);
    reader.feed.dispose();
    await reader.close?.();
  }

  // Polling, because file events do not arrive from containers' mounts and network drives.
  private schedule(ms: number): void {
    clearTimeout(this.timer);
    if (!this.disposed) this.timer = setTimeout(() => void this.poll(), ms).unref();
  }

  private poll(expectsTrace = true): Promise<void> {
    const warn = (error: unknown) =>
      this.environment.log.warn(`A server's output could not be read: ${messageOf(error)}`);
    return this.polls.run(async () => {
      await this.findRuns().catch(warn);
      for (const [key, reader] of [...this.readers]) {
        const now = Date.now();
        const goesOn = await reader.read().catch((error: unknown) => {
          reader.feed.note('warn', `No longer followed: ${messageOf(error)}`);
          return false;
        });
        await (goesOn ? reader.feed.flushQuiet(now, expectsTrace) : reader.feed.flushAll()).catch(warn);
        if (!goesOn) await this.remove(key, reader);
      }
      this.schedule(this.readers.size ? POLL_MS.following : POLL_MS.idle);
    });
  }

  private async findRuns(): Promise<void> {
    const { home } = this.environment;
    const folder = runsFolder(home);
    // Every report waits for this, and a trip through the thread pool takes longer than the listing.
    const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
    const listing = JSON.stringify([names, this.environment.roots()]);
    if (listing === this.listing) return;
    this.listing = listing;
    const roots = withRealPaths(this.environment.roots());
    const runs = (await storedRuns(home)).filter(({ folders }) =>
      folders.some((folder) => roots.some((root) => isInside(root, folder))),
    );
    for (const run of runs.filter(({ file }) => !this.knownRuns.has(file) && !this.readers.has(file))) {
      if (this.disposed) return;
      // What an ended command printed is out of date once it has been run again.
      const newest = runs.findLast(({ command, cwd }) => command === run.command && cwd === run.cwd);
      if (run !== newest && !isRunning(run)) continue;
      const feed = this.feedFor({ name: run.command, kind: 'run', cwd: run.cwd });
      this.readers.set(run.file, runReader(feed, run, run.started >= this.started));
    }
    this.knownRuns = new Set(runs.map(({ file }) => file));
  }
}
