import { allRoots } from './tree';
import { labelOf } from './visibility';

const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
const MOST_DESCRIBED = 3;
// A frame that is out of sight gets no animation frames.
const LONGEST_FRAME_MS = 100;

function observe(onChange: MutationCallback, options: MutationObserverInit = EVERYTHING): MutationObserver {
  const observer = new MutationObserver(onChange);
  for (const root of allRoots()) observer.observe(root, options);
  return observer;
}

let watch: { observer: MutationObserver; seen: Set<string> } | undefined;

function describe({ target, attributeName, oldValue }: MutationRecord): string | undefined {
  const element = target instanceof Element ? target : target.parentElement;
  if (!element) return undefined;
  if (!attributeName) return `content of ${labelOf(element)}`;
  return oldValue === element.getAttribute(attributeName) ? undefined : `${attributeName} of ${labelOf(element)}`;
}

export function watchChanges(): void {
  takeChanges();
  const seen = new Set<string>();
  const observer = observe(
    (records) => {
      for (const record of records) {
        const change = describe(record);
        if (change && seen.add(change).size >= MOST_DESCRIBED) return observer.disconnect();
      }
    },
    { ...EVERYTHING, attributeOldValue: true },
  );
  watch = { observer, seen };
}

export function takeChanges(): string[] {
  watch?.observer.disconnect();
  const seen = [...(watch?.seen ?? [])];
  watch = undefined;
  return seen;
}

export function nextChange(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const observer = observe(done);
    const timer = setTimeout(done, ms);
  });
}

export async function nextFrames(count: number): Promise<void> {
  for (let frame = 0; frame < count; frame++) {
    await new Promise((resolve) => {
      requestAnimationFrame(resolve);
      setTimeout(resolve, LONGEST_FRAME_MS);
    });
  }
}
