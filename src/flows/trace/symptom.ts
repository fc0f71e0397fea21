import { quote } from '../../base/text';
import { acrossNavigation, mainDocument, type PageElement } from '../../page/document';
import { nextPageChange } from '../../page/locate';
import type { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import type { ElementPath } from '../../protocol/journal';
import { framePath } from '../steps';
import { documentAt } from './person';

/** What the user's tab shows, which a repetition must show too for its answer to hold. */
export interface Symptom {
  /** Without one, the whole page. */
  element?: { path: ElementPath; frame?: string };
  /** Only whether this text is shown counts. */
  value?: string;
  shown: string[];
}

export interface Comparison {
  /** The symptom's element in the other tab. */
  element?: PageElement;
  /** How the other tab differs, if it does. */
  difference?: string;
}

const MAX_QUOTED_LENGTH = 60;

export async function readSymptom(op: Operation, element?: PageElement, value?: string): Promise<Symptom> {
  const doc = element?.doc ?? mainDocument(op);
  const shown = await callInDocument(op, doc, 'repeat.shown', [element]);
  if (!element) return { value, shown };
  const frame = doc.frame.parent && framePath(doc.frame.url);
  return { element: { path: await callInDocument(op, doc, 'repeat.pathOf', [element]), frame }, shown };
}

function differenceOf({ shown, value }: Symptom, now: string[]): string | undefined {
  if (value !== undefined) {
    const [before, after] = [shown, now].map((lines) => lines.join(' ').includes(value));
    return before === after ? undefined : `it ${after ? 'shows' : 'does not show'} ${quote(value, MAX_QUOTED_LENGTH)}`;
  }
  const at = [...shown, ''].findIndex((line, index) => line !== (now[index] ?? ''));
  const [yours, its] = [shown, now].map((lines) => (lines[at] ? quote(lines[at], MAX_QUOTED_LENGTH) : 'nothing'));
  return at < 0 ? undefined : `it shows ${its} where your tab shows ${yours}`;
}

async function compare(op: Operation, symptom: Symptom): Promise<Comparison> {
  const { element: wanted } = symptom;
  const hasFrame = op.readableFrames().some((frame) => frame.parent && framePath(frame.url) === wanted?.frame);
  if (wanted?.frame !== undefined && !hasFrame) return { difference: 'the frame is not there' };
  const doc = documentAt(op, wanted?.frame);
  const node = wanted && (await callInDocument(op, doc, 'repeat.elementAt', [wanted.path]));
  if (wanted && !node) return { difference: 'the element is not there' };
  const element = node ? await doc.elementFor(op, node) : undefined;
  return { element, difference: differenceOf(symptom, await callInDocument(op, doc, 'repeat.shown', [element])) };
}

/** Waits up to `ms` for a tab to show the symptom, since a timer may still have to bring it. */
export async function awaitSymptom(op: Operation, symptom: Symptom, ms: number): Promise<Comparison> {
  for (const deadline = performance.now() + ms; ; await nextPageChange(op)) {
    const comparison = await acrossNavigation(() => compare(op, symptom));
    if (!comparison.difference || performance.now() >= deadline) return comparison;
  }
}
