import { readFileSync } from 'node:fs';
import type { Protocol } from 'devtools-protocol';
import { assetPath } from '../../base/product';
import { Handle, ScriptError } from '../../cdp/injected';
import type { CdpSession } from '../../cdp/session';
import { PROBE_GLOBAL } from '../probe/events';
import type { Probe } from '../probe/probe';

type Method = { [Name in keyof Probe]: Probe[Name] extends (...args: never) => unknown ? Name : never }[keyof Probe];

/** Any argument may be an object in the server. */
type Arguments<Args> = { [At in keyof Args]: Args[At] | Handle | RemoteValue };

/** It matches the blackbox patterns, so that neither an exception nor a step stops in our code. */
const SOURCE_URL = '\n//# sourceURL=node:web-debug\n';

const OBJECT_GROUP = 'web-debug-results';

/** A value in the server, as an argument. */
export class RemoteValue {
  constructor(readonly remote: Protocol.Runtime.RemoteObject) {}
}

function argumentOf(value: unknown): Protocol.Runtime.CallArgument {
  if (value instanceof Handle) return { objectId: value.objectId };
  if (!(value instanceof RemoteValue)) return { value };
  const { objectId, unserializableValue } = value.remote;
  return objectId ? { objectId } : { unserializableValue, value: value.remote.value };
}

function resultOf({ result, exceptionDetails }: Protocol.Runtime.EvaluateResponse): Protocol.Runtime.RemoteObject {
  if (exceptionDetails) throw new ScriptError(exceptionDetails.exception?.description ?? exceptionDetails.text);
  return result;
}

/** The engine's end of the probe in one thread. */
export class ProbeHandle {
  private constructor(
    private readonly session: CdpSession,
    private readonly objectId: string | undefined,
  ) {}

  static async install(session: CdpSession): Promise<ProbeHandle> {
    const bundle = readFileSync(assetPath('injected/probe.js'), 'utf8');
    // The command line API has a `require`, also where the server is an ES module.
    const expression = `((require)=>{${bundle};return bundle.probe()})(require)${SOURCE_URL}`;
    const reply = await session.send('Runtime.evaluate', { expression, includeCommandLineAPI: true, silent: true });
    return new ProbeHandle(session, resultOf(reply).objectId);
  }

  /** The command is sent before this returns, so one that is sent next runs after it. */
  async call<Name extends Method>(
    name: Name,
    ...args: Arguments<Parameters<Probe[Name]>>
  ): Promise<ReturnType<Probe[Name]>> {
    return (await this.send(name, args as unknown[], true)).value as ReturnType<Probe[Name]>;
  }

  /**
   * False if the probe has given up on the engine. Pauses are off, which only `evaluate` allows: the call may
   * interrupt a function that is just being entered, and V8 can abort at a pause above such a frame.
   */
  async heartbeat(binding: string): Promise<boolean> {
    const expression = `globalThis.${PROBE_GLOBAL}?.heartbeat(${JSON.stringify(binding)})${SOURCE_URL}`;
    return resultOf(await this.session.send('Runtime.evaluate', { expression, disableBreaks: true })).value === true;
  }

  /** Where the function of a `caught` event is declared. A built-in or bound one has no place. */
  async locateHandler(handlerId: number): Promise<Protocol.Debugger.Location | undefined> {
    const { objectId } = await this.send('rejectionHandler', [handlerId], false);
    if (!objectId) return undefined;
    const { internalProperties = [] } = await this.session.send('Runtime.getProperties', {
      objectId,
      ownProperties: true,
    });
    this.session.post('Runtime.releaseObjectGroup', { objectGroup: OBJECT_GROUP });
    return internalProperties.find(({ name }) => name === '[[FunctionLocation]]')?.value?.value as
      Protocol.Debugger.Location | undefined;
  }

  private async send(name: Method, args: unknown[], returnByValue: boolean): Promise<Protocol.Runtime.RemoteObject> {
    const reply = await this.session.send('Runtime.callFunctionOn', {
      objectId: this.objectId,
      functionDeclaration: `function(...args){return this.${name}(...args)}${SOURCE_URL}`,
      arguments: args.map(argumentOf),
      objectGroup: OBJECT_GROUP,
      returnByValue,
    });
    return resultOf(reply);
  }
}
