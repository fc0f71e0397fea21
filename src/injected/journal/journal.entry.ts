import type { StorageEntry } from '../../protocol/devtools';
import {
  JOURNAL,
  type DocumentStart,
  type ElementPath,
  type JournalInput,
  type PointerTarget,
  type StoredDatabase,
  type TimedInput,
} from '../../protocol/journal';
import { readDatabases, type Rows } from './databases';
import { fieldValue, pathOf, shortText } from './paths';

/** Runs at the start of every document, so it is small, and sends nothing: the engine reads it only when asked why. */

export interface Journal {
  start: DocumentStart;
  databases: Promise<StoredDatabase<Rows>[]>;
  inputs: TimedInput[];
  overflowed: boolean;
}

const MAX_INPUTS = 5000;
/** Each edit keeps its field's whole value. */
const MAX_EDITED_CHARS = 2_000_000;
/** A pointer that rests this long may have opened a menu or a tooltip. */
const HOVER_MS = 150;
const DRAG_SAMPLE_MS = 30;
const BUTTONS = ['left', 'middle', 'right', 'back', 'forward'] as const;
const LOCAL_HOST = /^$|(^|\.)localhost$|^127\.|^\[::1\]$/;

const world = globalThis as { [JOURNAL]?: Journal; webDebugJournalListeners?: AbortController };

const modifiersOf = ({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent) =>
  Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);

const isTraceable = () => window === top && /^(https?|file):$/.test(location.protocol);

/** A sandboxed document throws on any use of storage. */
function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function readStart(): DocumentStart {
  const isTop = isTraceable();
  const entries = (area: () => Storage) => (isTop ? orElse<StorageEntry[]>(() => Object.entries(area()), []) : []);
  return {
    url: location.href,
    time: Date.now(),
    late: document.readyState !== 'loading',
    width: isTop ? innerWidth : 0,
    height: isTop ? innerHeight : 0,
    cookie: isTop ? orElse(() => document.cookie, '') : '',
    local: entries(() => localStorage),
    session: entries(() => sessionStorage),
    state: history.state ? orElse(() => JSON.stringify(history.state), undefined) : undefined,
  };
}

function targetOf(element: Element): PointerTarget {
  const { x, y } = element.getBoundingClientRect();
  return { path: pathOf(element), text: shortText(element), x, y };
}

function on<K extends keyof WindowEventMap>(type: K, listener: (event: WindowEventMap[K], target: Element) => void) {
  const handle = (event: WindowEventMap[K]) => {
    const [first] = event.composedPath();
    const target = first instanceof Element ? first : document.documentElement;
    // The live view's own menu stands in for a select's, and so its events are made by script.
    if (event.isTrusted || (type === 'input' && target instanceof HTMLSelectElement)) listener(event, target);
  };
  addEventListener(type, handle, { capture: true, passive: true, signal: world.webDebugJournalListeners?.signal });
}

