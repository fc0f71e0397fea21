import type { DebugPause, PausedFrame } from './pause';
import type { PausedEvent } from './target';

const COMMANDS = {
  step_over: 'Debugger.stepOver',
  step_into: 'Debugger.stepInto',
  step_out: 'Debugger.stepOut',
} as const;
export type StepKind = keyof typeof COMMANDS;
type Command = (typeof COMMANDS)[StepKind] | 'Debugger.resume';

const MAX_DEBUGGER_STEPS = 200;

const functionOf = ({ callFrames: [top] }: PausedEvent) => JSON.stringify(top?.functionLocation);

/** One step in the user's source, which may take several of Chrome's: a line can hold several statements. */
export class Step {
  readonly command: Command;
  /** Nobody waits for it any more. */
  abandoned = false;
  private moves = 0;

  constructor(
    private readonly kind: StepKind,
    readonly from: DebugPause,
  ) {
    this.command = COMMANDS[kind];
  }

  /** The command to send at an intermediate pause. Undefined once the step is complete. */
  next(event: PausedEvent, frames: PausedFrame[]): Command | undefined {
    const { from, kind } = this;
    const [top] = frames;
    const inSameFunction = functionOf(event) === functionOf(from.event);
    // V8 cannot blackbox the scripts of Node's snapshot, so a step would go on through them into the next request.
    if (from.target.server && top?.call !== event.callFrames[0]) {
      const returnsToUser = frames.some(({ source }) => !source.library) && ++this.moves <= MAX_DEBUGGER_STEPS;
      return returnsToUser ? 'Debugger.stepOut' : 'Debugger.resume';
    }
    // A slow `await` may still come back to the function that was being stepped through.
    if (this.abandoned && !inSameFunction) return event.reason === 'step' ? 'Debugger.resume' : undefined;
    const isForeign = !top || top.source.library || top.call !== event.callFrames[0];
    if (++this.moves > MAX_DEBUGGER_STEPS) return isForeign ? 'Debugger.resume' : undefined;
    // A bundler's helper lines inside the user's function are stepped over, and library code is stepped out of.
    if (isForeign) return kind === 'step_into' || inSameFunction ? this.command : 'Debugger.stepOut';
    const start = from.top?.source;
    const isSameLine = top.source.path === start?.path && top.source.line === start.line;
    const isSameCall = inSameFunction && event.callFrames.length === from.event.callFrames.length;
    return kind !== 'step_out' && isSameLine && isSameCall ? this.command : undefined;
  }
}
