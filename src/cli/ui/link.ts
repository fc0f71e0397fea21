import { connect } from 'node:net';
import WebSocket from 'ws';
import type { Disposable } from '../../base/events';
import { PANELS_ROUTE, type LinkState, type ToPage } from '../../protocol/ui';
import { obviousEngine, type Engine } from './engines';

const CONNECT_TIMEOUT_MS = 10_000;

/** Joins one page to an engine, and to its successor when it restarts. The engine's token stays in this process. */
export class EngineLink implements Disposable {
  private engines: Engine[] = [];
  private chosen: Engine | undefined;
  /** The engines that ran beside the chosen one from the start, and so are not its successor. */
  private others = new Set<string>();
  private socket: WebSocket | undefined;
  private problem: string | undefined;
  private reported = '';

  constructor(
    private readonly send: (json: string) => void,
    private readonly folder: string,
  ) {}

  /** Called with the running engines, again and again. */
  update(engines: Engine[]): void {
    this.engines = engines;
    const next = this.chosen ? this.successorOf(this.chosen) : obviousEngine(engines, this.folder);
    if (!next) this.problem = undefined;
    else if (!this.socket) this.connect(next);
    else if (next.info.id === this.chosen?.info.id) this.chosen = next;
    this.report();
  }

  choose(id: string): void {
    const engine = this.engines.find(({ info }) => info.id === id);
    if (!engine) return;
    this.dispose();
    this.connect(engine);
    this.report();
  }

  forward(json: string): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(json);
  }

  dispose(): void {
    this.socket?.terminate();
    this.socket = undefined;
  }

  /** The engine itself while it runs, and then a new one of its kind, on its folder if there is a choice. */
  private successorOf({ info: { id, kind, folder } }: Engine): Engine | undefined {
    const fresh = this.engines.filter(({ info }) => info.kind === kind && !this.others.has(info.id));
    return (
      fresh.find(({ info }) => info.id === id) ??
      fresh.find(({ info }) => info.folder === folder) ??
      fresh.find(({ info }) => info.folder === undefined)
    );
  }

  private connect(engine: Engine): void {
    const { info, origin, socketPath, token } = engine;
    if (info.id !== this.chosen?.info.id) {
      this.others = new Set(this.engines.map((other) => other.info.id).filter((id) => id !== info.id));
      this.problem = undefined;
    }
    this.chosen = engine;
    const socket = (this.socket = new WebSocket(origin + PANELS_ROUTE, {
      headers: { authorization: `Bearer ${token}` },
      handshakeTimeout: CONNECT_TIMEOUT_MS,
      maxPayload: 0,
      ...(socketPath && { createConnection: () => connect(socketPath) }),
    }));
    const whileCurrent =
      <T>(listener: (value: T) => void) =>
      (value: T) => {
        if (socket === this.socket) listener(value);
      };
    const settle = (problem?: string) => {
      this.problem = problem;
      this.report();
    };
    socket.on(
      'open',
      whileCurrent(() => settle()),
    );
    socket.on(
      'message',
      whileCurrent((data: Buffer) => this.send(data.toString())),
    );
    socket.on(
      'error',
      whileCurrent(({ message }: Error) => settle(message)),
    );
    socket.on(
      'close',
      whileCurrent(() => {
        this.socket = undefined;
        this.report();
      }),
    );
  }

  private report(): void {
    const state: LinkState = {
      engines: this.engines.map(({ info }) => info),
      chosen: this.chosen?.info,
      connected: this.socket?.readyState === WebSocket.OPEN,
      problem: this.problem,
    };
    const json = JSON.stringify({ type: 'link', state } satisfies ToPage);
    if (json !== this.reported) this.send((this.reported = json));
  }
}
