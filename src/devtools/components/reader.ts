import type { Protocol } from 'devtools-protocol';
import { ignore } from '../../base/errors';
import { Handle, callForRemote, callScript, installScript } from '../../cdp/injected';
import type { InstalledScript, ScriptArgs, ScriptFunction, ScriptResult } from '../../cdp/injected';
import type { PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import type { InternalsAnswer, Origin, Reading, ScriptLocation } from '../../protocol/components';
import { unmapped, type Code } from '../../sources/code';
import { isLibrary } from '../../sources/names';
import type { DebuggerHold } from '../../sources/shared-debugger';
import { functionAt, positionFrom } from '../functions';

type Remote = Protocol.Runtime.RemoteObject;
type Name = ScriptFunction<'components'>;
type Read = `components.${'factsOf' | 'stateOf' | 'tree' | 'watch' | 'changes' | 'renders'}`;
type ValueOf<F> = ScriptResult<F> extends Reading<infer T> ? T : never;

/** Each round reaches one level deeper into closures and proxies. */
const MAX_ROUNDS = 12;
const NATIVE_SCRIPT = '0';
const OBJECT_GROUP = 'web-debug-components';
/** Turbopack names a chunk after what is in it, which saves reading a huge source map. */
const VENDOR_CHUNK = /\/_next\/static\/chunks\/[^/]*(node_modules|_next_dist_|turbopack)/;
/** In a bundle of more files than this, code without a mapping is the bundler's. */
const MAX_SOURCES_OF_A_MODULE = 3;

let lastGroup = 0;

export const isLibraryScript = (url: string): boolean => isLibrary(url) || VENDOR_CHUNK.test(url);

/** Calls the `components` script in a document, and tells it what only the debugger can see. */
export class ComponentReader {
  private hold: DebuggerHold | undefined;
  private covering: Promise<void> | undefined;
  private isClosed = false;
  /** A copy of the state that missed nothing, as before most actions, leaves nothing in the page to release. */
  private holdsObjects = true;

  /** Reads take turns, because the script keeps one set of questions. */
  static use<T>(op: Operation, doc: PageDocument, step: (reader: ComponentReader) => Promise<T>): Promise<T> {
    const inTurn = async () => {
      const world = { uniqueContextId: (await doc.mainContext(op)).uniqueId };
      const script = (doc.components.script ??= await installScript(doc.sender(op), world, 'components'));
      const reader = new ComponentReader(op, doc, script, `${OBJECT_GROUP}-${++lastGroup}`);
      try {
        return await op.wait(step(reader));
      } finally {
        reader.isClosed = true;
        reader.hold?.dispose();
        if (reader.holdsObjects) reader.release();
      }
    };
    return doc.guarded(doc.components.turns.run(inTurn, op.signal));
  }

  private constructor(
    readonly op: Operation,
    readonly doc: PageDocument,
    private readonly script: InstalledScript<'components'>,
    readonly objectGroup: string,
  ) {}

  call<F extends Name>(name: F, ...args: ScriptArgs<F>): Promise<ScriptResult<F>> {
    return callScript(this.doc.sender(this.op), this.script, name, args);
  }

  /** Repeats a read until it misses nothing. */
  async read<F extends Read>(name: F, args: ScriptArgs<F>, rounds = MAX_ROUNDS): Promise<ValueOf<F>> {
    for (let round = 1; ; round++) {
      const { value, missing } = (await this.call(name, ...args)) as Reading<ValueOf<F>>;
      const isComplete = !(missing.origins || missing.internals);
      this.holdsObjects = !(isComplete && round === 1 && name === 'components.watch');
      if (isComplete || round >= rounds) return value;
      await Promise.all([
        missing.origins && this.answerOrigins(missing.origins),
        missing.internals && this.answerInternals(),
      ]);
    }
  }

  /** The items of an array that the script returns, left in the page. */
  async handles<F extends Name>(name: F, ...args: ScriptArgs<F>): Promise<Remote[]> {
    const { objectGroup, script, doc, op } = this;
    const { result } = await this.properties(await callForRemote(doc.sender(op), script, name, args, { objectGroup }));
    return result.flatMap(({ name: key, value }) => (/^\d+$/.test(key) && value ? [value] : []));
  }

  async codeAt({ scriptId }: ScriptLocation): Promise<Code | undefined> {
    const url = await this.urlOf(scriptId);
    return url ? this.op.tab.state.sources.code(url, { scriptId }) : undefined;
  }

  /** A script's text as it runs, with an inline script's lines counted from the top of its document. */
  async textOf({ scriptId }: ScriptLocation): Promise<string> {
    const { startLine = 0, startColumn = 0, hasSourceURL } = (await this.scripts()).get(scriptId) ?? {};
    const { scriptSource } = await this.op.send('Debugger.getScriptSource', { scriptId }, this.doc.session);
    return (hasSourceURL ? '' : '\n'.repeat(startLine) + ' '.repeat(startColumn)) + scriptSource;
  }

  private release(): void {
    const { doc, script, objectGroup } = this;
    callScript(doc.session, script, 'components.release', []).catch(ignore);
    doc.session.post('Runtime.releaseObjectGroup', { objectGroup });
  }

  private properties({ objectId = '' }: Remote) {
    return this.op.send('Runtime.getProperties', { objectId, ownProperties: true }, this.doc.session);
  }

  private async scripts() {
    const shared = this.op.tab.state.session(this.doc.session).debugger;
    // A step that outlives a cancelled read must not leave the debugger on.
    if (!this.isClosed) await this.op.wait((this.hold ??= shared.hold({ pauses: false })).ready);
    return shared.scripts;
  }

  /**
   * Starting the debugger hashes every script, which takes a second in a large app. A coverage report names the scripts
   * that have run for a fraction of that, so it is tried first. Either list is kept.
   */
  private async urlOf(scriptId: string): Promise<string> {
    const { scriptUrls } = this.doc.components;
    if (!scriptUrls.size && !this.hold) await (this.covering ??= this.listCoveredScripts());
    if (!scriptUrls.has(scriptId) && scriptId !== NATIVE_SCRIPT) {
      const scripts = await this.scripts();
      if (this.isClosed) return '';
      if (!scriptUrls.has(scriptId)) for (const [id, { url }] of scripts) scriptUrls.set(id, url);
      scriptUrls.set(scriptId, scriptUrls.get(scriptId) ?? '');
    }
    return scriptUrls.get(scriptId) ?? '';
  }

  private async listCoveredScripts(): Promise<void> {
    // The companion extension has no profiler.
    const report = await this.op.send('Profiler.getBestEffortCoverage', undefined, this.doc.session).catch(ignore);
    for (const { scriptId, url } of report?.result ?? []) this.doc.components.scriptUrls.set(scriptId, url);
  }

  private async originAt({ scriptId, lineNumber, columnNumber }: ScriptLocation): Promise<Origin> {
    const at = { scriptId, lineNumber, columnNumber };
    const [url, position] = [await this.urlOf(scriptId), positionFrom(at)];
    if (!url) return { library: true, at };
    if (isLibraryScript(url))
      return { library: true, at, source: { ...unmapped({ ...position, url }), library: true } };
    const code = await this.op.tab.state.sources.code(url, { scriptId });
    const frame = await functionAt(code, { ...position, name: 'anonymous' });
    const isGlue = frame.path === url && (code.map?.sources.length ?? 0) > MAX_SOURCES_OF_A_MODULE;
    const library = frame.library || isGlue;
    return { library, at, source: { ...frame, library, name: frame.name === 'anonymous' ? undefined : frame.name } };
  }

  private async answerOrigins(count: number): Promise<void> {
    const { op, doc, script } = this;
    // Outside an object group, Chrome sends no handle or source text for each function.
    const { objectId = '' } = await callForRemote(doc.sender(op), script, 'components.originQuestions', []);
    const { listeners } = await op
      .send('DOMDebugger.getEventListeners', { objectId }, doc.session)
      .finally(() => doc.release(objectId));
    const origins = listeners.length === count ? await Promise.all(listeners.map((one) => this.originAt(one))) : [];
    await this.call('components.answerOrigins', origins);
  }

  private async answerInternals(): Promise<void> {
    const objects: Handle[] = [];
    const pass = (value: Remote | undefined) =>
      value?.objectId ? objects.push(new Handle(value.objectId)) - 1 : undefined;
    const answer = async (object: Remote): Promise<InternalsAnswer> => {
      const { internalProperties = [], privateProperties = [] } = await this.properties(object);
      const internal = (name: string) => pass(internalProperties.find((one) => one.name === name)?.value);
      return {
        scopes: internal('[[Scopes]]'),
        target: internal('[[Target]]'),
        handler: internal('[[Handler]]'),
        privates: privateProperties.flatMap(({ name, value }) => {
          const at = value?.type === 'object' ? pass(value) : undefined;
          return at === undefined ? [] : [[name, at]];
        }),
      };
    };
    const answers = await Promise.all((await this.handles('components.internalsQuestions')).map(answer));
    await this.call('components.answerInternals', answers, ...objects);
  }
}
