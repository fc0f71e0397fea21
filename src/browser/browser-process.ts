import { spawn, type ChildProcess } from 'node:child_process';
import { deferred, within } from '../base/async';
import { ToolError, ignore, messageOf } from '../base/errors';
import { Emitter } from '../base/events';
import type { Logger } from '../base/log';
import { clip } from '../base/text';
import { openSocket, type Transport } from '../cdp/transport';
import { explainRefusal } from './refusals';
import { hasRefused, startFailure } from './start-failure';

const START_TIMEOUT_MS = 25_000;
const EXIT_TIMEOUT_MS = 3000;
const EXIT_STATUS_TIMEOUT_MS = 200;
const MAX_STDERR_LENGTH = 32_000;
const MAX_LINES = 10;
const MAX_LINE_LENGTH = 300;
/** What every start prints, and the frames and registers that follow a fatal error and would push it out. */
const NOISE = /^\s*$|DevTools listening on|:ERROR:(dbus\/|bus\.cc|object_proxy\.cc)|^#\d+ 0x|^\s+\w+: [\da-f]{16}/;

/** A browser that we started, and what it prints. */
export class BrowserProcess {
  private readonly exited: Promise<unknown>;
  private readonly child: ChildProcess;
  private readonly announced = deferred<string>();
  private stderr = '';

  constructor(
    private readonly program: string,
    args: string[],
    env: NodeJS.ProcessEnv,
    log: Logger,
  ) {
    const child = (this.child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'], env }));
    for (const pipe of child.stdio) pipe?.on('error', ignore);
    this.exited = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      log.debug(`The browser printed: ${text.trim()}`);
      this.stderr = (this.stderr + text).slice(-MAX_STDERR_LENGTH);
      const url = /DevTools listening on (ws:\S+)\s/.exec(this.stderr)?.[1];
      if (url) this.announced.resolve(url);
      else if (hasRefused(this.stderr)) this.announced.reject(new Error('it refused'));
    });
    child.once('error', this.announced.reject);
    const drained = new Promise((resolve) => child.stderr?.once('close', resolve));
    // Its last words can arrive after its exit, and its children can hold the pipe open.
    child.once('exit', (code, signal) => {
      const ending = new Error(`it exited with ${signal ?? `status ${code}`}`);
      void within(EXIT_STATUS_TIMEOUT_MS, drained).then(() => this.announced.reject(ending));
    });
  }

  /** The last lines of its standard error. */
  printed(): string[] {
    const telling = this.stderr.split(/\r?\n/).filter((line) => !NOISE.test(line));
    return telling.slice(-MAX_LINES).map((line) => clip(line, MAX_LINE_LENGTH));
  }

  /** Connects to its debugging port. If that fails, the browser is ended and the error names the cause. */
  async connect(): Promise<{ socketUrl: string; transport: Transport }> {
    try {
      const socketUrl = await within(START_TIMEOUT_MS, this.announced.promise);
      if (!socketUrl) throw new Error(`it opened no debugging port within ${START_TIMEOUT_MS / 1000} s`);
      const socket = await openSocket(socketUrl, { timeout: START_TIMEOUT_MS }).catch(async (error: unknown) => {
        // The port opens early, so a browser can announce it and then fail.
        await within(EXIT_STATUS_TIMEOUT_MS, this.exited);
        throw error;
      });
      return { socketUrl, transport: this.withExitCause(socket) };
    } catch (error) {
      const failure = startFailure(this.program, messageOf(error), this.printed());
      await this.stop(EXIT_STATUS_TIMEOUT_MS);
      throw failure;
    }
  }

  async stop(timeoutMs = EXIT_TIMEOUT_MS): Promise<void> {
    // Closing the pipe asks for an orderly exit, which saves cookies, and works when the socket has dropped.
    this.child.stdio[3]?.destroy();
    this.child.stdio[4]?.destroy();
    await within(timeoutMs, this.exited);
    this.child.kill('SIGKILL');
    await this.exited;
  }

  /** Makes pending calls fail with the exit status, which is known a moment after the socket closes. */
  private withExitCause(socket: Transport): Transport {
    const closed = new Emitter<ToolError | undefined>();
    const explain = () => {
      const { signalCode, exitCode } = this.child;
      const status = signalCode ?? (exitCode ? `status ${exitCode}` : undefined);
      if (status === undefined) return closed.emit(undefined);
      const stderr = this.printed();
      const fatal = stderr.findLast((line) => line.includes(':FATAL:'));
      const problem = `The browser exited with ${status}${fatal ? `, after printing: ${fatal}` : ''}`;
      closed.emit(new ToolError('E_SESSION_EXPIRED', problem, 'Call navigate to start again.', { stderr }));
    };
    socket.closed.on(() => void within(EXIT_STATUS_TIMEOUT_MS, this.exited).then(explain));
    return { ...socket, closed, explain: explainRefusal };
  }
}
