import type { SourceFrame, StackFrame } from '../protocol/monitor';

export function unmapped({ url, line, column, name }: StackFrame): SourceFrame {
  return { path: url, line, column, name, library: url.includes('/node_modules/') };
}
