import { LineIndex } from '../../sources/line-index';

/** Text to add to a script. It holds no line break, so every line keeps its number. */
export class Insertions {
  private readonly added: { at: number; text: string }[] = [];

  /** Texts at one offset come out in the order that they were added. The entry returned can be filled in later. */
  add(at: number, text: string): { text: string } {
    const insertion = { at, text };
    this.added.push(insertion);
    return insertion;
  }

  /** The new text, and the line, column and length of each insertion, counted from 0 in the old text. */
  apply(text: string): { text: string; shifts: Int32Array<ArrayBuffer> } {
    const added = this.added.filter((one) => one.text).sort((a, b) => a.at - b.at);
    const lines = new LineIndex(text);
    const shifts = new Int32Array(3 * added.length);
    const parts: string[] = [];
    let done = 0;
    added.forEach((insertion, index) => {
      const { line, column } = lines.position(insertion.at);
      shifts.set([line - 1, column - 1, insertion.text.length], 3 * index);
      parts.push(text.slice(done, insertion.at), insertion.text);
      done = insertion.at;
    });
    return { text: parts.join('') + text.slice(done), shifts };
  }
}
