import { stripVTControlCharacters } from 'node:util';

// eslint-disable-next-line no-control-regex -- escape sequences start with ESC
const SGR = /\x1b\[([\d;]*)m/;
const SWITCHES: Record<number, [property: string, value?: string][]> = {
  1: [['font-weight', 'bold']],
  2: [['opacity', '0.7']],
  3: [['font-style', 'italic']],
  4: [['underline', 'underline']],
  9: [['line-through', 'line-through']],
  22: [['font-weight'], ['opacity']],
  23: [['font-style']],
  24: [['underline']],
  29: [['line-through']],
  39: [['color']],
  49: [['background-color']],
};

/** A colour of xterm's palette. The first 16 are the theme's. */
function paletteColour(index: number): string {
  if (index < 16) return `var(--ansi-${index})`;
  const level = (step: number) => (step % 6 ? 55 + 40 * (step % 6) : 0);
  const grey = 8 + 10 * (index - 232);
  const cube = [36, 6, 1].map((size) => level(Math.floor((index - 16) / size)));
  return `rgb(${(index >= 232 ? [grey, grey, grey] : cube).join()})`;
}

/** Reads ANSI escape sequences. A style lasts from one piece of text to the next, as in a terminal. */
export class AnsiReader {
  private readonly style = new Map<string, string>();

  /** The text without its escape sequences, in pieces that each have one style, as CSS. */
  read(text: string): { text: string; css: string }[] {
    return text.split(SGR).flatMap((part, index) => {
      if (index % 2) this.apply(part.split(';').map(Number));
      const plain = index % 2 ? '' : stripVTControlCharacters(part);
      return plain ? [{ text: plain, css: this.css() }] : [];
    });
  }

  private css(): string {
    const isLine = ([name, value]: [string, string]) => name === value;
    const entries = [...this.style];
    const lines = entries.filter(isLine).map(([name]) => name);
    if (lines.length) entries.push(['text-decoration', lines.join(' ')]);
    return entries.flatMap((entry) => (isLine(entry) ? [] : entry.join(':'))).join(';');
  }

  private apply(codes: number[]): void {
    const { style } = this;
    for (let at = 0; at < codes.length; at++) {
      const code = codes[at] ?? 0;
      const [tens, ones] = [Math.floor(code / 10), code % 10];
      const property = tens === 3 || tens === 9 ? 'color' : 'background-color';
      if (code === 0) style.clear();
      else if (code === 38 || code === 48) {
        const length = codes[at + 1] === 2 ? 3 : 1;
        const values = codes.slice(at + 2, at + 2 + length);
        at += 1 + length;
        if (values.length < length || values.some((value) => value > 255)) continue;
        style.set(property, length === 3 ? `rgb(${values.join()})` : paletteColour(values[0] ?? 0));
      } else if ([3, 4, 9, 10].includes(tens) && ones < 8)
        style.set(property, paletteColour(ones + (tens > 4 ? 8 : 0)));
      else
        for (const [name, value] of SWITCHES[code] ?? []) {
          if (value) style.set(name, value);
          else style.delete(name);
        }
    }
  }
}
