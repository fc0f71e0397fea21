import { BoundedBuffer } from '../base/bounded-buffer';
import { Emitter, type Disposable } from '../base/events';
import { MASK } from '../base/secrets';
import { clip } from '../base/text';
import type { Connection, TraceEntry } from '../cdp/connection';
import type { TraceRow } from '../protocol/panels';
import type { Runtime } from '../runtime/runtime';

const LIMITS = { count: 20_000, bytes: 16 * 1024 * 1024 };
const MAX_STRING_LENGTH = 500;
const MAX_PARAMS_LENGTH = 4000;
const MAX_ITEMS = 50;
/** Fields that can hold what was typed, or a cookie, under a name that does not give it away. */
const PRIVATE_FIELDS: [method: RegExp, fields: string[]][] = [
  [/^Input\./, ['text', 'unmodifiedText', 'key', 'code', 'windowsVirtualKeyCode', 'data']],
  [/^(Network|Storage|Fetch)\./, ['value', 'cookieLine', 'headersText', 'bytes', 'postData']],
  [/^Runtime\.(callFunctionOn|bindingCalled)/, ['arguments', 'payload']],
  [/^Page\.(handleJavaScriptDialog|javascriptDialogClosed)/, ['promptText', 'userInput']],
];

/** The protocol's commands and events, while the user has the trace on. */
export class ProtocolTrace implements Disposable {
  readonly rows = new BoundedBuffer<TraceRow>(LIMITS);
  readonly added = new Emitter<number>();
  private lastId = 0;
  private on = false;
  private tapped: { connection: Connection; tap: Disposable } | undefined;
  private readonly watch: Disposable;

  constructor(private readonly runtime: Runtime) {
    this.watch = runtime.browsers.changed.on(() => this.switch(this.on));
  }

  switch(on: boolean): void {
    this.on = on;
    const connection = on ? this.runtime.browsers.browser?.link.connection : undefined;
    if (connection === this.tapped?.connection) return;
    this.tapped?.tap.dispose();
    this.tapped = connection && { connection, tap: connection.traced.on((entry) => this.add(entry)) };
  }

  dispose(): void {
    this.switch(false);
    this.watch.dispose();
  }

  private add({ method, direction, params }: TraceEntry): void {
    // Live View's own stream would drown everything else.
    if (method.startsWith('Page.screencastFrame')) return;
    const { secrets } = this.runtime;
    const hidden = secrets.shown ? [] : (PRIVATE_FIELDS.find(([pattern]) => pattern.test(method))?.[1] ?? []);
    const json = JSON.stringify(params ?? {}, (key, value: unknown) => {
      if (hidden.includes(key)) return MASK;
      if (/headers$/i.test(key)) return secrets.mask({ headers: value }).headers;
      // Masked before the final cut, since half a secret would not be recognised.
      if (typeof value === 'string')
        return clip(secrets.mask({ [key]: clip(value, 2 * MAX_STRING_LENGTH) })[key] ?? '', MAX_STRING_LENGTH);
      return Array.isArray(value) ? value.slice(0, MAX_ITEMS) : value;
    });
    const row = { id: ++this.lastId, time: Date.now(), direction, method, params: clip(json, MAX_PARAMS_LENGTH) };
    this.rows.put(row, row.params.length);
    this.added.emit(row.id);
  }
}
