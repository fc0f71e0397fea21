import type { Protocol } from 'devtools-protocol';
import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import { Handle } from '../../cdp/injected';
import { CdpError, type CdpSession } from '../../cdp/session';
import type { StackFrame } from '../../protocol/monitor';
import { MAX_FRAMES, parseStack } from '../../sources/stack';
import type { Emit } from '../probe/events';
import { compare, functionAround, type Range } from './catching';
import { RemoteValue, type ProbeHandle } from './probe-handle';
import type { ServerScripts } from './scripts';

type PausedEvent = Protocol.Debugger.PausedEvent;

/** In a bundle, only the source map tells which frame is the user's, so the variables of a few are read. */
const MAX_FRAMES_WITH_VARIABLES = 3;
const MAX_OUTER_SCOPES = 2;
const WINDOW_MS = 5000;
/** A line that throws this often in one window is muted for the rest of it, if the user's code handles what it throws. */
const MAX_PAUSES_PER_LINE = 3;
/** Past this many in one window, exceptions are not looked at until the window ends. */
const MAX_PAUSES = 60;
const MUTE_TIMEOUT_MS = 500;

export const isException = ({ reason }: PausedEvent) => reason === 'exception' || reason === 'promiseRejection';

export interface PauseOwner {
  session: CdpSession;
  scripts: ServerScripts;
  probe: ProbeHandle;
  emit: Emit;
}

/** Reads each exception's variables in one round trip, and keeps those pauses from slowing a server that throws a lot. */
export class ExceptionPauses {
  private readonly counts = new Map<string, number>();
  private total = 0;
  private windowTimer: NodeJS.Timeout | undefined;
  /** The functions that are blackboxed for this window, by script. */
  private readonly muted = new Map<string, Range[]>();

  constructor(private readonly owner: PauseOwner) {}

  enable(): Promise<unknown> {
    return this.owner.session.send('Debugger.setPauseOnExceptions', { state: 'all' });
  }

  /**
   * Sends the commands that read the exception. The caller can resume right after, without waiting for their replies,
   * unless there is a promise to wait for.
   */
  capture({ callFrames, data }: PausedEvent): Promise<unknown> | undefined {
    const { scripts, probe, emit } = this.owner;
    const own = callFrames.filter(({ location }) => scripts.frameAt(location)).slice(0, MAX_FRAMES);
    const frames = own.flatMap(({ location, functionName }) => scripts.frameAt(location, functionName) ?? []);
    const scopes = own.slice(0, MAX_FRAMES_WITH_VARIABLES).flatMap(({ scopeChain }, frame) => {
      const last = scopeChain.findIndex(({ type }) => type === 'local');
      return scopeChain
        .slice(0, last + 1 + (frame ? 0 : MAX_OUTER_SCOPES))
        .flatMap(({ type, object }, depth) => (type === 'global' ? [] : { frame, isOuter: depth > last, object }));
    });
    const thrown = (data ?? {}) as Protocol.Runtime.RemoteObject;
    const stack = { frames, scopes: scopes.map(({ frame, isOuter }) => ({ frame, isOuter })) };
    const objects = scopes.map(({ object }) => new Handle(object.objectId));
    probe.call('capture', stack, new RemoteValue(thrown), ...objects).catch((error: unknown) => {
      // The probe cannot be given objects of a `vm` context, in which Next.js runs its edge runtime.
      if (!(error instanceof CdpError && error.reason.includes('same JavaScript world'))) return;
      const text = parseStack(thrown.description ?? String(thrown.value)).message;
      emit({ type: 'exception', time: Date.now(), errorId: -Math.random(), text, stack: frames, scopes: [] });
    });
    return this.count(callFrames[0]?.location, frames);
  }

  dispose(): void {
    clearTimeout(this.windowTimer);
  }

  /** Starts a new window. */
  reset(): void {
    clearTimeout(this.windowTimer);
    if (this.total >= MAX_PAUSES) this.enable().catch(ignore);
    for (const scriptId of this.muted.keys())
      this.owner.session.post('Debugger.setBlackboxedRanges', { scriptId, positions: [] });
    this.muted.clear();
    this.counts.clear();
    this.total = 0;
    this.windowTimer = undefined;
  }

  private count(location: Protocol.Debugger.Location | undefined, frames: StackFrame[]): Promise<unknown> | undefined {
    this.windowTimer ??= setTimeout(() => this.reset(), WINDOW_MS).unref();
    if (++this.total === MAX_PAUSES) {
      this.owner.session.post('Debugger.setPauseOnExceptions', { state: 'none' });
      const text = `Over ${MAX_PAUSES} exceptions in ${WINDOW_MS / 1000} s. For the rest of that time, only those that the server prints are recorded.`;
      this.owner.emit({ type: 'output', time: Date.now(), text, isStderr: true, stack: [] });
    }
    const key = JSON.stringify(location);
    const count = (this.counts.get(key) ?? 0) + 1;
    this.counts.set(key, count);
    return location && count === MAX_PAUSES_PER_LINE
      ? within(MUTE_TIMEOUT_MS, this.mute(location, frames).catch(ignore))
      : undefined;
  }

  /** Blackboxes the functions from the throw to the catch. A breakpoint with a false condition would cost 0.3 ms a pass. */
  private async mute({ scriptId }: Protocol.Debugger.Location, frames: StackFrame[]): Promise<void> {
    const { session, scripts } = this.owner;
    // Code that a library generated has no address for a pattern to match.
    if (!frames.length)
      return session.post('Debugger.setBlackboxedRanges', {
        scriptId,
        positions: [{ lineNumber: 0, columnNumber: 0 }],
      });
    for (const frame of frames.slice(0, (await scripts.catcherOf(frames)) + 1)) {
      const range = functionAround(await scripts.structureOf(frame), frame.line, frame.column);
      if (!range || !frame.scriptId) continue;
      const ranges = [...(this.muted.get(frame.scriptId) ?? []), range];
      this.muted.set(frame.scriptId, ranges);
      session.post('Debugger.setBlackboxedRanges', { scriptId: frame.scriptId, positions: edgesOf(ranges) });
    }
  }
}

/** The starts and ends of the ranges in order, without overlaps. A blackboxed range must begin before its function does. */
function edgesOf(ranges: Range[]): Protocol.Debugger.ScriptPosition[] {
  const edges: Range[0][] = [];
  for (const [[line, column], end] of ranges.toSorted((a, b) => compare(a[0], b[0]))) {
    const [start, last] = [[line, Math.max(1, column - 1)] as Range[0], edges.at(-1)];
    if (!last || compare(last, start) < 0) edges.push(start, end);
    else if (compare(last, end) < 0) edges.splice(-1, 1, end);
  }
  return edges.map(([line, column]) => ({ lineNumber: line - 1, columnNumber: column - 1 }));
}
