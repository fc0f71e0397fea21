import type { Protocol } from 'devtools-protocol';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import { Handle } from '../../cdp/injected';
import type { SourceFrame } from '../../protocol/monitor';
import { PROBE_GLOBAL } from '../probe/events';
import type { Wanted } from '../probe/value-search';
import type { StepValues, TracedRequests } from '../probe/value-trace';
import { RemoteValue } from './probe-handle';
import type { ServerThread } from './thread';

type Location = Protocol.Debugger.Location;

export interface RecordedStep extends StepValues {
  frame: SourceFrame;
  /** The same for the steps of one function. */
  functionId: string;
  isReturn: boolean;
}

const CONDITION = `globalThis.${PROBE_GLOBAL}?.isTraced()`;
const MAX_FUNCTIONS = 4000;
const MAX_STEPS = 1500;
const MAX_PASSES_PER_LINE = 100;
const MAX_CHAINS = 8;
const STRINGS = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/\/.*/g;

/** The variables and property chains that a line names. */
export function chainsIn(code: string): string[] {
  const plain = code.replace(STRINGS, '').replace(/[?!]\./g, '.');
  return [...new Set(plain.match(/(?<![\w$]|[^.]\.)[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*/g))].slice(
    0,
    2 * MAX_CHAINS,
  );
}

const keyOf = ({ scriptId, lineNumber, columnNumber }: Location) => `${scriptId}:${lineNumber}:${columnNumber}`;

/**
 * Records the values at each line of the user's code that chosen requests run in one thread. Only the start of each
 * function has a breakpoint at first. Its other lines get theirs when it is entered.
 */
export class LineRecording {
  readonly steps: RecordedStep[] = [];
  /** A limit was reached, so some lines or passes are missing. */
  isPartial = false;
  private readonly passes = new Map<string, number>();
  private readonly entered = new Set<string>();
  private readonly owned = new Disposables();
  private isDisposed = false;
  private resumptions = 0;

  constructor(private readonly thread: ServerThread) {}

  async start(requests: TracedRequests, wanted: Wanted): Promise<void> {
    const { session, scripts, probe } = this.thread;
    this.owned.add(
      this.thread.useBreakpoints(),
      session.on('Debugger.paused', (event) => this.paused(event)),
      session.on('Debugger.resumed', () => this.resumptions++),
    );
    const starts = await scripts.functionStarts();
    this.isPartial = starts.length > MAX_FUNCTIONS;
    await Promise.all(starts.slice(-MAX_FUNCTIONS).map((location) => this.breakAt(location)));
    if (!this.isDisposed) await probe.call('beginTrace', requests, wanted);
  }

  dispose(): void {
    if (this.isDisposed) return;
    this.isDisposed = true;
    this.thread.probe.call('endTrace').catch(ignore);
    for (const breakpointId of this.passes.keys())
      this.thread.session.post('Debugger.removeBreakpoint', { breakpointId });
    this.owned.dispose();
  }

  private async breakAt(location: Location): Promise<Location | undefined> {
    if (this.isDisposed) return undefined;
    const { session } = this.thread;
    const onReply = ({ breakpointId }: { breakpointId: string }) =>
      this.isDisposed ? session.post('Debugger.removeBreakpoint', { breakpointId }) : this.passes.set(breakpointId, 0);
    return (await session.send('Debugger.setBreakpoint', { location, condition: CONDITION }, { onReply }).catch(ignore))
      ?.actualLocation;
  }

  private paused({ reason, callFrames: [call], hitBreakpoints = [] }: Protocol.Debugger.PausedEvent): void {
    const { resumptions } = this;
    const own = hitBreakpoints.filter((id) => this.passes.has(id));
    // If another session has resumed meanwhile, the thread may be in a new pause.
    const resume = () => resumptions === this.resumptions && this.thread.session.post('Debugger.resume');
    if (call && own.length) {
      // One of the user's breakpoints on the same line keeps the pause.
      void this.record(call, own)
        .catch(ignore)
        .then(() => own.length === hitBreakpoints.length && resume());
    } else if (call && reason === 'other' && !hitBreakpoints.length)
      this.isUnattendedStatement(call.location).then((isUnattended) => isUnattended && resume(), ignore);
  }

  /** V8 reports another session's breakpoint just as it does a `debugger` statement, so only the code tells them apart. */
  private async isUnattendedStatement(start: Location): Promise<boolean> {
    const { session, probe } = this.thread;
    const end = { ...start, columnNumber: (start.columnNumber ?? 0) + 1 };
    const [{ locations }, isDebugged] = await Promise.all([
      session.send('Debugger.getPossibleBreakpoints', { start, end }),
      probe.call('isDebugged'),
    ]);
    return !isDebugged && locations.some(({ type }) => type === 'debuggerStatement');
  }

  private async record(call: Protocol.Debugger.CallFrame, breakpointIds: string[]): Promise<void> {
    const { session, scripts, probe } = this.thread;
    const { location, functionLocation = location, scopeChain, returnValue } = call;
    const at = scripts.frameAt(location);
    const functionId = keyOf(functionLocation);
    for (const breakpointId of breakpointIds) {
      const count = (this.passes.get(breakpointId) ?? 0) + 1;
      this.passes.set(breakpointId, count);
      if (count < MAX_PASSES_PER_LINE) continue;
      this.isPartial = true;
      session.post('Debugger.removeBreakpoint', { breakpointId });
    }
    if (!at) return;
    if (!this.entered.has(functionId)) await this.enter(functionId, location);
    const frame = await scripts.resolve(at);
    if (frame.library) return;
    const scopes = scopeChain.filter(({ type }) => type !== 'global').map(({ object }) => new Handle(object.objectId));
    const localCount = scopeChain.findIndex(({ type }) => type === 'local') + 1;
    const returned = returnValue && new RemoteValue(returnValue);
    const values = await probe.call('readStep', chainsIn(frame.code ?? ''), localCount, returned, ...scopes);
    if (this.steps.push({ ...values, frame, functionId, isReturn: returnValue !== undefined }) < MAX_STEPS) return;
    this.isPartial = true;
    await probe.call('endTrace');
  }

  /** Breaks at the first stop of each of the function's other lines, and where it returns. */
  private async enter(functionId: string, start: Location): Promise<void> {
    const { session, scripts } = this.thread;
    this.entered.add(functionId);
    const { locations } = await session.send('Debugger.getPossibleBreakpoints', { start, restrictToFunction: true });
    const frames = await Promise.all(
      locations.map((one) => scripts.frameAt(one)).map(async (at) => at && scripts.resolve(at)),
    );
    const lines = new Set<number>();
    const chosen = locations.filter((location, index) => {
      const frame = frames[index];
      if (!frame || frame.library) return false;
      return location.type === 'return' || (!lines.has(frame.line) && lines.add(frame.line));
    });
    const others = chosen.filter((location) => keyOf(location) !== keyOf(start));
    await Promise.all(
      others.map(({ scriptId, lineNumber, columnNumber }) => this.breakAt({ scriptId, lineNumber, columnNumber })),
    );
  }
}
