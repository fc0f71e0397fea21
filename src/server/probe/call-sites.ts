import type { StackFrame } from '../../protocol/monitor';

/** The current stack, with the callers that `await` it. Whatever the server has set up to format stacks is bypassed. */
export function callSites(limit: number): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: unknown } = {};
  try {
    Error.stackTraceLimit = limit;
    Error.prepareStackTrace = (_error, sites) => sites;
    Error.captureStackTrace(holder, callSites);
    return Array.isArray(holder.stack) ? (holder.stack as NodeJS.CallSite[]) : [];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

export const urlOf = (site: NodeJS.CallSite) => site.getScriptNameOrSourceURL() ?? '';

export function frameOf(site: NodeJS.CallSite): StackFrame {
  return {
    url: urlOf(site),
    line: site.getLineNumber() ?? 1,
    column: site.getColumnNumber() ?? 1,
    name: site.getFunctionName() ?? undefined,
  };
}
