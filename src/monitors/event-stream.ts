import { StringDecoder } from 'node:string_decoder';

const MAX_PENDING_LENGTH = 1024 * 1024;

/** Splits the bytes of a `text/event-stream` into its events, however they are cut into chunks. */
export class EventStreamReader {
  private readonly decoder = new StringDecoder('utf8');
  private rest = '';
  private afterReturn = false;
  private data: string | undefined;
  private event = '';

  constructor(private readonly onEvent: (event: string, data: string) => void) {}

  write(bytes: Buffer): void {
    const text = this.decoder.write(bytes);
    if (!text) return;
    const lines = (this.afterReturn ? text.replace(/^\n/, '') : text).split(/\r\n?|\n/);
    this.afterReturn = text.endsWith('\r');
    lines[0] = this.rest + lines[0];
    this.rest = (lines.pop() ?? '').slice(0, MAX_PENDING_LENGTH);
    for (const line of lines) this.read(line);
  }

  private read(line: string): void {
    const [, field, value = ''] = /^\uFEFF?(data|event)(?:$|: ?(.*))/s.exec(line) ?? [];
    if (field === 'event') this.event = value;
    else if (field) this.data = this.data === undefined ? value : `${this.data}\n${value}`.slice(0, MAX_PENDING_LENGTH);
    if (line) return;
    if (this.data !== undefined) this.onEvent(this.event || 'message', this.data);
    [this.data, this.event] = [undefined, ''];
  }
}
