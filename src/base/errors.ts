export type ErrorCode =
  | 'E_INVALID_ARGS'
  | 'E_UNKNOWN_TOOL'
  | 'E_CHROME_NOT_FOUND'
  | 'E_DRIVER_UNAVAILABLE'
  | 'E_SESSION_EXPIRED'
  | 'E_NO_TAB'
  | 'E_TAB_BUSY'
  | 'E_NAV_FAILED'
  | 'E_NAV_TIMEOUT'
  | 'E_SELECTOR_NOT_FOUND'
  | 'E_STALE_REF'
  | 'E_NOT_INTERACTABLE'
  | 'E_DIALOG_OPEN'
  | 'E_PAUSED'
  | 'E_JS_ERROR'
  | 'E_TIMEOUT'
  | 'E_CANCELLED'
  | 'E_DENIED'
  | 'E_NOT_FOUND'
  | 'E_UNSUPPORTED'
  | 'E_FILE'
  | 'E_SITE_BLOCKED'
  | 'E_SITE_CHANGED'
  | 'E_CDP_RAW_FAILED'
  | 'E_INTERNAL';

const JSON_RPC_CODES: Partial<Record<ErrorCode, number>> = { E_UNKNOWN_TOOL: -32601, E_INVALID_ARGS: -32602 };
const JSON_RPC_INTERNAL = -32603;
const FILE_SYSTEM_REFUSAL = /^(EACCES|EPERM|EROFS|ENOSPC|EDQUOT|ENOTDIR|EEXIST|EISDIR|ENOENT|ENAMETOOLONG|ELOOP): /;

/** A failure that a caller can act on. It reads `E_CODE: what happened. What to do next.` */
export class ToolError extends Error {
  /** For a tool whose results always start the same way: a line before the message, and fields beside the JSON's. */
  preface?: { text: string; fields: object };

  constructor(
    readonly code: ErrorCode,
    readonly problem: string,
    readonly remedy: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(`${code}: ${/[.?!\n]$/.test(problem) ? problem : `${problem}.`} ${remedy}`);
  }

  withDetails(details: Record<string, unknown>): ToolError {
    return new ToolError(this.code, this.problem, this.remedy, { ...this.details, ...details });
  }

  toJSON() {
    return {
      status: 'error' as const,
      error: this.message,
      code: this.code,
      error_code: JSON_RPC_CODES[this.code] ?? JSON_RPC_INTERNAL,
      details: this.details,
    };
  }
}

export function invalidArgs(problem: string, remedy: string): ToolError {
  return new ToolError('E_INVALID_ARGS', problem, remedy);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is ToolError {
  return error instanceof ToolError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toToolError(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  if (error instanceof Error && FILE_SYSTEM_REFUSAL.test(error.message)) {
    const remedy = "Check the folder's permissions and free space. For the state folder, set WEB_DEBUG_HOME.";
    return new ToolError('E_FILE', error.message, remedy);
  }
  return new ToolError('E_INTERNAL', messageOf(error), 'Check the state of the page, then try again.');
}

/** For a `catch` where failure does not matter, such as cleaning up a page that may be gone. */
export function ignore(): undefined {
  return undefined;
}
