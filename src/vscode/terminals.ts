// It runs from activation on, since a command's output can be read only from its start. It imports no engine code.
import * as vscode from 'vscode';
import { messageOf } from '../base/errors';
import { Disposables } from '../base/events';
import type { Logger } from '../base/log';
import { isAlive } from '../base/process';
import { stateFolder } from '../base/product';
import { LineSplitter, plainLine } from '../server/output/line-splitter';
import type { ServerOutputs } from '../server/output/outputs';
import { storedRuns } from '../server/output/run-log';
import { platform, workspaceListeners } from '../server/processes';
import { INTERACTIVE, candidateIn, portsServedIn } from './server-commands';
import { setting, workspaceRoots } from './settings';

type Follow = ServerOutputs['follow'];

const MAX_HELD_LINES = 500;
const CHECK_DELAY_MS = { first: 400, longest: 10_000 };

function commandLineOf({ execution }: vscode.Task): string | undefined {
  if (!execution || !('args' in execution)) return undefined;
  const words = 'process' in execution ? [execution.process] : [execution.commandLine ?? execution.command ?? ''];
  return [...words, ...(execution.args ?? [])].map((word) => (typeof word === 'string' ? word : word.value)).join(' ');
}

/** One command in a terminal. Its last lines are held in memory, and go nowhere unless it turns out to be a server. */
class TerminalCommand {
  private held: { text: string; time: number }[] = [];
  private name = '';
  private ports: number[] = [];
  private output: ReturnType<Follow> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private sockets: string | undefined;
  private ended = false;

  constructor(
    private readonly event: vscode.TerminalShellExecutionStartEvent,
    private readonly taskLines: ReadonlyMap<number, string | undefined>,
    private readonly engine: () => Follow | undefined,
    private readonly log: Logger,
  ) {}

  async read(): Promise<void> {
    const splitter = new LineSplitter();
    this.checkAfter(CHECK_DELAY_MS.first);
    for await (const data of this.event.execution.read()) {
      if (this.ended || INTERACTIVE.test(data)) return;
      this.take(splitter.push(data));
    }
    this.take(splitter.end());
  }

  /** Hands the output to the engine, once this is a server and the engine has loaded. */
  connect(): void {
    const follow = this.engine();
    if (this.output || this.ended || !follow || this.ports.length === 0) return;
    const { name, ports, event } = this;
    this.output = follow({ name, kind: 'terminal', cwd: event.execution.cwd?.fsPath, ports });
    for (const { text, time } of this.held.splice(0)) this.output.push(text, time);
  }

  dispose(): void {
    [this.ended, this.held] = [true, []];
    clearTimeout(this.timer);
    this.output?.end();
  }

  private take(lines: string[]): void {
    const time = Date.now();
    for (const text of lines.map(plainLine)) {
      if (this.output) this.output.push(text, time);
      else if (this.held.push({ text, time }) > MAX_HELD_LINES) this.held.shift();
    }
  }

  private checkAfter(ms: number): void {
    const check = async () => {
      await this.findPorts();
      if (this.ports.length) this.connect();
      else if (!this.ended) this.checkAfter(Math.min(1.25 * ms, CHECK_DELAY_MS.longest));
    };
    const warn = (error: unknown) =>
      this.log.warn(`Could not tell whether a terminal runs a server: ${messageOf(error)}`);
    this.timer = setTimeout(() => void check().catch(warn), ms);
  }

  private async findPorts(): Promise<void> {
    const addresses = this.held.flatMap(({ text }) => text.match(/(?<=:|port:? )\d{2,5}\b/gi) ?? []);
    const mentioned = new Set(addresses.map(Number));
    // A terminal that is reused for a task gives its earlier process at first.
    const shell = await this.event.terminal.processId;
    // Listing processes costs far more than listing sockets.
    const sockets = `${shell} ${await platform.fingerprint()} ${[...mentioned].filter((port) => port > 1023).join()}`;
    const candidate = candidateIn(this.taskLines.get(shell ?? 0) ?? this.event.execution.commandLine.value);
    if (sockets === this.sockets || !shell || !candidate) return;
    [this.sockets, this.name] = [sockets, candidate.command];
    const [listeners, runs] = await Promise.all([workspaceListeners(workspaceRoots()), storedRuns(stateFolder())]);
    // A package script may wrap its server in `web-debug run`, which shares the output itself.
    const unwrapped = listeners.filter(({ ancestors }) => !runs.some(({ pid }) => ancestors.includes(pid)));
    this.ports = portsServedIn(shell, unwrapped, (port) => mentioned.has(port));
    // What came before may be another command's.
    if (this.ports.length && !candidate.isAlone) this.held = [];
  }
}

/** Reads the terminals and tasks that run a server of the workspace. */
export class ServerTerminals extends Disposables {
  private readonly commands = new Map<vscode.Terminal, TerminalCommand>();
  /** By process id. For a task, the terminal reports its banner as the command line, or nothing at all. */
  private readonly taskLines = new Map<number, string | undefined>();
  private follow: Follow | undefined;

  constructor(private readonly log: Logger) {
    super();
    const stopAll = () => [...this.commands.keys()].forEach((terminal) => this.stop(terminal));
    this.add(
      vscode.window.onDidStartTerminalShellExecution((event) => void this.start(event)),
      vscode.tasks.onDidStartTaskProcess(({ processId, execution }) => {
        for (const pid of this.taskLines.keys()) if (!isAlive(pid)) this.taskLines.delete(pid);
        this.taskLines.set(processId, commandLineOf(execution.task));
      }),
      vscode.window.onDidCloseTerminal((terminal) => this.stop(terminal)),
      vscode.workspace.onDidChangeConfiguration(() => setting('server.readTerminals') || stopAll()),
      { dispose: stopAll },
    );
  }

  /** Called when the engine loads. */
  connect(follow: Follow): void {
    this.follow = follow;
    for (const command of this.commands.values()) command.connect();
  }

  private async start(event: vscode.TerminalShellExecutionStartEvent): Promise<void> {
    const { terminal, execution } = event;
    this.stop(terminal);
    const { value } = execution.commandLine;
    if (!setting('server.readTerminals') || (value && !candidateIn(value))) return;
    const command = new TerminalCommand(event, this.taskLines, () => this.follow, this.log);
    this.commands.set(terminal, command);
    await command.read().catch((error: unknown) => this.log.warn(`A terminal could not be read: ${messageOf(error)}`));
    if (this.commands.get(terminal) === command) this.stop(terminal);
  }

  private stop(terminal: vscode.Terminal): void {
    this.commands.get(terminal)?.dispose();
    this.commands.delete(terminal);
  }
}
