import type { ActionTimes, ScriptSource } from '../../protocol/trace';
import { listCalls } from './calls';
import { History } from './history';
import { passesAt, passesIn } from './lines';
import { currentRecording } from './objects';
import type { Recording } from './recording';
import { explain } from './why';
import { explainLine } from './why-line';

/** Reads the recording of a document. It runs in the page's own world, where the recorded objects are. */

const CACHE_MS = 10_000;

function history(): History {
  const recording: (Recording & { history?: { seq: number; value: History } }) | undefined = currentRecording();
  if (!recording || recording.stopped) throw new Error('nothing is being recorded in this document');
  if (recording.history?.seq !== recording.seq) {
    const cached = (recording.history = { seq: recording.seq, value: new History(recording) });
    // The index is several times the size of the recording.
    setTimeout(() => recording.history === cached && delete recording.history, CACHE_MS);
  }
  return recording.history.value;
}

/** The rewritten scripts that the document has run. Undefined if it is not being recorded. */
export function scripts(): number[] | undefined {
  const recording = currentRecording();
  return recording && !recording.stopped
    ? [...new Set([...recording.scripts.values()].map(({ id }) => id))]
    : undefined;
}

/** All that password fields have held, so that the host can mask it. */
export function passwords(): string[] {
  const isPassword = (target: unknown) => target instanceof HTMLInputElement && target.type === 'password';
  const typed = (currentRecording()?.inputs ?? []).filter(({ target }) => isPassword(target));
  const fields = Array.from(document.querySelectorAll<HTMLInputElement>('input[type=password]'));
  return [...typed, ...fields].flatMap(({ value }) => (typeof value === 'string' && value ? [value] : []));
}

export const why = (element?: Element, value?: string) => explain(history(), element ?? undefined, value ?? undefined);
export const whyLine = (places: (ScriptSource & { line: number })[], text?: string) =>
  explainLine(history(), places, text ?? undefined);
export const calls = (action?: ActionTimes) => listCalls(history(), action ?? undefined);
export const line = (places: (ScriptSource & { line: number })[], limit: number) => passesAt(history(), places, limit);
export const file = (source: ScriptSource, limit: number) => passesIn(history(), source, limit);
