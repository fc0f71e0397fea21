import type { Protocol } from 'devtools-protocol';
import { within } from '../../base/async';
import { ToolError, ignore, invalidArgs } from '../../base/errors';
import { clip, lines, plural } from '../../base/text';
import type { Pause, Tab } from '../../browser/tab';
import { Handle, ScriptError, callScript, type ScriptArgs, type ScriptFunction } from '../../cdp/injected';
import type { Operation } from '../../page/operation';
import type { SourceFrame } from '../../protocol/monitor';
import { unmapped } from '../../sources/code';
import { isLibrary } from '../../sources/names';
import { parseStack, positionOf } from '../../sources/stack';
import { staleNote } from '../../sources/staleness';
import { functionAt, namedPosition, positionFrom } from '../functions';
import { evaluable, withGeneratedNames } from './expressions';
import type { Script } from './script';
import type { DebugTarget, PausedEvent } from './target';

export interface PausedFrame {
  call: Protocol.Debugger.CallFrame;
  script: Script;
  source: SourceFrame;
}

export type Variable = [name: string, value: string];

const MAX_FRAMES = 60;
const MAX_SHOWN = { frames: 8, variables: 20 };
const MAX_LENGTH = { variable: 240, result: 8000, line: 160 };
/** Naming the variables of a minified bundle means parsing all of it. */
const VALUES_TIMEOUT_MS = 10_000;
const EVALUATION_MS = 5000;

/** The stack in the user's sources. Frames without a URL are ours, or code that a caller ran. */
export async function framesOf(target: DebugTarget, { callFrames }: PausedEvent): Promise<PausedFrame[]> {
  const describe = async (call: Protocol.Debugger.CallFrame): Promise<PausedFrame[]> => {
    const script = target.script(call.location.scriptId);
    if (!script) return [];
    const { url } = script.parsed;
    const at = { ...positionFrom(call.location), name: call.functionName || undefined };
    const code = isLibrary(url) ? undefined : await script.code().catch(ignore);
    if (!code) return [{ call, script, source: unmapped({ ...at, url }) }];
    const source = await code.original(at);
    // What a bundler adds between the user's lines belongs to no source.
    if (code.map && !code.map.original(at)) source.library = true;
    if (!source.library && call.functionLocation)
      source.name = (await functionAt(code, { ...at, ...positionFrom(call.functionLocation) })).name;
    return [{ call, script, source }];
  };
  return (await Promise.all(callFrames.slice(0, MAX_FRAMES).map(describe))).flat();
}

/** One debugger pause. */
export class DebugPause implements Pause {
  /** The frames that callers can pick by number: the user's own, or all where there are none. */
  readonly frames: PausedFrame[];

  constructor(
    readonly target: DebugTarget,
    readonly event: PausedEvent,
    private readonly stack: PausedFrame[],
    private readonly cause: string,
    /** Another debugger did not ask for it. */
    readonly isOurs: boolean,
  ) {
    const own = stack.filter(({ source }) => !source.library);
    this.frames = own.length ? own : stack;
  }

  async describe(index = 0): Promise<string> {
    if (!this.frames.length) return `Paused ${this.cause}, in code that has no address.`;
    const frame = this.frame(index);
    const [code, values] = await Promise.all([
      this.excerpt(frame),
      within(VALUES_TIMEOUT_MS, this.variables(index).catch(ignore)),
    ]);
    const list = (title: string, variables: Variable[]) =>
      variables.length > 0 &&
      lines(
        title,
        ...variables.slice(0, MAX_SHOWN.variables).map(([name, value]) => `  ${name}: ${value}`),
        variables.length > MAX_SHOWN.variables &&
          `  and ${clip(
            variables
              .slice(MAX_SHOWN.variables)
              .map(([name]) => name)
              .join(', '),
            300,
          )}`,
      );
    const others = this.frames.map(({ source }, at) => `  ${at} ${namedPosition(source)}`);
    const hidden = this.event.callFrames.length - Math.min(others.length, MAX_SHOWN.frames);
    return lines(
      `Paused ${this.cause}, ${index ? `frame ${index} ` : ''}in ${namedPosition(frame.source)}`,
      this.thrown(),
      frame.source.stale && `${staleNote(frame.source.path)}${code.length ? ' This is what runs:' : ''}`,
      ...code,
      values
        ? list('Locals:', values.locals)
        : 'The variables could not be read in time. Call debug with action=state.',
      list('Closure:', values?.outer ?? []),
      others.length > 1 &&
        lines(
          `Stack${hidden ? ` (without ${plural(hidden, 'library or deeper frame')})` : ''}:`,
          ...others.slice(0, MAX_SHOWN.frames),
        ),
    );
  }

