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
