import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import os from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { sleep } from '../base/async';
import { messageOf } from '../base/errors';
import { PRODUCT_NAME, stateFolder } from '../base/product';
import { Secrets } from '../base/secrets';
import type { Config } from '../runtime/options';
import { maskEnvFiles, maskEnvironment } from '../server/environment';
import { LineSplitter, plainLine } from '../server/output/line-splitter';
import { RunLog, type RunEvent } from '../server/output/run-log';
import { startChild, type Child } from './child';

const SIGNALS: NodeJS.Signals[] =
  process.platform === 'win32'
    ? ['SIGINT', 'SIGBREAK', 'SIGHUP']
    : ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'];
const DRAIN_INTERVAL_MS = 100;
const MAX_DRAIN_INTERVALS = 5;

const warn = (text: string) => console.error(`${PRODUCT_NAME}: ${text}`);

/** A function that stores events. If that fails, the command goes on running. */
async function openLog(command: string, roots: string[]): Promise<(events: RunEvent[]) => void> {
  let log: RunLog | undefined;
  const fail = (error: unknown) => {
    log = undefined;
    warn(`the output is not shared: ${messageOf(error)}. Set WEB_DEBUG_HOME to a folder that can be written.`);
  };
  const cwd = process.cwd();
  const folders = [...new Set([cwd, ...roots].map((folder) => realpathSync.native(folder)))];
  log = await RunLog.create(stateFolder(), { command, cwd, folders }).catch((error) => void fail(error));
  return (events) => {
    try {
      log?.append(events);
    } catch (error) {
      fail(error);
    }
  };
}

/** Copies a stream byte for byte, and gives its lines to `onLines`. Returns the function that gives the last one. */
function tee(from: Readable, to: Writable, onLines: (lines: string[]) => void): () => void {
  const [decoder, splitter] = [new StringDecoder(), new LineSplitter()];
  from.on('data', (bytes: Buffer) => onLines(splitter.push(decoder.write(bytes))));
  from.pipe(to, { end: false });
  // When the reader goes away, as `head` does, the command's next write has to fail too.
  to.on('error', () => from.destroy());
  return () => onLines(splitter.end());
}

/** Waits for the last output. A process that the command left behind can hold the pipes open for ever. */
async function drain({ stdout, stderr }: Child): Promise<void> {
  const streams = [stdout, stderr];
  const closed = Promise.all(streams.map(async (stream) => stream.closed || once(stream, 'close').catch(() => true)));
  for (let waited = 0; waited < MAX_DRAIN_INTERVALS;) {
    if (await Promise.race([closed, sleep(DRAIN_INTERVAL_MS)])) return;
    // A paused stream is waiting for a slow reader, such as a pager.
    if (!streams.some((stream) => !stream.closed && stream.isPaused())) waited++;
  }
}

/** Runs a command as if it were not wrapped, and stores its output for the engines of the workspace. */
export async function run(words: string[], config: Config): Promise<void> {
  const secrets = new Secrets(() => config.showSecrets);
  // No engine knows this terminal's environment, so its secrets are masked here.
  maskEnvironment(Object.entries(process.env), secrets);
  await maskEnvFiles(process.cwd(), secrets);
  const store = await openLog(secrets.maskText(words.join(' ')), config.roots);
  const storeLines = (stream: 1 | 2) => (lines: string[]) =>
    store(lines.map((line) => ({ time: Date.now(), stream, text: secrets.maskText(plainLine(line)) })));

  const child = startChild(words);
  const forward = (signal: NodeJS.Signals) => child.forward(signal);
  for (const signal of SIGNALS) process.on(signal, forward);
  const ends = [tee(child.stdout, process.stdout, storeLines(1)), tee(child.stderr, process.stderr, storeLines(2))];
  const [code, signal] = (await once(child.process, 'exit').catch((error: NodeJS.ErrnoException) => {
    const missing = error.code === 'ENOENT';
    warn(`${words[0]}: ${missing ? 'command not found' : `cannot be run (${error.code})`}`);
    return [missing ? 127 : 126, null];
  })) as [number, NodeJS.Signals | null];

  for (const name of SIGNALS) process.off(name, forward);
  await drain(child);
  for (const end of ends) end();
  process.exitCode = signal ? 128 + os.constants.signals[signal] : code;
  store([{ time: Date.now(), exit: process.exitCode }]);
  await Promise.all([process.stdout, process.stderr].map((to) => new Promise((resolve) => to.write('', resolve))));
  // A shell stops a script or a loop only if its command died of the signal. Other signals would dump Node's core.
  if (signal && ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'].includes(signal)) process.kill(process.pid, signal);
}
