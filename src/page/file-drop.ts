import { ToolError } from '../base/errors';
import { callScript } from '../cdp/injected';
import type { Point } from '../protocol/content-script';
import { aimAt, nameOf } from './aim';
import type { PageDocument } from './document';
import { toPageBox } from './frame-geometry';
import { FIND_TIMEOUT_MS, type Located } from './locate';
import { enterFrame } from './mouse';
import type { Operation } from './operation';

const COPY = 1;
const MAX_FRAMES = 30;
const CORNER = { x: 1, y: 1, width: 0, height: 0 };

function drag(op: Operation, type: 'dragEnter' | 'dragOver' | 'drop' | 'dragCancel', at: Point, files: string[]) {
  return op.send('Input.dispatchDragEvent', {
    type,
    x: at.x,
    y: at.y,
    data: { items: [], files, dragOperationsMask: COPY },
  });
}

/** The browser answers a drag command before the page has had the event. */
async function withinFrames<T>(op: Operation, doc: PageDocument, read: () => Promise<T>): Promise<T | undefined> {
  for (let frame = 0; frame < MAX_FRAMES; frame++) {
    const value = await read();
    if (value) return value;
    await doc.call(op, 'nextFrames', 1);
  }
  return undefined;
}

/** Drops files on an element, as from a file manager, and returns the names that the page was given. */
export async function dropFiles(op: Operation, target: Located, files: string[]): Promise<string[]> {
  const { doc } = target;
  const { point = CORNER, summary } = await aimAt(op, target, FIND_TIMEOUT_MS);
  await enterFrame(op, target, point);
  try {
    await doc.call(op, 'watchDrop');
    await drag(op, 'dragEnter', point, files);
    const isAccepted = await withinFrames(op, doc, async () => {
      await drag(op, 'dragOver', point, files);
      return (await doc.call(op, 'dropState')).accepted;
    });
    await drag(op, isAccepted ? 'drop' : 'dragCancel', point, files);
    const names = isAccepted && (await withinFrames(op, doc, async () => (await doc.call(op, 'dropState')).files));
    if (names) return names;
    throw new ToolError(
      'E_NOT_INTERACTABLE',
      `${nameOf(summary)} is not a field, and takes no dropped file`,
      'Give a file input or a drop zone. If this opens a file chooser, click it first.',
    );
  } finally {
    doc.cleanUp('endDrop');
  }
}

/** Resolves the page's pending `showOpenFilePicker` with real handles of the files. */
export async function answerPicker(op: Operation, doc: PageDocument, files: string[]): Promise<void> {
  const [send, tracker] = [doc.sender(op), doc.workTracker];
  doc.hasOpenPicker = false;
  if (tracker) {
    const point = (await toPageBox(op, doc.frame))(CORNER);
    await callScript(send, tracker, 'tracker.catchDrop', []);
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const) await drag(op, type, point, files);
    await withinFrames(op, doc, () => callScript(send, tracker, 'tracker.hasCaughtDrop', []));
    if (await callScript(send, tracker, 'tracker.answerPicker', [], { awaitPromise: true })) return;
  }
  throw new ToolError(
    'E_UNSUPPORTED',
    'The browser gave no handle of the file for showOpenFilePicker',
    'Use a file input or drop zone of the page, or ask the user to pick the file.',
  );
}
