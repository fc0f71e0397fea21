import type { Protocol } from 'devtools-protocol';
import { Handle, callForRemote, ignoreScriptError, type ScriptFunction } from '../../cdp/injected';
import type { PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import { withHandles } from '../../page/scripts';
import type { ComponentFacts, HandlerFacts } from '../../protocol/devtools';
import type { SourceFrame } from '../../protocol/monitor';
import { unmapped } from '../../sources/code';
import { isLibrary, isLocal } from '../../sources/names';
import type { Sources } from '../../sources/sources';
import { parseStack } from '../../sources/stack';
import { functionAt, positionFrom } from '../functions';

export interface Listener extends HandlerFacts {
  source: SourceFrame;
}

export interface Component extends Pick<ComponentFacts, 'framework' | 'names' | 'props'> {
  source?: SourceFrame;
  /** Only the file is known. */
  file_only?: true;
}

type Remote = Protocol.Runtime.RemoteObject;

const MAX_LISTENERS = 12;
const MAX_HANDLERS = 40;
/** On an ancestor, only listeners for these events can be delegated from the element. */
const DELEGATED = /^(click|dblclick|submit|input|change|key|pointer(down|up)|mouse(down|up)|touchstart)/;

/** Finds where an element's listeners and component were written. */
class Origins {
  constructor(
    private readonly op: Operation,
    private readonly doc: PageDocument,
    private readonly sources: Sources,
    private readonly objectGroup: string,
  ) {}

  async read(backendNodeId: number, label: string): Promise<{ listeners: Listener[]; component?: Component }> {
    const { op, doc, objectGroup } = this;
    const { id: executionContextId } = await doc.mainContext(op);
    const { object } = await op.send(
      'DOM.resolveNode',
      { backendNodeId, executionContextId, objectGroup },
      doc.session,
    );
    const [facts, path] = await Promise.all([
      this.ask(object, 'component.factsOf'),
      this.ask(object, 'component.pathOf'),
    ]);
    const { component, handlers = [] } = (facts.json ?? {}) as {
      component?: ComponentFacts;
      handlers?: HandlerFacts[];
    };
    const [render, ...functions] = facts.objects;
    const labels = (path.json ?? []) as string[];
    const found = await Promise.all([
      ...handlers
        .slice(0, MAX_HANDLERS)
        .map(async (handler, at) => [{ ...handler, source: await this.locate(functions[at]) }]),
      ...path.objects.map((target, at) => this.listenersOn(target, at ? labels[at] : undefined)),
    ]);
    const all = found.flat().filter((one): one is Listener => one.source !== undefined);
    // A framework's own listener only passes the event to a handler that is listed already.
    const telling = all.filter(({ type, on, source }) =>
      on
        ? DELEGATED.test(type) && !source.library
        : !source.library || !all.some((other) => other.type === type && !other.source.library),
    );
    return {
      listeners: telling
        .sort((a, b) => Number(a.on !== undefined) - Number(b.on !== undefined))
        .slice(0, MAX_LISTENERS),
      component: component && (await this.place(component, render, label)),
    };
  }

  private async ask(
    { objectId }: Remote,
    name: ScriptFunction<'component'>,
  ): Promise<{ json?: unknown; objects: (Remote | undefined)[] }> {
    const { op, doc, objectGroup } = this;
    const element = new Handle(objectId);
    const array = await callForRemote(doc.sender(op), element, name, [element], { objectGroup }).catch(
      ignoreScriptError,
    );
    if (!array) return { objects: [] };
    const { result } = await this.properties(array);
    const [json, ...objects] = result.filter(({ name }) => /^\d+$/.test(name)).map(({ value }) => value);
    return { json: JSON.parse(String(json?.value)), objects };
  }

  private properties({ objectId = '' }: Remote) {
    return this.op.send('Runtime.getProperties', { objectId, ownProperties: true }, this.doc.session);
  }

  private async listenersOn(target: Remote | undefined, on: string | undefined) {
    if (!target?.objectId) return [];
    const { listeners } = await this.op.send(
      'DOMDebugger.getEventListeners',
      { objectId: target.objectId },
      this.doc.session,
    );
    const describe = async (listener: Protocol.DOMDebugger.EventListener) => {
      const name = /^(?:async )?(?:function\W+)?([\w$]+)\s*\(/.exec(listener.handler?.description ?? '')?.[1];
      return { type: listener.type, on, source: await this.written(listener, name === 'function' ? undefined : name) };
    };
    return Promise.all(
      listeners
        .filter(({ type }) => !on || DELEGATED.test(type))
        .slice(0, MAX_HANDLERS)
        .map(describe),
    );
  }

  private async locate(handler: Remote | undefined): Promise<SourceFrame | undefined> {
    if (!handler?.objectId) return undefined;
    const { result, internalProperties = [] } = await this.properties(handler);
    const internal = (name: string) => internalProperties.find((property) => property.name === name)?.value;
    const location = internal('[[FunctionLocation]]')?.value as Protocol.Debugger.Location | undefined;
    if (!location) return this.locate(internal('[[TargetFunction]]'));
    return this.written(location, String(result.find(({ name }) => name === 'name')?.value?.value || 'anonymous'));
  }

  private async written(location: Protocol.Debugger.Location, name?: string): Promise<SourceFrame | undefined> {
    const { scriptId } = location;
    const url = this.op.tab.state.session(this.doc.session).debugger.scripts.get(scriptId)?.url;
    if (!url) return undefined;
    const at = { ...positionFrom(location), name };
    if (isLibrary(url)) return unmapped({ ...at, url });
    const frame = await functionAt(await this.op.tab.state.sources.code(url, { scriptId }), at);
    return { ...frame, name: frame.name === 'anonymous' ? undefined : frame.name };
  }

  private async place(facts: ComponentFacts, render: Remote | undefined, label: string): Promise<Component> {
    const { framework, names, props, stack, written } = facts;
    const { tab } = this.op;
    if (written) {
      const found = await this.sources.workspace.locate(written.file, undefined, isLocal(tab.url));
      const line = written.line ?? lineOfTag(found?.text.lines ?? [], label);
      const at = { line: line ?? 1, column: written.column ?? (found?.text.indent(line ?? 1) ?? 0) + 1 };
      const code = line ? found?.text.code(at.line, at.column) : undefined;
      const source = {
        path: found?.path ?? written.file,
        file: found?.file,
        ...at,
        code,
        library: isLibrary(written.file),
      };
      return { framework, names, props, source, file_only: line ? undefined : true };
    }
    const { frames } = await tab.state.sources.resolve(parseStack(stack ?? '').frames.slice(0, 4));
    const source = frames.find(({ library }) => !library) ?? (await this.locate(render));
    return { framework, names: names.length ? names : source?.name ? [source.name] : [], props, source };
  }
}

/** Vue names only the file. The line is the one, if there is just one, with the element's id, class or tag. */
function lineOfTag(lines: readonly string[], label: string): number | undefined {
  const [tag = '', ...marks] = label.split(/(?=[#.])/);
  const hasClass = (line: string, name: string) => /\sclass="([^"]*)"/.exec(line)?.[1]?.split(' ').includes(name);
  const tests = [
    ...marks.map(
      (mark) => (line: string) =>
        mark.startsWith('#') ? line.includes(` id="${mark.slice(1)}"`) : hasClass(line, mark.slice(1)),
    ),
    (line: string) => line.split('<').some((part, at) => at && part.split(/[\s>/]/, 1)[0] === tag),
  ];
  const matches = tests.map((test) => lines.flatMap((line, at) => (test(line) ? at + 1 : [])));
  return matches.find((found) => found.length === 1)?.[0];
}

export async function originsOf(
  op: Operation,
  doc: PageDocument,
  sources: Sources,
  backendNodeId: number,
  label: string,
) {
  // Only the debugger knows which script an id stands for.
  const hold = op.tab.state.session(doc.session).debugger.hold({ pauses: false });
  try {
    await op.wait(hold.ready);
    return await doc.guarded(
      withHandles(doc, (group) => op.wait(new Origins(op, doc, sources, group).read(backendNodeId, label))),
    );
  } finally {
    hold.dispose();
  }
}
