import type { Protocol } from 'devtools-protocol';
import { ToolError, ignore } from '../base/errors';
import { injectedScript } from '../base/injected';
import { clip, quote } from '../base/text';
import type { PageDocument, PageElement } from '../page/document';
import type { Operation } from '../page/operation';
import { refOf } from '../page/refs';
import type { ElementReference } from '../protocol/devtools';

type Serialized = { value?: string | { backendNodeId?: number } };

/** An element as a result names it. It has no ref once it has left the page. */
export interface NamedElement {
  label: string;
  ref?: string;
}

let lastGroup = 0;

export class PageScriptError extends ToolError {
  constructor(readonly reason: string) {
    super('E_JS_ERROR', `The page refused: ${reason}`, 'Check the arguments and the page.');
  }
}

export async function isolatedContext(op: Operation, doc: PageDocument): Promise<number> {
  const request = { frameId: doc.frame.id, worldName: 'web-debug' };
  return (await doc.guarded(op.send('Page.createIsolatedWorld', request, doc.session))).executionContextId;
}

/** Runs a step with a group for the handles that it takes, and frees them afterwards. */
export async function withHandles<T>({ session }: PageDocument, step: (objectGroup: string) => Promise<T>): Promise<T> {
  const objectGroup = `web-debug-devtools-${++lastGroup}`;
  return step(objectGroup).finally(() => session.post('Runtime.releaseObjectGroup', { objectGroup }));
}

/**
 * Calls `script.method` of an injected script in our isolated world. An argument may be an element. Elements in the
 * answer come back as the protocol's node ids. A paused page answers only when `waits` is off.
 */
export function askPage<T>(
  op: Operation,
  doc: PageDocument,
  call: `${string}.${string}`,
  args: unknown[],
  { waits = false } = {},
): Promise<T> {
  const [script = '', method] = call.split('.');
  return withHandles(doc, async (objectGroup) => {
    const executionContextId = await isolatedContext(op, doc);
    const pass = async (value: unknown): Promise<Protocol.Runtime.CallArgument> => {
      if ((value as PageElement | null)?.doc !== doc) return { value: value ?? null };
      const backendNodeId = await doc.backendNodeId(op, (value as PageElement).id);
      const { object } = await op.send(
        'DOM.resolveNode',
        { backendNodeId, executionContextId, objectGroup },
        doc.session,
      );
      return { objectId: object.objectId };
    };
    const answer = `${waits ? 'await ' : ''}script.${method}(...args)`;
    const request: Protocol.Runtime.CallFunctionOnRequest = {
      functionDeclaration: `${waits ? 'async ' : ''}function(...args){const script=${injectedScript(script)};return script.reply(${answer})}`,
      arguments: await Promise.all(args.map(pass)),
      executionContextId,
      objectGroup,
      silent: true,
      awaitPromise: waits,
      serializationOptions: { serialization: 'deep', maxDepth: 1, additionalParameters: { maxNodeDepth: 0 } },
    };
    const { result, exceptionDetails } = await doc.guarded(op.send('Runtime.callFunctionOn', request, doc.session));
    if (exceptionDetails) {
      const [reason = ''] = (exceptionDetails.exception?.description ?? exceptionDetails.text).split('\n');
      throw new PageScriptError(clip(reason.replace(/^Error: /, ''), 300));
    }
    const parts = result.deepSerializedValue?.value as (Serialized & { weakLocalObjectReference?: number })[];
    // A node that occurs twice is described only once.
    const nodeAt = (at: number) => {
      const { value, weakLocalObjectReference: twin } = parts[at] ?? {};
      const described = value ?? parts.find((part) => part.value && part.weakLocalObjectReference === twin)?.value;
      return (described as { backendNodeId?: number } | undefined)?.backendNodeId;
    };
    return JSON.parse(parts[0]?.value as string, (_key, value: { $element?: number } | null) =>
      value?.$element ? nodeAt(value.$element) : value,
    ) as T;
  });
}

export async function nameElement(
  op: Operation,
  doc: PageDocument,
  { node, label }: ElementReference<number>,
): Promise<NamedElement> {
  const element = await doc.elementFor(op, node).catch(ignore);
  const summary = element && (await doc.call(op, 'summarize', element.id).catch(ignore));
  const name = summary?.role && summary.name ? ` ${quote(summary.name, 40)}` : '';
  return { label: label + name, ref: element && summary && refOf(op.tab, element) };
}

export function elementText({ label, ref }: NamedElement): string {
  return ref ? `${label} [${ref}]` : label;
}
