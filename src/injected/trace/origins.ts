import type { ParsedJson, ValueOrigin } from '../../protocol/trace';
import type { History, Step } from './history';
import { elementLabel, entriesOf, isDistinctive, isObject, peek, preview, raw, same, textOf } from './objects';
import type { Received } from './recording';

const MAX_INDEXED_OBJECTS = 200_000;
const TEXT_START_LENGTH = 200;
const FIELD_VALUE = /^(value|checked|valueAsNumber|valueAsDate|files|selectedIndex|selectedOptions)$/;

interface Place {
  received: Received;
  path: string;
}

const pathTo = (path: string, owner: unknown, key: string) =>
  Array.isArray(owner) && key !== 'length'
    ? `${path}[${key}]`
    : /^[a-z_$][\w$]*$/i.test(key)
      ? `${path}${path && '.'}${key}`
      : `${path}[${JSON.stringify(key)}]`;

/** A library may parse the text that it has just stored, without reading it back. */
function withStorage(received: Received): Received {
  if (received.text === undefined || received.request || received.storage) return received;
  try {
    const [key] = Object.entries(localStorage).find(([, text]) => text === received.text) ?? [];
    return key === undefined ? received : { ...received, storage: { area: 'localStorage', key } };
  } catch {
    // A sandboxed frame has no storage.
    return received;
  }
}

export function parsedJson({ request, text }: Received): ParsedJson {
  return request
    ? { request: request.request }
    : { text: text === undefined ? undefined : { start: text.slice(0, TEXT_START_LENGTH), length: text.length } };
}

/** Where values enter the page: responses, storage, the user's input, the URL and the browser. */
export class Origins {
  private readonly places = new Map<unknown, Place>();
  /** What each origin was read from. */
  readonly receivedBy = new Map<ValueOrigin, Received>();

  constructor(private readonly history: History) {
    const queue: [unknown, Place][] = [];
    // A copy that the page made with JSON.stringify and JSON.parse came from nowhere outside.
    const isCopy = ({ text, request, storage }: Received) =>
      text !== undefined &&
      !request &&
      !storage &&
      history.withValue(text).some(({ site }) => site.name === 'stringify');
    for (const received of history.recording.received.toReversed())
      if (!isCopy(received)) queue.push([received.value, { received: withStorage(received), path: '' }]);
    for (const [value, place] of queue) {
      if (!isObject(value) || this.places.has(value) || this.places.size >= MAX_INDEXED_OBJECTS) continue;
      this.places.set(value, place);
      for (const [key, inner] of entriesOf(value, MAX_INDEXED_OBJECTS))
        if (isObject(inner)) queue.push([inner, { ...place, path: pathTo(place.path, value, key) }]);
    }
  }

  /** A property of an object that came from outside the user's code. */
  ofProperty(owner: unknown, key: string, value: unknown): ValueOrigin | undefined {
    const object = raw(owner);
    const place = this.places.get(object);
    const text = preview(value);
    if (place) return this.describe({ ...place, path: pathTo(place.path, object, key) }, value);
    if (isObject(value)) return undefined;
    if (object instanceof Element && FIELD_VALUE.test(key))
      return { kind: 'input', name: elementLabel(object), value: text };
    if (object === location) return { kind: 'url', name: `location.${key}`, value: text };
    if (object instanceof Element) return { kind: 'browser', name: `${key} of ${elementLabel(object)}`, value: text };
    if (object instanceof Event) return { kind: 'input', name: `${key} of the ${object.type} event`, value: text };
    const name = object === document ? 'document' : object === navigator ? 'navigator' : undefined;
    return name && { kind: 'browser', name: `${name}.${key}`, value: text };
  }

  /** The result of a call that reads from outside. */
  ofCall(step: Step): ValueOrigin | undefined {
    const [head, first] = this.history.children(step);
    const [receiver, key, value] = [raw(head?.value), textOf(first?.value) ?? '', preview(step.value)];
    const { name, kind, children } = step.site;
    if (receiver instanceof Storage && name === 'getItem')
      return {
        kind: 'storage',
        area: receiver === sessionStorage ? 'sessionStorage' : 'localStorage',
        key,
        path: '',
        value,
      };
    if (receiver instanceof FormData && name === 'get') return { kind: 'input', name: `the field ${key}`, value };
    if (
      receiver instanceof URLSearchParams &&
      name === 'get' &&
      new URLSearchParams(location.search).get(key) === step.value
    )
      return { kind: 'url', name: `the parameter ${key}`, value };
    const isClock =
      (receiver === Date && name === 'now') || (kind === 'new' && name === 'Date' && children.length === 1);
    if (isClock) return { kind: 'browser', name: 'the clock', value };
    return receiver === Math && name === 'random' ? { kind: 'browser', name: 'Math.random()', value } : undefined;
  }