  /** A frame's variables under their original names, innermost first. */
  async variables(index: number): Promise<{ locals: Variable[]; outer: Variable[] }> {
    const { call, script } = this.frame(index);
    const bindings = await script.bindings(positionFrom(call.location));
    const ownScope = call.scopeChain.findIndex(({ type }) => type === 'local');
    const isTopLevel = ownScope < 0;
    const read = async ({ type, object, startLocation }: Protocol.Debugger.Scope, depth: number) => {
      const isLocal = isTopLevel || depth <= ownScope;
      if (type === 'global' || (!isLocal && (type === 'module' || type === 'script'))) return [];
      const start = startLocation ? await script.offset(positionFrom(startLocation)) : 0;
      const values = await (this.target.server?.variablesOf(object, MAX_LENGTH.variable) ??
        this.callOn(object, 'values.variablesOf', MAX_LENGTH.variable));
      return values.flatMap(([name, value]) => {
        // Of the variables that a minifier gave this name, the outermost inside the scope is the scope's own.
        const named = bindings.filter(({ generated }) => generated === name);
        const binding = named.find(({ offset }) => offset >= start) ?? named.at(-1);
        const isNoise = (!binding && bindings.length > 0) || (value === 'ƒ' && (!isLocal || isTopLevel));
        return isNoise ? [] : [{ isLocal, variable: [binding?.original ?? name, value] as Variable }];
      });
    };
    const found = (await Promise.all(call.scopeChain.map(read))).flat();
    const shown = found.filter(
      ({ variable: [name] }, at) => found.findIndex(({ variable }) => variable[0] === name) === at,
    );
    const locals = shown.filter(({ isLocal }) => isLocal).map(({ variable }) => variable);
    const written = await (await script.code()).sourceAt(positionFrom(call.location));
    const usesThis = written?.text?.lines.some((line) => /\bthis\./.test(line)) ?? true;
    if (usesThis && call.this.objectId && !/^(Window|global|\w*GlobalScope)$/.test(call.this.className ?? ''))
      locals.push(['this', await this.show(call.this, MAX_LENGTH.variable)]);
    if (call.returnValue && call.returnValue.type !== 'undefined')
      locals.unshift(['(returns)', await this.show(call.returnValue, MAX_LENGTH.variable)]);
    return { locals, outer: shown.filter(({ isLocal }) => !isLocal).map(({ variable }) => variable) };
  }

  async evaluate(op: Operation, expression: string, index: number): Promise<string> {
    const { server } = this.target;
    if (server) return op.wait(server.evaluate(this.frame(index), expression, MAX_LENGTH.result));
    const { call, script } = this.frame(index);
    const request = {
      callFrameId: call.callFrameId,
      expression: withGeneratedNames(evaluable(expression), await script.renames(positionFrom(call.location))),
      // The browser frees this group as the page resumes.
      objectGroup: 'backtrace',
      silent: true,
      timeout: Math.min(EVALUATION_MS, op.remaining()),
    };
    const { result, exceptionDetails } = await op.send('Debugger.evaluateOnCallFrame', request, this.target.session);
    if (!exceptionDetails) return op.wait(this.show(result, MAX_LENGTH.result));
    const { message } = parseStack(result.description ?? String(result.value));
    const remedy = message.startsWith('ReferenceError')
      ? 'A build may inline a variable, and a closure keeps only those that it uses. Try another frame.'
      : 'Correct the expression. It is JavaScript, and cannot await.';
    throw new ToolError('E_JS_ERROR', clip(message, 1000), remedy);
  }

  /** The paused location, which may be in a library. */
  get top(): PausedFrame | undefined {
    return this.stack[0];
  }

  frame(index: number): PausedFrame {
    const frame = this.frames[index];
    if (frame) return frame;
    throw invalidArgs(
      `There is no frame ${index}`,
      `The stack has ${plural(this.frames.length, 'frame')}, counted from 0.`,
    );
  }

  private thrown(): string | undefined {
    if (!isException(this.event)) return undefined;
    const { description, value } = (this.event.data ?? {}) as Protocol.Runtime.RemoteObject;
    const inLibrary = this.top?.source.library ? ` (thrown at ${positionOf(this.top.source)})` : '';
    return clip(parseStack(description ?? JSON.stringify(value) ?? 'undefined').message, 500) + inLibrary;
  }

  private async excerpt({ call, script, source }: PausedFrame): Promise<string[]> {
    const original = await script.code().then((code) => code.sourceAt(positionFrom(call.location)), ignore);
    if (source.stale === 'unknown') return [];
    const text = source.file && !source.stale ? original?.workspace?.text : original?.text;
    // The position in a stale file has been moved to where its line is now.
    const built = source.stale && (await script.code()).map?.original(positionFrom(call.location));
    const paused = source.stale ? (built || positionFrom(call.location)).line : source.line;
    return [-2, -1, 0, 1].flatMap((step) => {
      const line = paused + step;
      const written = text?.lines[line - 1]?.trimEnd() ?? '';
      const code = written.length > MAX_LENGTH.line ? text?.code(line, step ? 1 : source.column) : written;
      return code ? `${step ? ' ' : '>'} ${line} ${code}` : [];
    });
  }

  private async show(remote: Protocol.Runtime.RemoteObject, maxLength: number): Promise<string> {
    const { type, value, description, objectId } = remote;
    if (type === 'object' && objectId)
      return this.target.server?.valueText(remote, maxLength) ?? this.callOn(remote, 'values.valueText', maxLength);
    return clip(description ?? JSON.stringify(value) ?? type, maxLength);
  }

  private async callOn<F extends ScriptFunction<'values'>>(
    { objectId }: Protocol.Runtime.RemoteObject,
    name: F,
    maxLength: number,
  ) {
    const object = new Handle(objectId);
    return callScript(this.target.session, object, name, [object, maxLength] as ScriptArgs<F>).catch(
      (error: unknown) => {
        throw error instanceof ScriptError ? new Error(`The value could not be read: ${error.message}`) : error;
      },
    );
  }
}

export function isException({ reason }: PausedEvent): boolean {
  return reason === 'exception' || reason === 'promiseRejection';
}

/** Where in the user's sources a tab is paused. */
export function pausedAt({ pause }: Tab): SourceFrame | undefined {
  return pause instanceof DebugPause ? pause.frames[0]?.source : undefined;
}