function watchPointer(inputs: TimedInput[], add: (input: JournalInput) => void): void {
  let press = { index: 0, time: 0, x: 0, y: 0, count: 0 };
  let dragged: ElementPath | undefined;
  let hovered: Element | undefined;
  const mouse = (type: Extract<JournalInput, { kind: 'mouse' }>['type'], event: MouseEvent, target?: Element) => {
    const { clientX: x, clientY: y, buttons } = event;
    const isMove = type === 'mouseMoved';
    const button = isMove ? (buttons & 1 ? 'left' : 'none') : (BUTTONS[event.button] ?? 'left');
    const fields = {
      x,
      y,
      button,
      buttons,
      clickCount: isMove ? 0 : press.count,
      modifiers: modifiersOf(event),
    } as const;
    add({ kind: 'mouse', type, ...fields, target: target && targetOf(target) });
  };
  on('pointerdown', (event, target) => {
    const { clientX: x, clientY: y, timeStamp: time } = event;
    // A pointer event has no click count, and a page can suppress the mouse event that has.
    const repeats = time - press.time < 500 && Math.hypot(x - press.x, y - press.y) < 4;
    press = { index: inputs.length, time, x, y, count: repeats ? press.count + 1 : 1 };
    mouse('mousePressed', event, target);
  });
  on('mousedown', ({ detail }) => Object.assign(inputs[press.index] ?? {}, { clickCount: (press.count = detail) }));
  on('pointerup', (event) => mouse('mouseReleased', event));
  on('pointermove', (event, target) => {
    const last = inputs.at(-1);
    const sinceMove = last?.kind === 'mouse' && last.type === 'mouseMoved' ? Date.now() - last.time : Infinity;
    if (event.buttons) return sinceMove < DRAG_SAMPLE_MS ? undefined : mouse('mouseMoved', event);
    if (target === hovered) return;
    hovered = target;
    if (sinceMove < HOVER_MS) inputs.pop();
    mouse('mouseMoved', event, target);
  });
  on('wheel', (event, target) => {
    const { clientX: x, clientY: y, deltaX, deltaY } = event;
    const last = inputs.findLast(({ kind }) => kind !== 'scroll');
    if (last?.kind === 'wheel' && Date.now() - last.time < HOVER_MS)
      Object.assign(last, { deltaX: last.deltaX + deltaX, deltaY: last.deltaY + deltaY });
    else add({ kind: 'wheel', x, y, deltaX, deltaY, modifiers: modifiersOf(event), target: targetOf(target) });
  });
  // The browser takes over from the pointer for drag and drop.
  on('dragstart', (_event, target) => {
    inputs.length = Math.min(inputs.length, press.index);
    dragged = pathOf(target);
  });
  on('drop', (_event, target) => dragged && add({ kind: 'drop', from: dragged, to: pathOf(target) }));
  on('dragend', () => (dragged = undefined));
}

function watchInput(journal: Journal): void {
  const { inputs } = journal;
  let edited = 0;
  const add = (input: JournalInput) => {
    if (input.kind === 'value') edited += String(input.value).length;
    journal.overflowed ||= inputs.length >= MAX_INPUTS || edited > MAX_EDITED_CHARS;
    if (!journal.overflowed) inputs.push({ ...input, time: Date.now() });
  };
  /** For a stream of events of which only the last counts. */
  const replace = (input: JournalInput & { path?: ElementPath }) => {
    const last: (TimedInput & { path?: ElementPath }) | undefined = inputs.at(-1);
    if (!journal.overflowed && last?.kind === input.kind && String(last.path) === String(input.path)) {
      if (last.kind === 'value') edited -= String(last.value).length;
      inputs.pop();
    }
    add(input);
  };
  watchPointer(inputs, add);
  for (const type of ['keydown', 'keyup'] as const) {
    on(type, (event) => {
      const { key, code, keyCode, isComposing } = event;
      // Autofill sends key events without a key.
      if (key && !isComposing)
        add({ kind: 'key', down: type === 'keydown', key, code, keyCode, modifiers: modifiersOf(event) });
    });
  }
  on('input', (_event, target) => {
    const value = fieldValue(target);
    // A checkbox changes only by a click or a key, and the page may have refused that.
    if (value !== undefined && typeof value !== 'boolean') replace({ kind: 'value', path: pathOf(target), value });
  });
  on('scroll', (_event, target) => {
    const { scrollLeft: left, scrollTop: top } =
      target === document.documentElement ? (document.scrollingElement ?? target) : target;
    replace({ kind: 'scroll', path: pathOf(target), left, top });
  });
  if (window !== top) return;
  on('resize', () => replace({ kind: 'resize', width: innerWidth, height: innerHeight }));
  navigation.addEventListener(
    'navigate',
    ({ navigationType, userInitiated, destination }) => {
      if (navigationType === 'traverse' && userInitiated && destination.sameDocument)
        add({ kind: 'traverse', delta: destination.index - (navigation.currentEntry?.index ?? 0) });
    },
    { signal: world.webDebugJournalListeners?.signal },
  );
}

/** Notes the document's storage as it is now, and all trusted input from now on. */
export function start(): void {
  if (world[JOURNAL]) return;
  world.webDebugJournalListeners = new AbortController();
  // Reading databases has a cost, which only the user's own app is worth.
  const isOwnApp = isTraceable() && LOCAL_HOST.test(location.hostname);
  const databases = isOwnApp ? readDatabases().catch(() => []) : Promise.resolve([]);
  watchInput((world[JOURNAL] = { start: readStart(), databases, inputs: [], overflowed: false }));
}

export function stop(): void {
  world.webDebugJournalListeners?.abort();
  delete world[JOURNAL];
}
