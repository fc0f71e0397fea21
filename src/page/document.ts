import { randomUUID } from 'node:crypto';
import type { Protocol } from 'devtools-protocol';
import { SerialQueue, within } from '../base/async';
import { ToolError, ignore } from '../base/errors';
import type { Frame, FrameDocument } from '../browser/frames';
import {
  Handle,
  ScriptError,
  callForRemote,
  callScript,
  callSource,
  installScript,
  type CallOptions,
  type InstalledScript,
  type ScriptArgs,
  type ScriptFunction,
  type Sender,
} from '../cdp/injected';
import { CdpError, type CdpSession } from '../cdp/session';
import type { ScriptCall, ScriptReply, ContentScript } from '../protocol/content-script';
import { CallBatch } from './call-batch';
import { CodeEditors } from './code-editors';
import type { Operation } from './operation';

/** An element of one document. Its id is never reused. */
export interface PageElement {
  doc: PageDocument;
  id: number;
}

/** The `<iframe>` element that holds a frame. */
export interface FrameOwner extends PageElement {
  backendNodeId: number;
}

/** The document was replaced during a call. */
export class DocumentGone extends ToolError {
  constructor() {
    super('E_STALE_REF', 'The page navigated, and its elements went with it', 'Call read_page or find for fresh refs.');
  }
}

type Method = keyof ContentScript;
type Installation = { script: InstalledScript<'content-script'>; contextId: number };
type SerializedHost = { value?: { shadowRoot?: { value?: { backendNodeId: number } } | null } };

export const ISOLATED_WORLD = 'web-debug';
const CONTEXT_LOST = /context|Could not find object|navigated or closed|No frame/i;
const AWAITED: Method[] = ['nextChange', 'nextFrames', 'scrollBy', 'scrollIntoView', 'withoutTicks', 'tapEnded'];
const MAX_CLOSED_ROOT_DEPTH = 8;
const CHILD_FRAME_TIMEOUT_MS = 1500;
let lastSerial = 0;

/** A frame's current document, and the content script in its isolated world. */
export class PageDocument {
  readonly serial = ++lastSerial;
  readonly session: CdpSession;
  /** The refs given out, by element id. */
  readonly refs = new Map<number, string>();
  readonly frameOwners = new Map<Frame, FrameOwner>();
  /** The script that tracks timers and animations in the main world, once an action has installed it. */
  workTracker: InstalledScript<'tracker'> | undefined;
  /** The page waits for an answer to `showOpenFilePicker`. */
  hasOpenPicker = false;
  /** The script that reads components in the main world, the queue of its reads, and each script id's URL. */
  readonly components = {
    script: undefined as InstalledScript<'components'> | undefined,
    turns: new SerialQueue(),
    scriptUrls: new Map<string, string>(),
  };
  private readonly loaded: FrameDocument;
  private readonly hintEvent = randomUUID();
  private readonly editors = new CodeEditors(this, randomUUID());
  private installation: Promise<Installation> | undefined;
  private lost = false;
  private takesHints: boolean | undefined;
  /** Each operation's calls that have yet to be sent. */
  private readonly batches = new Map<Operation, CallBatch>();
  /** Each call's search for closed shadow roots, while it lasts. */
  private readonly searches = new Map<Operation, Promise<void>>();
  /** How many closed shadow roots and code editors have been found. */
  private discoveries = 0;

  static of(frame: Frame): PageDocument {
    const known = frame.document.pageDocument;
    if (known instanceof PageDocument && known.isCurrent) return known;
    return (frame.document.pageDocument = new PageDocument(frame));
  }

  private constructor(readonly frame: Frame) {
    this.loaded = frame.document;
    this.session = frame.session;
  }

  get isCurrent(): boolean {
    const { frame } = this;
    const attached = !frame.parent || frame.parent.children.has(frame);
    return !this.lost && attached && frame.document === this.loaded && frame.session === this.session;
  }

  async call<M extends Method>(
    op: Operation,
    method: M,
    ...args: Parameters<ContentScript[M]>
  ): Promise<Awaited<ReturnType<ContentScript[M]>>> {
    // A paused page never resolves a promise, so calls that await one are not batched with the others.
    const [{ value, refusal, fault } = {}] = AWAITED.includes(method)
      ? await this.sendCalls(op, [[method, args]], { awaitPromise: true })
      : [await this.batchOf(op).add([method, args])];
    if (fault) throw new Error(`Reading the page failed: ${fault}`);
    if (refusal) throw new ToolError(refusal.code, refusal.problem, refusal.remedy, { passing: refusal.passing });
    return value as Awaited<ReturnType<ContentScript[M]>>;
  }

