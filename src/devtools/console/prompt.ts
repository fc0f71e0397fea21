import type { Protocol } from 'devtools-protocol';
import { SerialQueue } from '../../base/async';
import { ignore } from '../../base/errors';
import { Emitter } from '../../base/events';
import { clip } from '../../base/text';
import type { Tab, TabTarget } from '../../browser/tab';
import { Handle, callForRemote, callScript } from '../../cdp/injected';
import { CdpError, type CdpSession } from '../../cdp/session';
import { contextOf } from '../../monitors/network-capture';
import type { PromptTarget } from '../../protocol/console';
import { evaluable, withGeneratedNames } from '../debugger/expressions';
import { DebugPause } from '../debugger/pause';
import { positionFrom } from '../functions';
import { OBJECT_GROUP } from './logged-objects';

type Value = Protocol.Runtime.RemoteObject;
type Options = Pick<
  Protocol.Runtime.EvaluateRequest,
  'throwOnSideEffect' | 'returnByValue' | 'timeout' | 'objectGroup'
>;

export interface Target extends PromptTarget {
  session: CdpSession;
  /** A worker has only one context. */
  context?: { id: number; uniqueId: string };
}

const MAX_PICKS = 5;
const MAX_NAMES = 5000;
const RUN = { objectGroup: OBJECT_GROUP, timeout: 10_000 };
/** V8 ends code that is about to change anything that it did not make itself. */
const TRY = { objectGroup: 'web-debug-preview', timeout: 250, throwOnSideEffect: true };
/** Code may await something slow, or stop at a breakpoint. */
const REPLY_TIMEOUT_MS = { run: 300_000, try: 2000 };
const OWN_NAME = /(?<![\w$])(?:\$[_0-4]|copy)(?![\w$])/g;
const COMMAND_LINE_API = '$ $$ $x $_ $0 copy clear dir keys values table getEventListeners queryObjects'.split(' ');

// Runs in the page. A long list's own names are its indexes.
const NAMES = `(value) => {
  const names = [];
  let owner = value == null ? null : Object(value);
  const isList = typeof value === 'string' || Array.isArray(value) || ArrayBuffer.isView(value);
  if (isList) { names.push(['length']); owner = Object.getPrototypeOf(owner); }
  for (; owner; owner = Object.getPrototypeOf(owner)) names.push(Object.getOwnPropertyNames(owner).slice(0, ${MAX_NAMES}));
  return names;
}`;

/** The code names an element that was picked in a frame of another process. */
export class OtherFrameError extends Error {}

export class RanTooLongError extends Error {}

/** Runs what a person types in the Console, in one tab. */
export class Prompt {
  /** Its targets may have changed. */
  readonly changed = new Emitter();
  private readonly workers = new Set<TabTarget>();
  /** The newest is first. */
  private picks: { session: CdpSession; backendNodeId: number }[] = [];
  private last: { target: Target; value: Value } | undefined;
  /** Keeps one request from taking back the names that another has been lent. */
  private readonly turns = new SerialQueue();

  constructor(private readonly tab: Tab) {
    tab.eachTarget((target) => {
      const { session, type } = target;
      if (type.includes('worker')) this.workers.add(target);
      this.changed.emit();
      session.closed.on(() => this.workers.delete(target) && this.changed.emit());
      session.on('Overlay.inspectNodeRequested', ({ backendNodeId }) => {
        this.picks = [{ session, backendNodeId }, ...this.picks].slice(0, MAX_PICKS);
      });
    });
    tab.frames.changed.on(() => this.changed.emit());
    // In another process, a node's id would name some other node.
    tab.frames.navigated.on(({ frame, newDocument }) => newDocument && !frame.parent && (this.picks = []));
  }

