import type { SourceFrame } from '../protocol/monitor';
import type { Code } from '../sources/code';
import type { Position } from '../sources/source-map';
import { positionOf } from '../sources/stack';

const MAX_LINE_LENGTH = 400;
const DECLARATION =
  /\b(?:function\b\s*\*?\s*|class\s+)([\w$]+)|([\w$]+)\s*(?::[^=(]+)?[=:]\s*(?:[\w.]+(?<!\.(?:map|flatMap|filter|find\w*|reduce|some|every|sort|then))\()?(?:async\s*)?(?:function\b|class\b|\([^)]*(?:$|\)[^=]*=>)|[\w$]+\s*=>)|^\s*(?:(?:async|static|get|set|public|private|protected|override)\s+)*([\w$#]+)\s*\((?:[^)]*\)[^;]*\{|$)/g;

/** The name of the function that starts at a column of a line of source. */
export function declaredName(line: string, column: number): string | undefined {
  const declared = [...line.slice(0, MAX_LINE_LENGTH).matchAll(DECLARATION)];
  const match = declared.findLast(({ index }) => index < column || /^[a-z\s]*$/.test(line.slice(0, index)));
  return match?.[1] ?? match?.[2] ?? match?.[3];
}

/** Where a function was written, under the name that it had before it was minified. `at` is its start. */
export async function functionAt(code: Code, at: Position & { name?: string }): Promise<SourceFrame> {
  const frame = await code.original(at);
  const mapped = code.map?.original(at);
  if (!at.name || !mapped) return frame;
  const lines = (await code.source(mapped.source)).text?.lines ?? [];
  const name = declaredName(lines[mapped.line - 1] ?? '', mapped.column);
  if (name !== 'constructor') return { ...frame, name: name ?? frame.name };
  const heading = lines.slice(0, mapped.line).findLast((line) => /\bclass\s+[\w$]/.test(line));
  return { ...frame, name: heading && /\bclass\s+([\w$]+)/.exec(heading)?.[1] };
}

/** `totalOf src/cart.ts:42:7` */
export function namedPosition(frame: SourceFrame): string {
  return frame.name ? `${frame.name} ${positionOf(frame)}` : positionOf(frame);
}

/** The package that a library's file belongs to. Any other path stays as it is. */
export function packageOf(path: string): string {
  const name = /.*node_modules\/(?:\.vite\/deps\/)?((?:@[^/]+\/)?[^/?]+)/.exec(path)?.[1];
  return name
    ? `node_modules/${path.includes('/.vite/deps/') ? name.replace(/\.js$/, '').replace('_', '/') : name}`
    : path;
}

/** A CDP position, converted to count from 1. */
export function positionFrom(at: { lineNumber: number; columnNumber?: number }): Position {
  return { line: Math.max(0, at.lineNumber) + 1, column: Math.max(0, at.columnNumber ?? 0) + 1 };
}
