declare module 'chrome-remote-interface/lib/chrome.js' {
  import { EventEmitter } from 'node:events';

  export default class Chrome extends EventEmitter {
    constructor(options: { target: string; protocol: { domains: [] } }, notifier: EventEmitter);
    protected _callbacks: Record<number, unknown>;
    protected _nextCommandId: number;
    protected _ws: { send(message: string, done: (error?: Error) => void): void };
    protected _connectToWebSocket(): Promise<void>;
    protected _handleMessage(message: unknown): void;
    send(
      method: string,
      params: object | undefined,
      sessionId: string | undefined,
      callback: (failed: boolean | Error, reply?: unknown) => void,
    ): void;
  }
}
