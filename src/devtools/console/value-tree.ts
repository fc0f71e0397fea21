import type { Protocol } from 'devtools-protocol';
import { BoundedBuffer } from '../../base/bounded-buffer';
import { ignore } from '../../base/errors';
import { MASK_MARGIN, type Masker } from '../../base/secrets';
import { clip, head } from '../../base/text';
import { Handle, callForRemote, callScript, ignoreScriptError, type Sender } from '../../cdp/injected';
import { CdpError, type CdpSession } from '../../cdp/session';
import { typeOf } from '../../monitors/console-format';
import { valueText } from '../../monitors/console-text';
import { highlightConfig } from '../../page/live/pick';
import type { Members, ValueNode } from '../../protocol/console';
import { OBJECT_GROUP } from './logged-objects';

type Value = Protocol.Runtime.RemoteObject;
type Property = Pick<Protocol.Runtime.PropertyDescriptor, 'name' | 'value' | 'get'> & { enumerable?: boolean };

const LIMITS = { count: 20_000, bytes: 64 * 1024 * 1024 };
/** The most members in a range, and the most ranges in a list. */
const RANGE_SIZE = 100;
/** Above the number of a window's own properties. */
const MAX_FLAT_KEYS = 2000;
const FIRST_LENGTH = 1000;
const MAX_NAME_LENGTH = 200;
const HIGHLIGHT_MS = 3000;
const TIMEOUT = { timeout: 5000 };

/** A value, and which of its members a panel sees under it. */
export interface Held extends Pick<ValueNode, 'name' | 'role' | 'threw' | 'arg'> {
  /** Its handle, once it has one. */
  id?: number;
  session: CdpSession;
  value: Value;
  /** The object that getters run on, when `value` is the getter or a prototype. */
  receiver?: Value;
  view?: 'getter' | 'properties' | (Pick<Members, 'kind'> & { from: number; to: number });
}

const senderOf =
  (session: CdpSession): Sender =>
  (request) =>
    session.send('Runtime.callFunctionOn', request, TIMEOUT);
const isIndex = (name: string) => /^\d+$/.test(name);
const shownText = (value: Value) => (value.type === 'string' ? JSON.stringify(value.value) : valueText(value));

/** The page's values that a panel shows, by handle. Members are read when they are asked for, and no getter runs unasked. */
export class ValueTree {
  private readonly held = new BoundedBuffer<Held & { id: number }>(LIMITS, ({ session, value: { objectId }, view }) => {
    // The other views share their object with an older handle.
    if (objectId && (!view || view === 'getter')) session.post('Runtime.releaseObject', { objectId });
  });
  private lastHandle = 0;
  private highlighted: { session: CdpSession; timer: NodeJS.Timeout } | undefined;

  get(handle: number): Held | undefined {
    return this.held.get(handle);
  }

  /** Gives each value a handle. All must be of one context. */
  async describe(items: Held[], masker: Masker, length = FIRST_LENGTH): Promise<ValueNode[]> {
    const nodes = items.filter(({ value, view }) => value.subtype === 'node' && !view);
    const objects = nodes.map(({ value }) => new Handle(value.objectId));
    const markups =
      nodes[0] &&
      objects[0] &&
      (await callScript(senderOf(nodes[0].session), objects[0], 'console-values.markupsOf', objects).catch(ignore));
    return items.map((item) => {
      const handle = item.id ?? ++this.lastHandle;
      this.held.put({ ...item, id: handle }, 500 + 2 * String(item.value.value ?? '').length);
      const { name, role, threw, arg } = item;
      const common = { name: name && clip(masker.maskText(name), MAX_NAME_LENGTH), role, threw, arg, handle };
      return { ...common, ...summaryOf(item, markups?.[nodes.indexOf(item)], masker, length) };
    });
  }

