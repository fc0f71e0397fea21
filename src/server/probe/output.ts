import { callSites, frameOf, urlOf } from './call-sites';
import { isOwnScript, type Emit } from './events';
import { currentRequest, type Undo } from './requests';

type Write = (this: unknown, chunk: unknown, ...rest: unknown[]) => unknown;

const MAX_TEXT_LENGTH = 10_000;
/** Frameworks wrap `console` several times over. */
const STACK_DEPTH = 20;
const MAX_FRAMES = 3;
/** A stack costs more than the write itself, so a flood goes without. */
const MAX_STACKS_PER_SECOND = 500;

/** Copies what is written to standard output and error, with the line that wrote it. `console` itself is left alone. */
export function trackOutput(emit: Emit): Undo[] {
  let [second, stacks] = [0, 0];

  function note(chunk: unknown, isStderr: boolean): void {
    const time = Date.now();
    if (time - second >= 1000) [second, stacks] = [time, 0];
    const sites = stacks++ < MAX_STACKS_PER_SECOND ? callSites(STACK_DEPTH) : [];
    const start =
      typeof chunk === 'string' ? chunk.slice(0, MAX_TEXT_LENGTH) : (chunk as Uint8Array).subarray(0, MAX_TEXT_LENGTH);
    emit({
      type: 'output',
      time,
      text: typeof start === 'string' ? start : Buffer.from(start).toString(),
      isStderr,
      stack: sites
        .filter((site) => isOwnScript(urlOf(site)))
        .slice(0, MAX_FRAMES)
        .map(frameOf),
      request: currentRequest(),
      relayed: sites.some((site) => site.getTypeName() === 'ReadableWorkerStdio') || undefined,
    });
  }

  return [process.stdout, process.stderr].map((stream) => {
    // Nuxt's logger takes over `write`, and sends everything through the original, which it keeps as `__write`.
    const name = '__write' in stream ? '__write' : 'write';
    const target = stream as unknown as Record<typeof name, Write>;
    const [original, wasOwn] = [target[name], Object.hasOwn(stream, name)];
    let isActive = true;
    const write: Write = function (chunk, ...rest) {
      try {
        if (isActive) note(chunk, stream === process.stderr);
      } catch {
        // A bad chunk is for the stream to refuse.
      }
      return original.call(this, chunk, ...rest);
    };
    target[name] = write;
    return () => {
      isActive = false;
      // Where something has wrapped ours since, ours stays and only passes on.
      if (target[name] !== write) return;
      if (wasOwn) target[name] = original;
      else Reflect.deleteProperty(target, name);
    };
  });
}
