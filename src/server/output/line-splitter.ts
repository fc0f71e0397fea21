import { stripVTControlCharacters } from 'node:util';
import { clip, copyOf } from '../../base/text';

export const MAX_LINE_LENGTH = 4000;

// Window titles, links and shell integration marks. Node's own filter leaves their text behind.
// eslint-disable-next-line no-control-regex
const OSC_SEQUENCE = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?/g;
// eslint-disable-next-line no-control-regex
const CONTROL = /[\x00-\x08\x0a-\x1f\x7f]/g;

/** What a terminal would show for a line: no colours, and of a progress bar only its last state. */
export function plainLine(line: string): string {
  if (line.search(CONTROL) < 0) return clip(line.trimEnd(), MAX_LINE_LENGTH);
  const states = stripVTControlCharacters(line.replace(OSC_SEQUENCE, '')).split('\r');
  return clip((states.findLast(Boolean) ?? '').replace(CONTROL, '').trimEnd(), MAX_LINE_LENGTH);
}

/** Cuts a stream of text into lines. What a line has beyond `maxLength` is dropped as it arrives. */
export class LineSplitter {
  private partial = '';

  constructor(private readonly maxLength = 8 * MAX_LINE_LENGTH) {}

  /** The lines that this text completes. Each is a copy, so that keeping one does not keep the whole text. */
  push(text: string): string[] {
    const lines = text.split('\n');
    lines[0] = this.partial + lines[0];
    this.partial = lines.pop()?.slice(0, this.maxLength) ?? '';
    return lines.map((line) => copyOf(line.slice(0, this.maxLength)));
  }

  /** The last line, if it has no line break. */
  end(): string[] {
    return this.partial ? this.push('\n') : [];
  }
}
