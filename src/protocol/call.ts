/** A tool call that is under way. */
export interface RunningCall extends Pick<CallRecord, 'id' | 'time' | 'tool' | 'caller'> {
  /** What it does, in a few words. Its arguments are not given, since only its run shows which of them are secret. */
  describe(): string;
}

/** One finished tool call, with secrets masked. */
export interface CallRecord {
  id: number;
  /** Unix time in milliseconds. */
  time: number;
  tool: string;
  caller: string;
  /** JSON, cut if very long. */
  arguments: string;
  tabId?: number;
  failed: boolean;
  /** The text that the caller got, cut if very long. */
  result: string;
  durationMs: number;
  /** An estimate. */
  tokens: number;
}
