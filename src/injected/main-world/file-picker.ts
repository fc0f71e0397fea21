import type { WorkTracker } from '../../protocol/content-script';
import { withBuiltIns } from './with-built-ins';

type Item = DataTransferItem & { getAsFileSystemHandle(): Promise<FileSystemHandle | null> };

const DRAG_EVENTS = ['dragenter', 'dragover', 'drop'];

let answerOpenPicker: ((handles: unknown[]) => void) | undefined;
let drop: { handles?: Promise<unknown[]>; stop(): void } | undefined;

/**
 * Stands for a picker that is still open. Chrome's own interception would reject the call, and the page would report
 * that as its error.
 */
export function holdPicker(name: string): Promise<unknown> {
  return new Promise((resolve) => {
    if (name === 'showOpenFilePicker') answerOpenPicker = resolve;
  });
}

/** Besides a picker, only a drop gives real handles for files on disk. So the host drops them, and this takes the drop. */
export const catchDrop: WorkTracker['catchDrop'] = () => {
  drop?.stop();
  const take = (event: Event) =>
    withBuiltIns(() => {
      event.preventDefault();
      event.stopImmediatePropagation();
      if (event.type !== 'drop' || !drop) return;
      const items = [...((event as DragEvent).dataTransfer?.items ?? [])] as Item[];
      const files = items.filter(({ kind }) => kind === 'file');
      drop.handles = Promise.all(files.map((item) => item.getAsFileSystemHandle()));
    });
  for (const name of DRAG_EVENTS) window.addEventListener(name, take, true);
  drop = { stop: () => DRAG_EVENTS.forEach((name) => window.removeEventListener(name, take, true)) };
};

export const hasCaughtDrop: WorkTracker['hasCaughtDrop'] = () => drop?.handles !== undefined;

export const answerPicker: WorkTracker['answerPicker'] = async () => {
  const handles = await drop?.handles;
  if (!handles?.[0] || !answerOpenPicker) return false;
  answerOpenPicker(handles);
  answerOpenPicker = undefined;
  return true;
};

export function stopCatching(): void {
  drop?.stop();
  drop = undefined;
}
