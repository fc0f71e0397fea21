import type { Protocol } from 'devtools-protocol';
import { ToolError } from '../base/errors';
import { clip } from '../base/text';
import { Handle, callScript, ignoreScriptError } from '../cdp/injected';
import { CdpError } from '../cdp/session';
import type { PreparedCode } from './code';
import type { PageDocument } from './document';
import type { Operation } from './operation';

type Remote = Protocol.Runtime.RemoteObject;
type Evaluated = { result: Remote; exceptionDetails?: Protocol.Runtime.ExceptionDetails };

const READ_ONLY_TRIAL_MS = 50;
const MAX_STACK_LINES = 4;
let lastGroup = 0;

// Zone.js and Bluebird put classes of their own in place of Promise.
const isPromise = ({ type, subtype, className = '' }: Remote) =>
  subtype === 'promise' || (type === 'object' && /Promise$/.test(className));

function thrownError({ exception, text }: Protocol.Runtime.ExceptionDetails, serialized?: string): ToolError {
  const description =
    serialized ??
    exception?.description ??
    (exception && 'value' in exception ? JSON.stringify(exception.value) : text);
  const lines = description.split('\n').filter((line) => !/^\s+at .*<anonymous>/.test(line));
  return new ToolError(
    'E_JS_ERROR',
    clip(lines.slice(0, MAX_STACK_LINES).join('\n'), 2000),
    'Correct the code. What ran before the error is not undone.',
  );
}

/** Runs a caller's code in the page's own world, and frees the objects that it returned. */
export class Evaluation {
  private readonly objectGroup = `web-debug-${++lastGroup}`;
  private mayHoldObjects = true;

  constructor(
    private readonly op: Operation,
    private readonly doc: PageDocument,
  ) {}

  /** Evaluates with `throwOnSideEffect`, which aborts code before its first side effect. */
  async tryReading({ asScript, mayOnlyRead }: PreparedCode): Promise<{ value: unknown } | undefined> {
    if (!mayOnlyRead || !asScript) return undefined;
    const trial = await this.evaluate(asScript, { throwOnSideEffect: true, timeout: READ_ONLY_TRIAL_MS }).catch(
      (error: unknown) => {
        if (error instanceof CdpError) return undefined;
        throw error;
      },
    );
    if (!trial || trial.exceptionDetails || isPromise(trial.result)) return undefined;
    this.mayHoldObjects = trial.result.objectId !== undefined;
    return { value: await this.toData(trial.result) };
  }

  async run({ asScript, asFunction }: PreparedCode, elementId?: number): Promise<unknown> {
    const { op, doc, objectGroup } = this;
    let reply: Evaluated;
    if (asScript !== undefined && elementId === undefined) {
      reply = await this.evaluate(asScript, { replMode: true, userGesture: true, awaitPromise: true });
      // In this mode Chrome awaits the code, but not a promise that it ends with.
      if (!reply.exceptionDetails && isPromise(reply.result)) reply = await this.awaited(reply.result);
    } else {
      const context = await doc.mainContext(op);
      const backendNodeId = elementId === undefined ? undefined : await doc.backendNodeId(op, elementId);
      const node =
        backendNodeId && (await doc.resolveNode(op, { backendNodeId, executionContextId: context.id, objectGroup }));
      const call = {
        functionDeclaration: asFunction,
        uniqueContextId: context.uniqueId,
        arguments: node ? [{ objectId: node.objectId }] : [],
      };
      reply = await doc.guarded(
        op.send('Runtime.callFunctionOn', { ...call, objectGroup, awaitPromise: true, userGesture: true }, doc.session),
      );
    }
    const { exceptionDetails: thrown } = reply;
    const isPlainObject = thrown?.exception?.objectId && thrown.exception.subtype !== 'error';
    if (thrown)
      throw thrownError(
        thrown,
        isPlainObject && thrown.exception ? JSON.stringify(await this.toData(thrown.exception)) : undefined,
      );
    return this.toData(reply.result);
  }

  dispose(): void {
    if (this.mayHoldObjects) this.doc.session.post('Runtime.releaseObjectGroup', { objectGroup: this.objectGroup });
  }

  private awaited({ objectId }: Remote): Promise<Evaluated> {
    const { op, doc, objectGroup } = this;
    const call = { objectId, functionDeclaration: 'async function(){return await this}', awaitPromise: true };
    return doc.guarded(op.send('Runtime.callFunctionOn', { ...call, objectGroup }, doc.session));
  }

  private async evaluate(expression: string, options: Partial<Protocol.Runtime.EvaluateRequest>): Promise<Evaluated> {
    const { op, doc, objectGroup } = this;
    const { uniqueId } = await doc.mainContext(op);
    const request = {
      expression,
      uniqueContextId: uniqueId,
      objectGroup,
      allowUnsafeEvalBlockedByCSP: true,
      ...options,
    };
    return doc.guarded(op.send('Runtime.evaluate', request, doc.session));
  }

  /** Chrome's own serialisation turns nodes, maps and errors into `{}`, so objects are serialised in the page. */
  private async toData({ objectId, type, value, unserializableValue, description }: Remote): Promise<unknown> {
    const { op, doc } = this;
    if (type === 'symbol') return description;
    if (!objectId) return unserializableValue === '-0' ? 0 : (unserializableValue ?? value);
    const object = new Handle(objectId);
    const json = await callScript(doc.sender(op), object, 'serialize.serialize', [object]).catch(ignoreScriptError);
    return json === undefined ? description : JSON.parse(json);
  }
}
