import type { Protocol } from 'devtools-protocol';
import { clip } from '../base/text';
import type { SourceFrame, StackFrame } from '../protocol/monitor';
import { isLibrary } from './names';

export const MAX_FRAMES = 30;
const MAX_INITIATOR_FRAMES = 16;
const MAX_URL_LENGTH = 2000;
const FRAME_LINE = /^\s+at /;

export function frameOf(frame: Protocol.Runtime.CallFrame): StackFrame {
  return {
    url: clip(frame.url, MAX_URL_LENGTH),
    line: frame.lineNumber + 1,
    column: frame.columnNumber + 1,
    name: clip(frame.functionName, 100) || undefined,
    scriptId: frame.scriptId,
  };
}

/** At most `max` frames, in order. Libraries' frames give way first, since the user's may be far down. */
export function shortened<T extends { url: string }>(frames: T[], max = MAX_FRAMES): T[] {
  if (frames.length <= max) return frames;
  const kept = frames.map((frame, index) => index === 0 || !isLibrary(frame.url));
  let spare = max - kept.filter(Boolean).length;
  return frames.filter((_, index) => kept[index] || spare-- > 0).slice(0, max);
}

/** The frames of a stack and of its asynchronous parents. Code without an address is left out. */
export function framesOf(trace: Protocol.Runtime.StackTrace | undefined, most = MAX_FRAMES): StackFrame[] {
  const frames: Protocol.Runtime.CallFrame[] = [];
  let firstOwner = Infinity;
  for (let part = trace; part; part = part.parent) {
    // React names a task after its element.
    if (part.description?.startsWith('<')) firstOwner = Math.min(firstOwner, frames.length);
    frames.push(...part.callFrames.filter((frame) => frame.url));
  }
  const owners = firstOwner < frames.length ? new Set(frames.slice(firstOwner)) : undefined;
  return shortened(frames, most).map((frame) =>
    owners?.has(frame) ? { ...frameOf(frame), owner: true } : frameOf(frame),
  );
}

/** Where a request was made: the calling code, or else the line of markup. */
export function initiatorStack(initiator: Protocol.Network.Initiator | undefined): StackFrame[] {
  const { stack, url, lineNumber, columnNumber = 0 } = initiator ?? {};
  if (stack) return framesOf(stack, MAX_INITIATOR_FRAMES);
  return url && lineNumber !== undefined ? [{ url, line: lineNumber + 1, column: columnNumber + 1 }] : [];
}

/** Reads `at name (url:1:2)` or `at url:1:2`. An address may hold brackets of its own. */
function parseFrame(text: string): StackFrame | undefined {
  const rest = text.trim().replace(/^at (async )?/, '');
  const open = rest.endsWith(')') ? rest.indexOf(' (') : -1;
  const place = open < 0 ? rest : rest.slice(open + 2, -1);
  const position = /:(\d{1,9}):(\d{1,9})$/.exec(place);
  const url = place.slice(0, position?.index);
  if (!position || url.length > MAX_URL_LENGTH || /^(<anonymous>|eval at )/.test(url)) return undefined;
  const name = open < 0 ? undefined : clip(rest.slice(0, open), 100);
  return { url, line: Number(position[1]), column: Number(position[2]), name };
}

/** Splits the text of `error.stack` into the message and its frames. */
export function parseStack(text: string): { message: string; frames: StackFrame[] } {
  const all = text.split('\n', 500);
  const frames = all.filter((line) => FRAME_LINE.test(line)).flatMap((line) => parseFrame(line) ?? []);
  return { message: all.filter((line) => !FRAME_LINE.test(line)).join('\n'), frames: shortened(frames) };
}

/** `src/cart.ts:42:7`, or `app.py:42` */
export function positionOf({ path, line, column }: SourceFrame): string {
  if (!line) return path;
  return column ? `${path}:${line}:${column}` : `${path}:${line}`;
}

/** The frame to blame: the first that is the user's own. */
export function topFrame(frames: readonly SourceFrame[]): SourceFrame | undefined {
  return frames.find((frame) => !frame.library) ?? frames[0];
}

/** A line for each frame, with each run of library frames folded into one. */
export function foldedStack(frames: readonly SourceFrame[]): string[] {
  const result: string[] = [];
  let folded = 0;
  const fold = () => {
    if (folded) result.push(`(${folded} library frame${folded === 1 ? '' : 's'})`);
    folded = 0;
  };
  const top = topFrame(frames);
  for (const frame of frames) {
    if (frame.library && frame !== top) folded++;
    else {
      fold();
      result.push(frame.name ? `${frame.name} ${positionOf(frame)}` : positionOf(frame));
    }
  }
  fold();
  return result;
}
