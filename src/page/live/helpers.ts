import { ignore } from '../../base/errors';
import type { Frame } from '../../browser/frames';
import {
  callScript,
  type Handle,
  type ScriptArgs,
  type ScriptFunction,
  type ScriptResult,
  type Sender,
} from '../../cdp/injected';
import type { CdpSession } from '../../cdp/session';

const TIMEOUT_MS = 1500;

/** Calls the `live` script in a frame, or in an object's world. Undefined if the page throws or does not answer. */
export function callHelper<F extends ScriptFunction<'live'>>(
  on: Frame | { session: CdpSession; object: Handle },
  name: F,
  ...args: ScriptArgs<F>
): Promise<ScriptResult<F> | undefined> {
  const world = 'object' in on ? on.object : { uniqueContextId: on.context?.uniqueId };
  const send: Sender = (request) => on.session.send('Runtime.callFunctionOn', request, { timeout: TIMEOUT_MS });
  return callScript(send, world, name, args).catch(ignore);
}