  /** Sends a cleanup call without waiting, even after the operation has ended. */
  cleanUp<M extends Method>(method: M, ...args: Parameters<ContentScript[M]>): void {
    const json = JSON.stringify([[method, args]]);
    this.installation
      ?.then(({ script }) => callScript(this.session, script, 'content-script.call', [json]))
      .catch(ignore);
  }

  /** Sends calls to injected scripts within the operation's deadline. */
  sender(op: Operation): Sender {
    return (request) => this.guarded(op.send('Runtime.callFunctionOn', request, this.session));
  }

  /** Passes closed shadow roots and code editors to the content script, which cannot reach them by itself. */
  async discoverClosedRoots(op: Operation): Promise<void> {
    const search = this.searches.get(op) ?? this.search(op).finally(() => this.searches.delete(op));
    this.searches.set(op, search);
    await search;
    // A concurrent search may have claimed the shadow hosts that this call needs.
    if (this.searches.size) await op.wait(Promise.allSettled(this.searches.values()));
  }

  /** A read that must see into closed shadow roots. They are rare, so it is sent at once, and repeated if one turns up. */
  async throughClosedRoots<T>(op: Operation, read: () => Promise<T>): Promise<T> {
    const known = this.discoveries;
    const [, answer] = await Promise.all([this.discoverClosedRoots(op), read()]);
    return this.discoveries === known ? answer : read();
  }

  /** A read that must know which elements have pointer listeners. */
  async withClickables<T>(op: Operation, read: () => Promise<T>): Promise<T> {
    // Evaluating in a frame that may run no scripts would log an error in it.
    this.takesHints ??= await this.call(op, 'listenForHints', this.hintEvent);
    const contextId = this.frame.context?.id;
    if (!this.takesHints || !contextId) return read();
    const expression = callSource('hints.announceClickables', [this.hintEvent]);
    const request = { expression, contextId, includeCommandLineAPI: true, silent: true, disableBreaks: true };
    // The page runs commands in the order that they are sent.
    const [, answer] = await Promise.all([
      this.guarded(op.send('Runtime.evaluate', request, this.session, { isOwnScript: true })),
      read(),
    ]);
    return answer;
  }

  /** The element that the protocol knows by this id. */
  async elementFor(op: Operation, backendNodeId: number): Promise<PageElement> {
    return { doc: this, id: (await this.passNode(op, 'content-script.adopt', backendNodeId)).value as number };
  }

  /** The protocol's id for an element, for the DOM, CSS and other domains. */
  async backendNodeId(op: Operation, id: number): Promise<number> {
    const { objectId } = await this.invoke(op, 'content-script.findElement', [id]);
    if (!objectId)
      throw new ToolError(
        'E_STALE_REF',
        'The element is no longer in the page',
        'Call read_page or find for a fresh ref.',
      );
    const { node } = await this.guarded(op.send('DOM.describeNode', { objectId }, this.session));
    this.release(objectId);
    return node.backendNodeId;
  }

  /** A node as an object of one JavaScript world. */
  async resolveNode(op: Operation, request: Protocol.DOM.ResolveNodeRequest): Promise<Protocol.Runtime.RemoteObject> {
    return (await this.guarded(op.send('DOM.resolveNode', request, this.session), { fatal: false })).object;
  }

  /** The id of the page's own JavaScript world, which a new document announces a moment after it commits. */
  async mainContext(op: Operation): Promise<{ id: number; uniqueId: string }> {
    // A frame that has run no script has no context until one is asked for.
    if (!this.frame.context) await this.install(op);
    await op.until(() => this.frame.context ?? !this.isCurrent, [op.tab.frames.changed], CHILD_FRAME_TIMEOUT_MS);
    if (!this.frame.context || !this.isCurrent) throw new DocumentGone();
    return this.frame.context;
  }

  release(objectId: string | undefined): void {
    if (objectId) this.session.post('Runtime.releaseObject', { objectId });
  }

  /**
   * Turns the protocol's many ways of saying that the document has gone into one. A command about a child frame or
   * one node is not `fatal`: any failure means that it has gone or is not drawn, while this document may live on.
   */
  async guarded<T>(reply: Promise<T>, { fatal = true } = {}): Promise<T> {
    try {
      return await reply;
    } catch (error) {
      if (!fatal && error instanceof CdpError) throw new DocumentGone();
      const frameClosed = this.frame.parent && error === this.session.closeReason;
      if (!frameClosed && !(error instanceof CdpError && (CONTEXT_LOST.test(error.reason) || !this.isCurrent)))
        throw error;
      this.lost = true;
      throw new DocumentGone();
    }
  }

  private async search(op: Operation): Promise<void> {
    const [, editors] = await Promise.all([this.searchForRoots(op), this.editors.link(op)]);
    this.discoveries += editors;
  }