  /** A value that is itself something received. */
  ofValue(value: unknown): ValueOrigin | undefined {
    const received =
      typeof value === 'string'
        ? this.history.recording.received.findLast((one) => one.value === value && one.request)
        : undefined;
    const place = received ? { received, path: '' } : this.places.get(raw(value));
    return place && this.describe(place, value);
  }

  /** A whole response or storage entry. */
  ofWhole(value: object): ValueOrigin | undefined {
    return this.places.get(raw(value))?.path === '' ? this.ofValue(value) : undefined;
  }

  /** A text that a library looked up in a response, as a translator does for `t('shop:cart.title')`. */
  ofLookup(key: unknown, value: unknown, seq: number): ValueOrigin | undefined {
    if (typeof key !== 'string' || typeof value !== 'string') return undefined;
    const keys = key.slice(key.indexOf(':') + 1).split('.');
    for (const received of this.history.recording.received.toReversed()) {
      if (!received.request || received.seq > seq) continue;
      let [inner, path] = [received.value, ''];
      for (const name of keys) [inner, path] = [peek(inner, name), pathTo(path, inner, name)];
      if (inner === value) return Object.assign(this.describe({ received, path }, value), { inferred: true });
    }
    return undefined;
  }

  /** The call that sent the request which an origin names. */
  senderOf(origin: ValueOrigin): Step | undefined {
    const { frame, seq = 0 } = this.receivedBy.get(origin)?.request ?? {};
    return frame && this.history.stepsIn(frame).find((step) => step.seq > seq);
  }

  /** Something from outside that was equal to the value before `seq`. */
  infer(
    key: string | undefined,
    value: unknown,
    seq: number,
  ): { origin: ValueOrigin; seq: number; isNamed: boolean } | undefined {
    if (isObject(value)) return undefined;
    const found = (origin: ValueOrigin, at: number, isNamed = true) => ({
      origin: Object.assign(origin, { inferred: true }),
      seq: at,
      isNamed,
    });
    const text = textOf(value);
    const isTelling = isDistinctive(value);
    const input = this.history.recording.inputs.findLast(({ value: typed, target, seq: at }) => {
      const isNamed = target instanceof Element && [target.id, target.getAttribute('name')].includes(key ?? null);
      return (
        at < seq &&
        typed !== undefined &&
        textOf(typed) === text &&
        (isNamed || typeof typed === 'string' ? text !== '' || isNamed : false)
      );
    });
    if (input) return found({ kind: 'input', name: elementLabel(input.target), value: preview(value) }, input.seq);
    let unnamed: Place | undefined;
    for (const [object, place] of this.places) {
      if (place.received.seq > seq) continue;
      for (const [name, inner] of entriesOf(object)) {
        if (!same(inner, value)) continue;
        const at = { ...place, path: pathTo(place.path, object, name) };
        if (name === key) return found(this.describe(at, value), place.received.seq);
        // A response holds too many small numbers for an equal one to mean anything.
        if (isTelling && (text?.length ?? 0) > 2) unnamed ??= at;
      }
    }
    const parameter = [...new URLSearchParams(location.search)].find(
      ([name, given]) => given === text && (isTelling || name === key),
    );
    if (parameter) return found({ kind: 'url', name: `the parameter ${parameter[0]}`, value: preview(value) }, 0);
    if (
      typeof value === 'string' &&
      value &&
      `${location.pathname}/${location.hash}`.split(/[/#?]/).includes(encodeURIComponent(value))
    )
      return found({ kind: 'url', name: 'the path', value: preview(value) }, 0);
    return unnamed && found(this.describe(unnamed, value), unnamed.received.seq, false);
  }

  private describe({ received, path }: Place, value: unknown): ValueOrigin {
    const common = { path, value: preview(value) };
    const origin: ValueOrigin = received.storage
      ? { kind: 'storage', ...received.storage, ...common }
      : { kind: 'response', ...parsedJson(received), ...common };
    this.receivedBy.set(origin, received);
    return origin;
  }
}
