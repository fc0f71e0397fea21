import type { Changes } from '../../protocol/content-script';
import { editorOf } from './code-editors';
import { isInFrameworkPart } from './framework-parts';
import { runsScripts } from './scripting';
import { Ticks } from './ticks';
import { Transients } from './transients';
import { allRoots } from './tree';
import { labelOf } from './visibility';

const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
const MAX_DESCRIBED_CHANGES = 3;
const MAX_NOTED_CHANGES = 30;
const MAX_RECORDS = 500;
const MAX_COMPARED_LENGTH = 10_000;
// A frame that is out of sight gets no animation frames.
const ANIMATION_FRAME_TIMEOUT_MS = 100;

function observe(onChange: MutationCallback, options: MutationObserverInit = EVERYTHING): MutationObserver {
  const observer = new MutationObserver(onChange);
  for (const root of runsScripts ? allRoots() : []) observer.observe(root, options);
  return observer;
}

interface Watch {
  observer: MutationObserver;
  /** Descriptions of changes, each with its element. */
  seen: Map<string, Element>;
  transients: Transients;
  ticks: Ticks | undefined;
  before: Record<string, string>;
}

let watch: Watch | undefined;
let last: { ticks: Ticks | undefined; changesWithout(clocks: Element[]): Changes } | undefined;

function stored(read: () => Storage | string): string {
  try {
    const store = read();
    // A long value is compared by its length alone, so that a full store costs little.
    return typeof store === 'string'
      ? store
      : Object.entries<string>(store)
          .map(([key, value]) => key + (value.length > MAX_COMPARED_LENGTH ? value.length : value))
          .join();
  } catch {
    return '';
  }
}

/** What can change without a mutation. */
const surroundings = (): Record<string, string> => ({
  'the scroll position': `${scrollX},${scrollY}`,
  localStorage: stored(() => localStorage),
  sessionStorage: stored(() => sessionStorage),
  cookies: stored(() => document.cookie),
  'full-screen mode': String(document.fullscreenElement !== null),
});

function describe({ attributeName, oldValue }: MutationRecord, element: Element): string | undefined {
  if (element.localName === 'title') return `the title, to ${JSON.stringify(document.title.slice(0, 100))}`;
  if (!attributeName) return `content of ${labelOf(element)}`;
  return oldValue === element.getAttribute(attributeName) ? undefined : `${attributeName} of ${labelOf(element)}`;
}

const elementAround = (node: Node) =>
  node instanceof Element ? node : node instanceof ShadowRoot ? node.host : node.parentElement;

const invalid = new Set<string>();

function noteInvalid({ target }: Event): void {
  const field = target as HTMLInputElement;
  // A script's own checkValidity() fires the event too, on fields that nobody has tried to submit.
  if (invalid.size < MAX_DESCRIBED_CHANGES && field.matches(':user-invalid'))
    invalid.add(`${labelOf(field)} ${JSON.stringify(field.validationMessage.slice(0, 200))}`);
}

export function watchChanges(): void {
  takeChanges();
  invalid.clear();
  if (runsScripts) addEventListener('invalid', noteInvalid, true);
  const seen = new Map<string, Element>();
  const ticks = runsScripts ? new Ticks() : undefined;
  const transients = new Transients();
  let looked = 0;
  const observer = observe(
    (records) => {
      for (const record of records) {
        const element = elementAround(record.target);
        // An editor redraws itself all the time, and the outline has its text.
        if (!element?.isConnected || editorOf(element) || isInFrameworkPart(element)) continue;
        if (++looked > MAX_RECORDS) return observer.disconnect();
        transients.note(record);
        ticks?.note(record, element);
        const change = seen.size < MAX_NOTED_CHANGES && describe(record, element);
        if (change) seen.set(change, element);
      }
    },
    { ...EVERYTHING, attributeOldValue: true, characterDataOldValue: true },
  );
  watch = { observer, seen, transients, ticks, before: surroundings() };
}

export function takeChanges(): Changes {
  if (!watch) return { other: [], transient: [], invalid: [] };
  removeEventListener('invalid', noteInvalid, true);
  const { observer, seen, transients, ticks, before } = watch;
  watch = undefined;
  observer.disconnect();
  const now = surroundings();
  const changesWithout = (clocks: Element[]): Changes => ({
    other: [
      ...[...seen]
        .flatMap(([change, element]) => (clocks.includes(element) ? [] : change))
        .slice(0, MAX_DESCRIBED_CHANGES),
      ...Object.keys(now).filter((name) => now[name] !== before[name]),
    ],
    transient: transients.gone(clocks),
    invalid: [...invalid],
  });
  const mayTick = ticks?.end();
  last = mayTick ? { ticks, changesWithout } : undefined;
  return { ...changesWithout([]), mayTick };
}

export async function withoutTicks(ms: number): Promise<Changes> {
  const { ticks, changesWithout } = last ?? {};
  last = undefined;
  const { elements = [], lineIds } = (await ticks?.confirm(ms)) ?? {};
  return { other: [], transient: [], invalid: [], ...changesWithout?.(elements), ticking: lineIds };
}

export function nextChange(ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    if (!runsScripts) return resolve(false);
    const done = () => {
      observer.disconnect();
      clearTimeout(timer);
      resolve(true);
    };
    const observer = observe(done);
    const timer = setTimeout(done, ms);
  });
}

export async function nextFrames(count: number): Promise<void> {
  for (let frame = 0; runsScripts && frame < count; frame++) {
    await new Promise((resolve) => {
      requestAnimationFrame(resolve);
      setTimeout(resolve, ANIMATION_FRAME_TIMEOUT_MS);
    });
  }
}