  private async searchForRoots(op: Operation): Promise<void> {
    const serializationOptions = {
      serialization: 'deep' as const,
      additionalParameters: { maxNodeDepth: 0, includeShadowTree: 'all' },
    };
    for (let depth = 0; depth < MAX_CLOSED_ROOT_DEPTH && (await this.call(op, 'noteHosts')); depth++) {
      const hosts = await this.invoke(op, 'content-script.takeHosts', [], { serializationOptions });
      this.release(hosts.objectId);
      const roots = ((hosts.deepSerializedValue?.value ?? []) as SerializedHost[]).flatMap(
        (host) => host.value?.shadowRoot?.value?.backendNodeId ?? [],
      );
      if (!roots.length) return;
      await Promise.all(roots.map((root) => this.passNode(op, 'content-script.adoptRoot', root)));
      this.discoveries += roots.length;
    }
  }

  private batchOf(op: Operation): CallBatch {
    const batch =
      this.batches.get(op) ??
      new CallBatch((calls) => {
        this.batches.delete(op);
        return this.sendCalls(op, calls);
      });
    this.batches.set(op, batch);
    return batch;
  }

  private async sendCalls(op: Operation, calls: ScriptCall[], options?: CallOptions): Promise<ScriptReply[]> {
    const { value } = await this.invoke(op, 'content-script.call', [JSON.stringify(calls)], options);
    return JSON.parse(value as string) as ScriptReply[];
  }

  private async passNode(
    op: Operation,
    name: 'content-script.adopt' | 'content-script.adoptRoot',
    backendNodeId: number,
  ) {
    const { contextId } = await this.install(op);
    const { object } = await this.guarded(
      op.send('DOM.resolveNode', { backendNodeId, executionContextId: contextId }, this.session),
    );
    return this.invoke(op, name, [new Handle(object.objectId)]).finally(() => this.release(object.objectId));
  }

  private async invoke<F extends ScriptFunction<'content-script'>>(
    op: Operation,
    name: F,
    args: ScriptArgs<F>,
    options?: CallOptions,
  ) {
    const { script } = await this.install(op);
    if (!this.isCurrent) throw new DocumentGone();
    const send: Sender = (request) =>
      this.guarded(op.send('Runtime.callFunctionOn', request, this.session, { isOwnScript: true }));
    return callForRemote(send, script, name, args, options).catch(explainScriptError);
  }

  // Operations share one installation, so it does not use the signal of the one that started it.
  private install(op: Operation): Promise<Installation> {
    const { session, frame } = this;
    const create = async () => {
      const world = await session.send('Page.createIsolatedWorld', { frameId: frame.id, worldName: ISOLATED_WORLD });
      const script = await installScript(session, world, 'content-script').catch(explainScriptError);
      return { script, contextId: world.executionContextId };
    };
    this.installation ??= create().catch((error: unknown) => {
      this.installation = undefined;
      throw error;
    });
    return this.guarded(op.wait(this.installation));
  }
}

function explainScriptError(error: unknown): never {
  throw error instanceof ScriptError ? new Error(`Reading the page failed: ${error.message}`) : error;
}

export function mainDocument(op: Operation): PageDocument {
  op.sites.checkRead(op.tab.frames.main.siteUrl);
  return PageDocument.of(op.tab.frames.main);
}

/** For a `catch`: undefined if the document has navigated away. */
export function unlessGone(error: unknown): undefined {
  if (error instanceof DocumentGone) return undefined;
  throw error;
}

/** Repeats a read that a navigation interrupted. */
export async function acrossNavigation<T>(read: () => Promise<T>, tries = 4): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof DocumentGone && tries > 1) return acrossNavigation(read, tries - 1);
    throw error;
  }
}

/** A child frame's answer, or undefined if the frame has gone or is too slow. One frame never holds up the page. */
export function fromChildFrame<T>(answer: Promise<T>, ms = CHILD_FRAME_TIMEOUT_MS): Promise<T | undefined> {
  return within(
    ms,
    answer.catch((error: unknown) => (error instanceof DocumentGone ? undefined : Promise.reject(error as Error))),
  );
}

/** Reads every frame that the call may see, the main one first. */
export function readFrames<T>(op: Operation, read: (doc: PageDocument) => Promise<T>): Promise<T[]> {
  return acrossNavigation(async () => {
    const children = op.readableFrames().filter((frame) => frame.parent);
    const answers = await Promise.all([
      read(mainDocument(op)),
      ...children.map((frame) => fromChildFrame(read(PageDocument.of(frame)))),
    ]);
    return answers.filter((answer) => answer !== undefined);
  });
}