  /** The top frame is first. */
  targets(): Target[] {
    const frames = this.tab.frames.main.subtree().flatMap((frame): Target[] => {
      const { id, session, context, url } = frame;
      let depth = 0;
      for (let above = frame.parent; above; above = above.parent) depth++;
      const label = depth ? clip(url.replace(/^https?:\/\/|[?#].*/g, ''), 100) : 'top';
      return context || !depth ? [{ id, label, depth, session, context }] : [];
    });
    const workers = [...this.workers].map((worker) => ({
      id: worker.targetId,
      label: contextOf(worker) ?? '',
      depth: 0,
      session: worker.session,
    }));
    return [...frames, ...workers];
  }

  async run(target: Target, code: string) {
    let cleared = false;
    const started = performance.now();
    const watch = target.session.on('Runtime.consoleAPICalled', ({ type }) => (cleared ||= type === 'clear'));
    try {
      const { done } = await this.turns.run(async () => {
        const takeBack = await this.lend(target, code);
        // The turn ends here, since the code may wait for long.
        const reply = this.evaluate(target, code, RUN);
        return { done: Promise.all([reply, reply.then(takeBack, takeBack)]) };
      });
      const [{ result, exceptionDetails }, copied] = await done;
      if (!exceptionDetails) this.last = { target, value: result };
      return { value: exceptionDetails?.exception ?? result, threw: Boolean(exceptionDetails), copied, cleared };
    } catch (error) {
      const reason = error instanceof CdpError ? error.reason : '';
      // In REPL mode, V8 reports its timeout as an internal error.
      const isLate = performance.now() - started >= RUN.timeout;
      throw /terminated/i.test(reason) || (isLate && /internal error/i.test(reason)) ? new RanTooLongError() : error;
    } finally {
      watch.dispose();
    }
  }

  /** What the code would give. Nothing if it throws, takes long or has a side effect. */
  preview(target: Target, code: string, options: Options = {}): Promise<Value | undefined> {
    const attempt = async () => {
      const takeBack = await this.lend(target, code);
      const reply = await this.evaluate(target, code, { ...TRY, ...options }).catch(ignore);
      target.session.post('Runtime.releaseObjectGroup', { objectGroup: TRY.objectGroup });
      await takeBack();
      return reply?.exceptionDetails ? undefined : reply?.result;
    };
    return this.turns.run(attempt).catch(ignore);
  }

  /** The names that may follow `expression.`, own ones first, or the global ones for no expression. */
  async names(target: Target, expression: string): Promise<string[]> {
    const code = `(${NAMES})((${expression || 'globalThis'}\n))`;
    const levels = ((await this.preview(target, code, { returnByValue: true }))?.value ?? []) as string[][];
    if (!expression) {
      const request = { executionContextId: target.context?.id };
      const [lexical, paused] = await Promise.all([
        target.session.send('Runtime.globalLexicalScopeNames', request, { timeout: REPLY_TIMEOUT_MS.try }),
        this.pauseOf(target)?.variables(0).catch(ignore),
      ]);
      const variables = [...(paused?.locals ?? []), ...(paused?.outer ?? [])].map(([name]) => name);
      levels.unshift(variables, lexical.names);
      levels.push(COMMAND_LINE_API);
    }
    return [...new Set(levels.flatMap((names) => names.sort()))].filter((name) => !name.startsWith('__webDebug'));
  }

  /** The pause that code runs in. A frame that shares its parent's process keeps its own globals. */
  private pauseOf({ session, depth }: Target): DebugPause | undefined {
    const { pause } = this.tab;
    const isOwn =
      pause instanceof DebugPause && pause.target.session === session && !(depth && session === this.tab.session);
    return isOwn ? pause : undefined;
  }

  private async evaluate(target: Target, code: string, options: Options) {
    const { session, context } = target;
    // As in DevTools, {a: 1} is an object and not a block.
    const expression = /^\s*\{/.test(code) ? evaluable(code) : code;
    const isTry = Boolean(options.throwOnSideEffect);
    const request = { ...options, includeCommandLineAPI: true, generatePreview: true, silent: isTry };
    const timeout = isTry ? REPLY_TIMEOUT_MS.try : REPLY_TIMEOUT_MS.run;
    const [frame] = this.pauseOf(target)?.frames ?? [];
    if (frame) {
      const { callFrameId, location } = frame.call;
      const renamed = withGeneratedNames(expression, await frame.script.renames(positionFrom(location)));
      return session.send(
        'Debugger.evaluateOnCallFrame',
        { ...request, callFrameId, expression: renamed },
        { timeout },
      );
    }
    // A paused page never answers in REPL mode.
    const mode = { replMode: !isTry && !this.tab.pause, userGesture: !isTry, disableBreaks: isTry };
    return session.send(
      'Runtime.evaluate',
      { ...request, ...mode, expression, uniqueContextId: context?.uniqueId },
      { timeout },
    );
  }

  /**
   * Defines `$_`, `$0` and `copy` while the code runs. V8's own `$_` ends when the monitors release logged objects, and its
   * `copy` ends at the first `await`. The function returned removes them, and gives what was copied.
   */
  private async lend(target: Target, code: string): Promise<() => Promise<string | undefined>> {
    const { session } = target;
    const names = [...new Set(code.match(OWN_NAME))];
    if (!names.length) return () => Promise.resolve(undefined);
    const options = { objectGroup: OBJECT_GROUP };
    const timeout = { timeout: REPLY_TIMEOUT_MS.try };
    const values = await Promise.all(names.map((name) => this.valueOf(target, name)));
    const global = { ...options, expression: 'globalThis', uniqueContextId: target.context?.uniqueId };
    const world = new Handle((await session.send('Runtime.evaluate', global)).result.objectId);
    const loan = await callForRemote(
      // The values go as the protocol's own arguments, since JSON has no NaN or BigInt.
      (request) =>
        session.send('Runtime.callFunctionOn', { ...request, arguments: [{ value: names }, ...values] }, timeout),
      world,
      'console-values.lend',
      [names, ...values],
      options,
    );
    const held = new Handle(loan.objectId);
    return async () => {
      const copied = await callScript(session, held, 'console-values.takeBack', [held]).catch(ignore);
      for (const { objectId = '' } of [world, held]) session.post('Runtime.releaseObject', { objectId });
      return copied;
    };
  }

  private async valueOf({ id, session, context }: Target, name: string): Promise<Protocol.Runtime.CallArgument> {
    if (name === '$_') {
      const isHere = this.last?.target.id === id && this.last.target.context === context;
      const { objectId, value, unserializableValue } = (isHere && this.last?.value) || {};
      return { objectId, value, unserializableValue };
    }
    const pick = this.picks[Number(name.slice(1))];
    if (!pick) return {};
    if (pick.session !== session) throw new OtherFrameError(name);
    const request = { backendNodeId: pick.backendNodeId, executionContextId: context?.id, objectGroup: OBJECT_GROUP };
    return { objectId: (await session.send('DOM.resolveNode', request).catch(ignore))?.object.objectId };
  }
}
