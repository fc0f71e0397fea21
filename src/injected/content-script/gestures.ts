import type { ContentScript } from '../../protocol/content-script';
import { elementOf } from './ids';
import { runsScripts } from './scripting';
import { lineage } from './tree';

// On a page that can be zoomed, the browser waits 300 ms for a second tap before it clicks.
const TAP_TIMEOUT_MS = 600;

let tap: { touches: Event[]; clicked: Promise<unknown>; listening: AbortController } | undefined;

export function watchTap(): void {
  tap?.listening.abort();
  if (!runsScripts) return;
  const [touches, listening] = [[] as Event[], new AbortController()];
  const options = { capture: true, passive: true, signal: listening.signal };
  for (const name of ['touchstart', 'touchend']) addEventListener(name, (event) => touches.push(event), options);
  tap = { touches, listening, clicked: new Promise((resolve) => addEventListener('click', resolve, options)) };
}

export async function tapEnded(): Promise<void> {
  if (!tap) return;
  const { touches, clicked, listening } = tap;
  if (!touches.some((event) => event.defaultPrevented))
    await Promise.race([clicked, new Promise((resolve) => setTimeout(resolve, TAP_TIMEOUT_MS))]);
  listening.abort();
}

export const isDraggable = (id: number): boolean =>
  lineage(elementOf(id)).some((at) => at.getAttribute('draggable') === 'true');

let drop: { over?: DragEvent; files?: string[]; listening: AbortController } | undefined;

export function watchDrop(): void {
  endDrop();
  if (!runsScripts) return;
  const current: NonNullable<typeof drop> = (drop = { listening: new AbortController() });
  const { signal } = current.listening;
  const noteFiles = ({ dataTransfer }: DragEvent) =>
    (current.files = [...(dataTransfer?.files ?? [])].map(({ name }) => name));
  addEventListener('dragover', (event) => (current.over = event), { capture: true, signal });
  addEventListener('drop', noteFiles, { capture: true, signal });
  // Otherwise the browser would open a file that the page did not claim.
  addEventListener('drop', (event) => event.preventDefault(), { signal });
}

export const dropState: ContentScript['dropState'] = () => ({
  accepted: drop?.over?.defaultPrevented ?? false,
  files: drop?.files,
});

export function endDrop(): void {
  drop?.listening.abort();
  drop = undefined;
}
