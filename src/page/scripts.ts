import { ToolError } from '../base/errors';
import { clip } from '../base/text';
import {
  Handle,
  ScriptError,
  callForElements,
  type ScriptArgs,
  type ScriptFunction,
  type ScriptResult,
} from '../cdp/injected';
import { ISOLATED_WORLD, type PageDocument, type PageElement } from './document';
import type { Operation } from './operation';

let lastGroup = 0;

export async function isolatedContext(op: Operation, doc: PageDocument): Promise<number> {
  const request = { frameId: doc.frame.id, worldName: ISOLATED_WORLD };
  return (await doc.guarded(op.send('Page.createIsolatedWorld', request, doc.session))).executionContextId;
}

/** Runs a step with an object group for the handles that it takes, and releases them afterwards. */
export async function withHandles<T>({ session }: PageDocument, step: (objectGroup: string) => Promise<T>): Promise<T> {
  const objectGroup = `web-debug-devtools-${++lastGroup}`;
  return step(objectGroup).finally(() => session.post('Runtime.releaseObjectGroup', { objectGroup }));
}

/**
 * Calls an injected script in a document. An argument may be one of its elements, and elements in the result come back
 * as backend node ids. What the script throws is reported to the tool's caller.
 */
export function callInDocument<F extends ScriptFunction>(
  op: Operation,
  doc: PageDocument,
  name: F,
  args: ScriptArgs<F, PageElement>,
  { awaitPromise = false, world = 'isolated' }: { awaitPromise?: boolean; world?: 'isolated' | 'main' } = {},
): Promise<ScriptResult<F>> {
  return withHandles(doc, async (objectGroup) => {
    const executionContextId = world === 'main' ? (await doc.mainContext(op)).id : await isolatedContext(op, doc);
    const resolve = async (value: unknown) => {
      if ((value as PageElement | undefined)?.doc !== doc) return value;
      const backendNodeId = await doc.backendNodeId(op, (value as PageElement).id);
      const { objectId } = await doc.resolveNode(op, { backendNodeId, executionContextId, objectGroup });
      return new Handle(objectId);
    };
    const resolved = (await Promise.all(args.map(resolve))) as ScriptArgs<F>;
    try {
      return await callForElements(doc.sender(op), { executionContextId }, name, resolved, {
        awaitPromise,
        objectGroup,
      });
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      const [reason = ''] = error.message.replace(/^Error: /, '').split('\n');
      throw new ToolError('E_JS_ERROR', `The page refused: ${clip(reason, 300)}`, 'Check the arguments and the page.');
    }
  });
}
