import type { Protocol } from 'devtools-protocol';
import { BoundedBuffer } from '../base/bounded-buffer';
import { ignore } from '../base/errors';
import type { Emitter } from '../base/events';
import { clip } from '../base/text';
import type { Secrets } from '../base/secrets';
import type { Tab } from '../browser/tab';
import { withBuiltIns } from '../cdp/injected';
import type { CdpSession } from '../cdp/session';
import { valueText } from '../monitors/console-text';
import type { Monitors } from '../monitors/monitors';
import type { ValueNode } from '../protocol/panels';

type Value = Protocol.Runtime.RemoteObject;

const OBJECT_GROUP = 'web-debug-panel';
/** As many as the browser itself keeps for its console, so that ours pin no more memory. */
const MESSAGE_LIMITS = { count: 1000, bytes: Infinity };
const HANDLE_LIMITS = { count: 20_000, bytes: Infinity };
/** Retaining a message's objects costs one CDP command, so it is rate-limited. */
const MAX_HANDLES_PER_SECOND = 200;
export const MAX_PROPERTIES = 200;
const MAX_VALUE_LENGTH = 2000;
const TIMEOUT = { timeout: 5000 };

// Runs in the page. The browser would send every one of a million entries, so a large object is read through a copy of its start.
const BOUNDED_VIEW = `function (max) { return ${withBuiltIns(`{
  if (this instanceof Map || this instanceof Set) return this.size > max ? Array.from(this).slice(0, max) : this;
  if (Array.isArray(this) || ArrayBuffer.isView(this)) return this.length > max ? Array.from(this.slice(0, max)) : this;
  const keys = Object.keys(this);
  if (keys.length <= max) return this;
  return Object.defineProperties({}, Object.fromEntries(keys.slice(0, max).map((key) => [key, Object.getOwnPropertyDescriptor(this, key)])));
}`)} }`;

interface RemoteHandle {
  id: number;
  session: CdpSession;
  objectId: string | Promise<string | undefined>;
}

const release = async ({ session, objectId }: RemoteHandle) =>
  session.post('Runtime.releaseObject', { objectId: (await objectId) ?? '' });

/** Live objects of the page, for the Console to expand: those that were logged, and what its prompt returns. */
export class PageValues {
  /** By the message's id: an array of the objects in it. */
  private readonly logged = new BoundedBuffer<RemoteHandle>(MESSAGE_LIMITS, (held) => void release(held));
  private readonly handles = new BoundedBuffer<RemoteHandle>(HANDLE_LIMITS, (held) => void release(held));
  private lastHandle = 0;
  private rate = { second: 0, kept: 0 };

  constructor(
    tabAttached: Pick<Emitter<Tab>, 'on'>,
    private readonly monitors: Monitors,
    private readonly secrets: Secrets,
  ) {
    tabAttached.on((tab) =>
      tab.eachTarget(({ session }) => {
        session.on('Runtime.consoleAPICalled', ({ args, timestamp }) => this.keep(tab, session, args, timestamp));
      }),
    );
  }

  has(messageId: number): boolean {
    return this.logged.get(messageId) !== undefined;
  }

  /** The objects of a message, as they are now. None once their page has gone. */
  async ofMessage(messageId: number): Promise<ValueNode[]> {
    const held = this.logged.get(messageId);
    const items = (held && (await this.read(held).catch(ignore))) ?? [];
    return items.filter((item) => /^\d+$/.test(item.name ?? '')).map((item) => ({ ...item, name: undefined }));
  }

  /** Undefined once the page has released the object. A node of type `note` marks where a long list was cut. */
  async properties(handle: number): Promise<ValueNode[] | undefined> {
    const held = this.handles.get(handle);
    return held && (await this.read(held).catch(ignore));
  }

  async evaluate(tab: Tab, code: string): Promise<{ value: ValueNode; threw: boolean }> {
    const { result, exceptionDetails } = await tab.session.send('Runtime.evaluate', {
      // As in DevTools, {a: 1} is an object and not a block.
      expression: /^\s*\{\s*(["'\w$]+\s*:|\.\.\.|\})/.test(code) && /\}\s*$/.test(code) ? `(${code})` : code,
      objectGroup: OBJECT_GROUP,
      includeCommandLineAPI: true,
      generatePreview: true,
      userGesture: true,
      // A paused page never answers in this mode.
      replMode: !tab.pause,
      timeout: 10_000,
    });
    return { value: this.node(tab.session, exceptionDetails?.exception ?? result), threw: Boolean(exceptionDetails) };
  }

  /** Retains the objects of the console call that the monitors have just recorded, before they release them. */
  private keep(tab: Tab, session: CdpSession, args: Value[], time: number): void {
    const objects = args.flatMap(({ objectId }) => (objectId ? [{ objectId }] : []));
    const history = objects.length ? this.monitors.history(tab.id) : undefined;
    if (!history || history.message(history.lastId)?.time !== time || this.has(history.lastId)) return;
    const second = Math.floor(performance.now() / 1000);
    if (second !== this.rate.second) this.rate = { second, kept: 0 };
    if (++this.rate.kept > MAX_HANDLES_PER_SECOND) return;
    const objectId = session
      .send('Runtime.callFunctionOn', {
        ...objects[0],
        functionDeclaration: '(...values) => values',
        arguments: objects,
        objectGroup: OBJECT_GROUP,
        silent: true,
      })
      .then(({ result }) => result.objectId, ignore);
    this.logged.put({ id: history.lastId, session, objectId }, 0);
  }

  private async read({ session, objectId: pending }: RemoteHandle): Promise<ValueNode[] | undefined> {
    const whole = await pending;
    if (!whole) return undefined;
    const call = { objectId: whole, functionDeclaration: BOUNDED_VIEW, arguments: [{ value: MAX_PROPERTIES + 1 }] };
    const view = await session.send('Runtime.callFunctionOn', { ...call, silent: true }, TIMEOUT);
    const objectId = (!view.exceptionDetails && view.result.objectId) || whole;
    const request = { objectId, ownProperties: true, generatePreview: true };
    const reply = await session.send('Runtime.getProperties', request, TIMEOUT);
    const { result, privateProperties = [], internalProperties = [] } = reply;
    const node = ({ name, value }: { name: string; value?: Value }): ValueNode =>
      value ? this.node(session, value, name) : { name: clip(name, 200), text: '(getter)', type: 'accessor' };
    return [
      ...result.slice(0, MAX_PROPERTIES).map(node),
      ...(result.length > MAX_PROPERTIES ? [{ text: '…', type: 'note' }] : []),
      ...[...privateProperties, ...internalProperties].map(node),
    ];
  }

  private node(session: CdpSession, value: Value, name?: string): ValueNode {
    const { objectId, type, subtype } = value;
    const plain = clip(valueText(value), MAX_VALUE_LENGTH);
    const shown = this.secrets.mask({ [name ?? '']: plain })[name ?? ''] ?? '';
    const handle = objectId && type !== 'symbol' && shown !== '' ? ++this.lastHandle : undefined;
    if (objectId && handle) this.handles.put({ id: handle, session, objectId }, 0);
    const text = type === 'string' ? JSON.stringify(shown) : shown;
    return { name: name && clip(name, 200), text, type: subtype === 'null' ? subtype : type, handle };
  }
}
