import { ignore } from '../../base/errors';
import { injectedScript } from '../../base/injected';
import type { Frame } from '../../browser/frames';
import type { CdpSession } from '../../cdp/session';
import type { PickedElement, SelectMenu } from '../../protocol/live';

const TIMEOUT_MS = 1500;

interface Helpers {
  takeSelectMenu: SelectMenu;
  chooseOption: void;
  selectedText: string;
  describeElement: PickedElement;
}

/** Runs a function of the injected `live` script in a frame, or on an object. A page that does not answer gives nothing. */
export async function callHelper<Name extends keyof Helpers>(
  on: Frame | { session: CdpSession; objectId: string },
  name: Name,
  value?: number,
): Promise<Helpers[Name] | undefined> {
  const target =
    'objectId' in on
      ? { objectId: on.objectId, arguments: [{ objectId: on.objectId }] }
      : { uniqueContextId: on.context?.uniqueId, arguments: [{ value }] };
  const functionDeclaration = `(value) => ${injectedScript('live')}.${name}(value)`;
  const reply = await on.session
    .send(
      'Runtime.callFunctionOn',
      { ...target, functionDeclaration, returnByValue: true, silent: true },
      { timeout: TIMEOUT_MS },
    )
    .catch(ignore);
  return reply?.result.value as Helpers[Name] | undefined;
}
