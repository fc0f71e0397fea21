import type { Monitors } from '../monitors/monitors';
import type { MessageRecord, SourceFrame } from '../protocol/monitor';
import { topFrame } from '../sources/stack';

const MAX_CACHED = 5000;

export function sourceName(frames: SourceFrame[]): string {
  const top = topFrame(frames);
  return top ? `${top.path}:${top.line}` : '';
}

/** Where messages came from, as their rows name it. A flood comes from a few lines, and each of those is resolved once. */
export class SourceNames {
  private readonly names = new Map<string, Promise<string>>();

  constructor(private readonly monitors: Monitors) {}

  of(record: MessageRecord): Promise<string> {
    const { tabId, page, requestId, stack } = record;
    const key = stack.reduce(
      (start, { scriptId, url, line, column }) => `${start} ${scriptId ?? url}:${line}:${column}`,
      `${tabId} ${page} ${requestId}`,
    );
    if (this.names.size > MAX_CACHED) this.names.clear();
    const name = this.names.get(key) ?? this.monitors.resolve(record).then(sourceName);
    this.names.set(key, name);
    return name;
  }
}
