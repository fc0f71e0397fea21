import { hasCode } from '../base/errors';
import {
  Handle,
  callForRemote,
  callScript,
  ignoreScriptError,
  installScript,
  type InstalledScript,
} from '../cdp/injected';
import type { PageDocument } from './document';
import type { Operation } from './operation';

const OBJECT_GROUP = 'web-debug-editors';

/** Connects a document's code editors to its content script, which cannot reach their APIs by itself. */
export class CodeEditors {
  private script: InstalledScript<'editors'> | undefined;
  private readonly tried = new Set<number>();

  constructor(
    private readonly doc: PageDocument,
    private readonly eventName: string,
  ) {}

  /** Returns how many editors were new. */
  async link(op: Operation): Promise<number> {
    const { doc, eventName, tried } = this;
    const ids = (await doc.call(op, 'findEditors', eventName)).filter((id) => !tried.has(id));
    if (!ids.length) return 0;
    await this.linkAll(op, ids)
      .catch(ignoreScriptError)
      .finally(() => doc.session.post('Runtime.releaseObjectGroup', { objectGroup: OBJECT_GROUP }));
    for (const id of ids) tried.add(id);
    await doc.call(op, 'findEditors', eventName);
    return ids.length;
  }

  private async linkAll(op: Operation, ids: number[]): Promise<void> {
    const { doc, eventName } = this;
    const [send, objectGroup, context] = [doc.sender(op), OBJECT_GROUP, await doc.mainContext(op)];
    const script = (this.script ??= await installScript(send, { uniqueContextId: context.uniqueId }, 'editors'));
    let searchedHeap = false;
    for (const id of ids) {
      const backendNodeId = await doc.backendNodeId(op, id).catch(unlessStale);
      if (!backendNodeId) continue;
      const object = await doc.resolveNode(op, { backendNodeId, executionContextId: context.id, objectGroup });
      const link = () => callScript(send, script, 'editors.link', [new Handle(object.objectId), eventName]);
      if ((await link()) || searchedHeap || !object.description?.includes('.monaco-editor')) continue;
      searchedHeap = true;
      const base = await callForRemote(send, script, 'editors.objectPrototype', [], { objectGroup });
      const query = { prototypeObjectId: base.objectId ?? '', objectGroup };
      const { objects } = await doc.guarded(op.send('Runtime.queryObjects', query, doc.session));
      await callScript(send, script, 'editors.adoptMonacoEditors', [new Handle(objects.objectId)]);
      await link();
    }
  }
}

function unlessStale(error: unknown): undefined {
  if (hasCode(error, 'E_STALE_REF')) return undefined;
  throw error;
}