  async members(parent: Held): Promise<Held[]> {
    const { session, value, view } = parent;
    if (typeof view === 'object') return this.range(parent, view);
    const object = new Handle(value.objectId);
    const subtype = view === 'properties' ? '' : (value.subtype ?? '');
    // Reading a proxy would run the page's traps, and no script can be given one of the browser's internal objects.
    const members =
      subtype === 'proxy' || subtype.startsWith('internal')
        ? undefined
        : await callScript(senderOf(session), object, 'console-values.membersOf', [object, subtype]).catch(
            ignoreScriptError,
          );
    if (!members || (members.kind === 'keys' && members.count <= MAX_FLAT_KEYS)) return this.properties(parent);
    const listed = await this.range(parent, { kind: members.kind, from: 0, to: members.count });
    if (members.kind === 'children')
      return [...listed, { session, value, name: '[[Properties]]', role: 'hidden', view: 'properties' }];
    if (members.kind === 'keys') return listed;
    return [...listed, ...(await this.properties(parent, true)).filter(({ name }) => name !== '[[Entries]]')];
  }

  /** Runs the getter that a handle stands for. */
  async runGetter({ session, value, receiver, name, role }: Held): Promise<Held> {
    const { result, exceptionDetails } = await session.send(
      'Runtime.callFunctionOn',
      {
        objectId: receiver?.objectId,
        functionDeclaration: 'function (getter) { return Reflect.apply(getter, this, []) }',
        arguments: [{ objectId: value.objectId }],
        objectGroup: OBJECT_GROUP,
        generatePreview: true,
        silent: true,
      },
      TIMEOUT,
    );
    return { session, name, role, value: exceptionDetails?.exception ?? result, threw: Boolean(exceptionDetails) };
  }

  /** The whole value, for the clipboard. */
  async text({ session, value, name = '' }: Held, masker: Masker): Promise<string> {
    const object = new Handle(value.objectId);
    const text = value.objectId
      ? await callScript(senderOf(session), object, 'console-values.textOf', [object])
      : valueText(value);
    return masker.mask({ [name]: text })[name] ?? '';
  }

  /** Marks an element in the page for a moment, or ends the mark. */
  highlight(element: Held | undefined): void {
    clearTimeout(this.highlighted?.timer);
    this.highlighted?.session.post('Overlay.hideHighlight');
    this.highlighted = undefined;
    if (element?.value.subtype !== 'node') return;
    const { session, value } = element;
    session.post('DOM.enable');
    session.post('Overlay.enable');
    session.post('Overlay.highlightNode', { objectId: value.objectId, highlightConfig });
    // A row can go without the pointer leaving it, and the mark would be in agents' screenshots.
    this.highlighted = { session, timer: setTimeout(() => this.highlight(undefined), HIGHLIGHT_MS).unref() };
  }

  /** Makes an object a global variable, and returns its name. */
  store({ session, value }: Held): Promise<string> {
    const object = new Handle(value.objectId);
    return callScript(senderOf(session), object, 'console-values.store', [object]);
  }

  private async range(parent: Held, { kind, from, to }: Extract<Held['view'], object>): Promise<Held[]> {
    const { session, value } = parent;
    if (to - from > RANGE_SIZE) {
      let size = RANGE_SIZE;
      while (to - from > size * RANGE_SIZE) size *= RANGE_SIZE;
      const starts = Array.from({ length: Math.ceil((to - from) / size) }, (_, at) => from + at * size);
      return starts.map((start) => ({ session, value, view: { kind, from: start, to: Math.min(to, start + size) } }));
    }
    const object = new Handle(value.objectId);
    const { objectId = '' } = await callForRemote(
      senderOf(session),
      object,
      'console-values.slice',
      [object, kind, from, to],
      { objectGroup: OBJECT_GROUP },
    );
    const request = { objectId, ownProperties: true, generatePreview: true };
    const { result } = await session.send('Runtime.getProperties', request, TIMEOUT);
    session.post('Runtime.releaseObject', { objectId });
    const items = result.flatMap((one) => (kind === 'keys' || isIndex(one.name) ? memberOf(parent, one) : []));
    if (kind === 'children') return items.map((item) => ({ ...item, name: undefined }));
    if (kind === 'items') return items.map((item, at) => ({ ...item, name: String(from + at) }));
    if (kind !== 'entries') return items;
    return items.flatMap((key, at): Held[] => {
      const [item, index] = [items[at + 1], from + at / 2];
      if (at % 2 || !item) return [];
      if (!key.value.objectId) return [{ ...item, name: shownText(key.value), role: 'entry' }];
      return [
        { ...key, name: `${index}.key` },
        { ...item, name: `${index}.value` },
      ];
    });
  }

