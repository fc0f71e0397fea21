import type { Protocol } from 'devtools-protocol';
import { ToolError, invalidArgs, messageOf } from '../../base/errors';
import type { Secrets } from '../../base/secrets';
import { clip } from '../../base/text';
import { Handle } from '../../cdp/injected';
import { RemoteValue } from '../../server/node/probe-handle';
import type { ServerThread } from '../../server/node/thread';
import { PROBE_GLOBAL, type Variable } from '../../server/probe/events';
import type { Servers } from '../../server/servers';
import type { Breakpoint } from './breakpoints';
import { withGeneratedNames, type Renames } from './expressions';
import { parseCode } from './scopes';
import type { PausedFrame } from './pause';
import { positionFrom } from '../functions';

const EVALUATION_MS = 2000;
const MAX_LOGGED_LENGTH = 1000;

/**
 * A call that has the probe evaluate `values` and format them. Only a string comes back: V8 would call the getters of a
 * returned or thrown object after its side-effect check has ended.
 */
export function guardedCall(values: string, maxLength: number, renames: Renames = new Map()): string {
  const callee = `globalThis.${PROBE_GLOBAL}.describe`;
  const code = withGeneratedNames(`${callee}(()=>[${values}\n],${maxLength})`, renames);
  try {
    // Unbalanced brackets could make the expression reach out of the call.
    parseCode(`[${values}\n]`);
    parseCode(`f(${values}\n)`);
    return code;
  } catch {
    throw invalidArgs('In a server, only an expression is evaluated', 'Give one expression, without statements.');
  }
}

/** Reads values in a paused server thread. Unless the user allows more, an expression changes nothing and is masked. */
export class ServerAccess {
  constructor(
    readonly thread: ServerThread,
    private readonly servers: Servers,
    private readonly secrets: Secrets,
  ) {}

  variablesOf({ objectId }: Protocol.Runtime.RemoteObject, maxLength: number): Promise<Variable[]> {
    return this.thread.probe.call('variablesOf', new Handle(objectId), maxLength);
  }

  valueText(remote: Protocol.Runtime.RemoteObject, maxLength: number): Promise<string> {
    return this.thread.probe.call('valueText', new RemoteValue(remote), maxLength);
  }

  async evaluate(frame: PausedFrame, expression: string, maxLength: number): Promise<string> {
    const [text = ''] = await this.valuesOf(frame, `(${expression.replace(/;\s*$/, '')}\n)`, maxLength);
    if (this.servers.allowsSideEffects) return text;
    const name = /[\w$]*(?=\W*$)/.exec(expression.slice(-100))?.[0] ?? '';
    return this.secrets.mask({ [name]: text })[name] ?? '';
  }

  /**
   * Those of the breakpoints at a pause that are to stop there. Logpoints log. V8 could test conditions without a pause,
   * but would allow them any side effect.
   */
  async stopping(frame: PausedFrame, breakpoints: Breakpoint[]): Promise<Breakpoint[]> {
    const stops: Breakpoint[] = [];
    for (const breakpoint of breakpoints) {
      const { id, condition, log } = breakpoint;
      try {
        if (condition && (await this.valuesOf(frame, `!!${condition.code}`, 10))[0] !== 'true') continue;
        if (log)
          await this.log(
            frame,
            'log',
            (await this.valuesOf(frame, log.code, MAX_LOGGED_LENGTH)).map(unquoted).join(' '),
          );
        else stops.push(breakpoint);
      } catch (error) {
        await this.log(
          frame,
          'warn',
          `Breakpoint ${id} failed: ${error instanceof ToolError ? error.problem : messageOf(error)}`,
        );
      }
    }
    return stops;
  }

  private async log({ source }: PausedFrame, level: 'log' | 'warn', text: string): Promise<void> {
    const { probe, host } = this.thread;
    const request = await probe.call('currentRequest');
    this.servers.log.add({ server: host.name, type: 'console', level, text, frames: [source], request });
  }

  private async valuesOf({ call, script }: PausedFrame, values: string, maxLength: number): Promise<string[]> {
    const { result, exceptionDetails } = await this.thread.session.send('Debugger.evaluateOnCallFrame', {
      callFrameId: call.callFrameId,
      expression: guardedCall(values, maxLength, await script.renames(positionFrom(call.location))),
      throwOnSideEffect: !this.servers.allowsSideEffects,
      objectGroup: 'backtrace',
      silent: true,
      timeout: EVALUATION_MS,
    });
    if (exceptionDetails && result.description?.includes('side-effect')) {
      const remedy = 'Read values only. The user can allow more with --allow-server-code or webDebug.server.allowCode.';
      throw new ToolError('E_DENIED', 'The expression may have a side effect, which is refused in a server', remedy);
    }
    const outcome = exceptionDetails
      ? (result.description ?? '')
      : (JSON.parse(result.value as string) as string | string[]);
    if (Array.isArray(outcome)) return outcome;
    throw new ToolError(
      'E_JS_ERROR',
      clip(outcome, 1000),
      'Correct the expression, or try another frame. It cannot await.',
    );
  }
}

/** As a console shows a string. */
const unquoted = (text: string) => (/^"(?:[^"\\]|\\.)*"$/.test(text) ? (JSON.parse(text) as string) : text);
