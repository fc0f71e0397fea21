const MAX_LINES = 2000;
const MAX_LINES_PER_WRITE = 100;
const MAX_AGE_MS = 5000;

const keyOf = (line: string) => line.trim().slice(0, 200);

/** What attached processes have just printed. A terminal or `run` command that holds one of them shows it again. */
export class Echoes {
  private readonly lines = new Map<string, number>();

  note(text: string, time: number): void {
    for (const line of text.split('\n', MAX_LINES_PER_WRITE)) {
      if (this.lines.size >= MAX_LINES) this.lines.clear();
      this.lines.set(keyOf(line), time);
    }
  }

  has(text: string, time: number): boolean {
    return Math.abs(time - (this.lines.get(keyOf(text.trim().split('\n', 1)[0] ?? '')) ?? 0)) < MAX_AGE_MS;
  }
}