  private async properties(parent: Held, nonIndexedPropertiesOnly = false): Promise<Held[]> {
    const { session, value } = parent;
    const request = { objectId: value.objectId ?? '', nonIndexedPropertiesOnly, generatePreview: true };
    const [own, inherited] = await Promise.all([
      session.send('Runtime.getProperties', { ...request, ownProperties: true }, TIMEOUT),
      session.send('Runtime.getProperties', { ...request, accessorPropertiesOnly: true }, TIMEOUT),
    ]);
    const names = new Set(['__proto__', ...own.result.map(({ name }) => name)]);
    // V8 runs the browser's own harmless getters, such as a response's `status`, and sends their values.
    const accessors = inherited.result.filter(({ name }) => !names.has(name));
    const named = [...own.result, ...accessors];
    const rank = ({ enumerable }: Property) => (enumerable ? 0 : 1);
    const internal = (own.internalProperties ?? []).filter(
      ({ value }) => String(value?.subtype) !== 'internal#location',
    );
    const members = [...named.sort((a, b) => rank(a) - rank(b)), ...(own.privateProperties ?? []), ...internal].flatMap(
      (property) => memberOf(parent, property),
    );
    // A reactive object of Vue's is a proxy, and what matters is in its target.
    const target = value.subtype === 'proxy' && members.find(({ name }) => name === '[[Target]]');
    const inner = target ? await this.members(target) : [];
    return [...inner.filter(({ name }) => !name?.startsWith('[[')), ...members];
  }
}

function memberOf({ session, value: owner, receiver = owner }: Held, property: Property): Held[] {
  const { name, value, get, enumerable } = property;
  const common = { session, name, role: enumerable || name.startsWith('#') ? undefined : ('hidden' as const) };
  if (value) return [{ ...common, value, receiver: name === '[[Prototype]]' ? receiver : undefined }];
  return get?.objectId ? [{ ...common, value: get, receiver, view: 'getter' }] : [];
}

function summaryOf({ value, view, name = '', role }: Held, markup: string | undefined, masker: Masker, length: number) {
  if (view === 'getter') return { type: 'accessor', text: '(…)' } as const;
  if (typeof view === 'object') return { type: 'range', text: `[${view.from} … ${view.to - 1}]`, opens: true } as const;
  const type = view ? 'object' : typeOf(value);
  const whole = view || name === '[[Prototype]]' ? (value.description ?? 'null') : (markup ?? valueText(value));
  // By name, so that a field that is named as a secret is masked.
  const key = role === 'entry' ? name.replace(/^"|"$/g, '') : name;
  const masked = masker.mask({ [key]: head(whole, length + MASK_MARGIN) })[key] ?? '';
  if (type !== 'string')
    return { type, text: clip(masked, 2 * length), opens: Boolean(value.objectId) && type !== 'symbol' };
  const text = head(masked, length);
  const isCut = masked.length > length;
  return { type, text, remaining: isCut ? Math.max(1, whole.length - text.length) : undefined };
}

/** Whether an error says that the page has let go of an object, as it does when it navigates. */
export const isGone = (error: unknown) =>
  error instanceof CdpError && /Could not find object|Cannot find context|Invalid remote object/.test(error.reason);
