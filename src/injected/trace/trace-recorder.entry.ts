import { OPERAND_NAMES, RECORDER } from '../../protocol/trace-sites';
import { watchDataSources } from './data-sources';
import { watchMutations } from './mutations';
import { TOO_LARGE, keep, newFrame, newRecording, type Frame, type Recording } from './recording';

/** Of one site, after one input. Once that input has taken its share of the recording, the lower limit applies. */
const MAX_PASSES = { usual: 1000, crowded: 30 };
const VALUES_PER_INPUT = 80_000;
const MAX_TASKS = 5000;
const LARGE_LENGTH = 10_000;
const MAX_LARGE_BYTES = 48 * 1024 * 1024;

const host = globalThis as unknown as Record<string, { recording?: Recording } | undefined>;

/** The functions that rewritten code calls. Each returns the value that it is given, and runs no code of the page. */
function recorderFor(recording: Recording) {
  const { top, startup, main, overflow, proxyTargets } = recording;
  const { isArray } = Array;
  const { isView } = ArrayBuffer;
  const { now } = Date;
  const queueMicrotask = globalThis.queueMicrotask.bind(globalThis);
  const takeMutations = watchMutations(recording);
  const counted = new WeakSet<object>();
  let largeBytes = 0;
  let lastLargeText = '';
  let inTask = false;

  // An exception leaves its frames without a return, so nothing counts as running once the stack is empty.
  const endTask = () => {
    inTask = false;
    recording.current = undefined;
  };

  const beginRun = () => {
    takeMutations();
    if (inTask) return;
    inTask = true;
    keep(recording.tasks, { seq: recording.seq, time: now() }, MAX_TASKS);
    queueMicrotask(endTask);
  };

  /** Large values are kept until they fill their share of memory. */
  const bounded = (value: unknown): unknown => {
    if (typeof value === 'string') {
      if (value.length < LARGE_LENGTH || value === lastLargeText) return value;
      if ((largeBytes += value.length) > MAX_LARGE_BYTES) return TOO_LARGE;
      return (lastLargeText = value);
    }
    if (typeof value !== 'object' || value === null || proxyTargets.has(value)) return value;
    const bytes = isView(value) ? value.byteLength : isArray(value) ? 8 * value.length : 0;
    if (bytes < LARGE_LENGTH || counted.has(value)) return value;
    if ((largeBytes += bytes) > MAX_LARGE_BYTES) return TOO_LARGE;
    counted.add(value);
    return value;
  };

  const add = (site: number, value: unknown, frame: Frame) => {
    const passes = (recording.passes[site] = (recording.passes[site] ?? 0) + 1);
    const seq = ++recording.seq;
    const isEarly = startup.added < (frame === top ? startup.capacity : startup.capacity * 0.8);
    const limit = main.added - recording.mainAtReset > VALUES_PER_INPUT ? MAX_PASSES.crowded : MAX_PASSES.usual;
    const ring = passes > limit ? overflow : isEarly ? startup : main;
    const at = ring.added++ % ring.capacity;
    ring.seqs[at] = seq;
    ring.sites[at] = site;
    ring.frames[at] = frame;
    ring.values[at] = value;
  };

  const v = <T>(site: number, value: T, frame: Frame = top): T => {
    if (recording.stopped) return value;
    if (!recording.current) beginRun();
    recording.current = frame;
    add(site, bounded(value), frame);
    return value;
  };

  return {
    recording,
    script(id: number, base: number, count: number, table: string): void {
      recording.scripts.set(base, { id, count, table });
      if (base + count <= recording.passes.length) return;
      const { passes, firsts } = recording;
      (recording.passes = new Int32Array(2 * (base + count))).set(passes);
      (recording.firsts = new Int32Array(4 * (base + count))).set(firsts);
    },
    /** An expression has a value. */
    v,
    /** A test has an outcome. */
    t<T>(site: number, value: T, frame?: Frame): T {
      v(site, value, frame);
      recording.firsts[2 * site + (value ? 1 : 0)] ||= recording.seq;
      return value;
    },
    /** A statement has ended. */
    s<T>(site: number, value: T, frame?: Frame): T {
      v(site, value, frame);
      takeMutations(site);
      return value;
    },
    /** A function is entered. */
    e(site: number, args: unknown[], parent: Frame = top): Frame {
      if (recording.stopped) return top;
      const caller = recording.current;
      if (!caller) beginRun();
      for (let at = 0; at < args.length; at++) args[at] = bounded(args[at]);
      const frame = (recording.current = newFrame(site, recording.seq + 1, args, parent, caller));
      if (!caller) frame.event = window.event?.type;
      recording.firsts[2 * site] ||= frame.seq;
      add(site, undefined, frame);
      return frame;
    },
    /** A function returns. */
    r<T>(site: number, value: T, frame: Frame): T {
      if (recording.stopped) return value;
      v(site, value, frame);
      frame.exitSite = site;
      frame.exitSeq = recording.seq;
      frame.result = bounded(value);
      recording.current = frame.resumes;
      return value;
    },
    /** A function is about to wait. */
    w<T>(_site: number, value: T, frame: Frame = top): T {
      frame.waitedAt = recording.seq;
      recording.current = frame.resumes;
      frame.resumes = undefined;
      return value;
    },
  };
}

/** Runs before the page's own scripts. */
export function install(): void {
  if (host[RECORDER]) return;
  const recording = newRecording();
  Object.defineProperties(globalThis, {
    [RECORDER]: { value: recorderFor(recording) },
    [OPERAND_NAMES]: { value: Object.create(null) },
  });
  watchDataSources(recording);
}

/** Frees the recording. The rewritten code stays until the page is loaded again. */
export function stop(): void {
  const recording = host[RECORDER]?.recording;
  if (!recording) return;
  recording.stopped = true;
  const { startup, main, overflow, received, inputs, requests } = recording;
  const lists = [startup, main, overflow].flatMap(({ seqs, sites, frames, values }) => [seqs, sites, frames, values]);
  for (const list of [...lists, received, inputs, requests]) list.length = 0;
}
