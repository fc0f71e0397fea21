import type { Protocol } from 'devtools-protocol';
import * as vscode from 'vscode';
import { BoundedBuffer } from '../../base/bounded-buffer';
import { ignore } from '../../base/errors';
import { clip } from '../../base/text';
import type { Tab } from '../../browser/tab';
import type { CdpSession } from '../../cdp/session';
import { valueText } from '../../monitors/console-text';
import type { ValueNode } from '../../protocol/panels';
import type { Runtime } from '../../runtime/runtime';

const { t } = vscode.l10n;
type Value = Protocol.Runtime.RemoteObject;

const OBJECT_GROUP = 'web-debug-panel';
/** As many as the browser itself keeps for its console, so that ours pin no more memory. */
const MESSAGES_KEPT = { count: 1000, bytes: Infinity };
const HANDLES_KEPT = { count: 20_000, bytes: Infinity };
/** Each costs a command, which a flood of messages must not multiply. */
const MAX_HANDLES_PER_SECOND = 200;
const MAX_PROPERTIES = 200;
const MAX_VALUE_LENGTH = 2000;
const TIMEOUT = { timeout: 5000 };

// Runs in the page. The browser would send every one of a million entries, so a large object is read through a copy of its start.
const BOUNDED_VIEW = `function (most) {
  if (this instanceof Map || this instanceof Set) return this.size > most ? Array.from(this).slice(0, most) : this;
  if (Array.isArray(this) || ArrayBuffer.isView(this)) return this.length > most ? Array.from(this.slice(0, most)) : this;
  const keys = Object.keys(this);
  if (keys.length <= most) return this;
  return Object.defineProperties({}, Object.fromEntries(keys.slice(0, most).map((key) => [key, Object.getOwnPropertyDescriptor(this, key)])));
}`;

interface Held {
  id: number;
  session: CdpSession;
  objectId: string | Promise<string | undefined>;
}

const release = async ({ session, objectId }: Held) =>
  session.post('Runtime.releaseObject', { objectId: (await objectId) ?? '' });

/** Live objects of the page, for the Console to expand: those that were logged, and what its prompt returns. */
export class PageValues {
  /** By the message's id: an array of the objects in it. */
  private readonly logged = new BoundedBuffer<Held>(MESSAGES_KEPT, (held) => void release(held));
  private readonly handles = new BoundedBuffer<Held>(HANDLES_KEPT, (held) => void release(held));
  private lastHandle = 0;
  private rate = { second: 0, kept: 0 };

  constructor(private readonly runtime: Runtime) {
    runtime.browsers.tabAttached.on((tab) =>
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

  async properties(handle: number): Promise<ValueNode[]> {
    const held = this.handles.get(handle);
    const found = held && (await this.read(held).catch(ignore));
    if (!found) throw new Error(t('The page no longer holds this value.'));
    return found;
  }

  async evaluate(tab: Tab, code: string): Promise<{ value: ValueNode; threw: boolean }> {
    if (tab.dialog) throw new Error(t('A dialog blocks the page. Answer it in Live View.'));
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

  /** The monitors have just recorded this call, and will soon let go of its objects. */
  private keep(tab: Tab, session: CdpSession, args: Value[], time: number): void {
    const objects = args.flatMap(({ objectId }) => (objectId ? [{ objectId }] : []));
    const history = objects.length ? this.runtime.monitors.history(tab.id) : undefined;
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

  private async read({ session, objectId: pending }: Held): Promise<ValueNode[] | undefined> {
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
      ...(result.length > MAX_PROPERTIES
        ? [{ text: t('Only the first {0} are shown.', MAX_PROPERTIES), type: 'note' }]
        : []),
      ...[...privateProperties, ...internalProperties].map(node),
    ];
  }

  private node(session: CdpSession, value: Value, name?: string): ValueNode {
    const { objectId, type, subtype } = value;
    const plain = clip(valueText(value), MAX_VALUE_LENGTH);
    const shown = this.runtime.secrets.mask({ [name ?? '']: plain })[name ?? ''] ?? '';
    const handle = objectId && type !== 'symbol' && shown !== '' ? ++this.lastHandle : undefined;
    if (objectId && handle) this.handles.put({ id: handle, session, objectId }, 0);
    const text = type === 'string' ? JSON.stringify(shown) : shown;
    return { name: name && clip(name, 200), text, type: subtype === 'null' ? subtype : type, handle };
  }
}
