import type { Changes } from '../../protocol/content-script';
import { runsScripts } from './scripting';
import { Transients } from './transients';
import { allRoots } from './tree';
import { labelOf } from './visibility';

const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
const MAX_DESCRIBED_CHANGES = 3;
const MAX_RECORDS = 500;
const MAX_COMPARED_LENGTH = 10_000;
// A frame that is out of sight gets no animation frames.
const ANIMATION_FRAME_TIMEOUT_MS = 100;

function observe(onChange: MutationCallback, options: MutationObserverInit = EVERYTHING): MutationObserver {
  const observer = new MutationObserver(onChange);
  for (const root of runsScripts ? allRoots() : []) observer.observe(root, options);
  return observer;
}

let watch:
  { observer: MutationObserver; seen: Set<string>; transients: Transients; before: Record<string, string> } | undefined;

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
});

function describe({ target, attributeName, oldValue }: MutationRecord): string | undefined {
  const element = target instanceof Element ? target : target.parentElement;
  if (!element) return undefined;
  if (element.localName === 'title') return `the title, to ${JSON.stringify(document.title.slice(0, 100))}`;
  if (!attributeName) return `content of ${labelOf(element)}`;
  return oldValue === element.getAttribute(attributeName) ? undefined : `${attributeName} of ${labelOf(element)}`;
}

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
  const seen = new Set<string>();
  const transients = new Transients();
  let looked = 0;
  const observer = observe(
    (records) => {
      for (const record of records) {
        if (++looked > MAX_RECORDS) return observer.disconnect();
        transients.note(record);
        const change = seen.size < MAX_DESCRIBED_CHANGES && describe(record);
        if (change) seen.add(change);
      }
    },
    { ...EVERYTHING, attributeOldValue: true },
  );
  watch = { observer, seen, transients, before: surroundings() };
}

export function takeChanges(): Changes {
  if (!watch) return { other: [], transient: [], invalid: [] };
  removeEventListener('invalid', noteInvalid, true);
  const { observer, seen, transients, before } = watch;
  watch = undefined;
  observer.disconnect();
  const now = surroundings();
  return {
    other: [...seen, ...Object.keys(now).filter((name) => now[name] !== before[name])],
    transient: transients.gone(),
    invalid: [...invalid],
  };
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
