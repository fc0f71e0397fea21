import type { ActionTimes, UserInput } from '../../protocol/trace';
import { firstFrom, type History } from './history';
import { elementLabel, isEvent, isObject } from './objects';
import type { Frame, InputRecord, Recording } from './recording';
import { isRender } from './renders';
import { functionPlace } from './places';

// Events closer together than this belong to one gesture of a person.
const GESTURE_GAP_MS = 600;
const TELLING_EVENTS = ['dblclick', 'drop', 'paste', 'contextmenu', 'click', 'input', 'change', 'keydown'];

/** Where the last action begins in a recording. It is a person's if input came after the engine's own had ended. */
export function actionStart({ inputs, tasks, seq }: Recording, given: ActionTimes | undefined): number {
  const { read } = given ?? {};
  const action = read && inputs.some(({ time }) => time >= read.start && time <= read.end) ? read : given;
  let first = inputs.length - 1;
  if ((inputs[first]?.time ?? 0) > (action?.end ?? 0)) {
    const continues = (earlier?: InputRecord, later?: InputRecord) =>
      earlier &&
      later &&
      later.type !== 'pointerdown' &&
      earlier.time > (action?.end ?? 0) &&
      (later.time - earlier.time < GESTURE_GAP_MS || earlier.type === 'pointerdown');
    while (continues(inputs[first - 1], inputs[first])) first--;
    return inputs[first]?.seq ?? 0;
  }
  if (!action) return 0;
  const starts = [inputs, tasks].map((list) => list.find(({ time }) => time >= action.start)?.seq ?? seq);
  return Math.min(...starts);
}

export const isHandler = (history: History, frame: Frame) =>
  !frame.caller &&
  frame.event !== undefined &&
  frame.event !== 'message' &&
  !isRender(history, frame) &&
  (frame.args.some(isEvent) || frame.result === undefined || !isObject(frame.result) || frame.waitedAt > 0);

/** An input and the handler that did most about it. */
export function describeInput(history: History, input: InputRecord): UserInput {
  const next = history.recording.inputs.find(({ seq, type }) => seq > input.seq && type !== 'submit');
  const during = history.frames.slice(
    firstFrom(history.frames, input.seq),
    firstFrom(history.frames, next?.seq ?? Infinity),
  );
  const handlers = during.filter(
    (one) => (one.event === input.type || one.event === 'submit') && isHandler(history, one),
  );
  // Listeners on the document hear every click, and do little about it.
  const [frame] = handlers.sort((a, b) => (b.exitSeq || b.waitedAt) - b.seq - ((a.exitSeq || a.waitedAt) - a.seq));
  const site = frame && history.functionOf(frame);
  return {
    type: input.type,
    target: elementLabel(controlOf(input.target)),
    handler: site?.line ? functionPlace(site) : undefined,
  };
}

/** A click lands on an icon or a span inside the control that was meant. */
export function controlOf(target: EventTarget | null): EventTarget | null {
  return (
    (target instanceof Element &&
      target.closest('button, a[href], label, summary, [role=button], [role=menuitem], [role=option], [role=tab]')) ||
    target
  );
}

/** The event that best names what the user did, out of those of one action. */
export function mainInput(inputs: InputRecord[]): InputRecord | undefined {
  const last = inputs.at(-1);
  const own = inputs.filter(({ target }) => target === last?.target || last?.type === 'submit');
  return TELLING_EVENTS.flatMap((type) => own.findLast((input) => input.type === type) ?? [])[0] ?? last;
}

/** What the user had last done when an element or anything in it last changed. */
export function lastChange(history: History, element: Element): UserInput | 'load' | undefined {
  const { mutations, inputs } = history.recording;
  const walker = document.createTreeWalker(element);
  let seq = -1;
  for (let node: Node | null = element; node; node = walker.nextNode())
    for (const mutation of mutations.get(node)?.values() ?? []) seq = Math.max(seq, mutation.seq);
  for (let node: Node | null = element; node; node = node.parentNode)
    seq = Math.max(seq, mutations.get(node)?.get('#added')?.seq ?? -1);
  // Typing changes a field's value without changing the DOM.
  if (seq < 0 || element.matches('input, textarea, select')) return undefined;
  const before = inputs.filter((input) => input.seq <= seq);
  const input = mainInput(before.filter(({ time }) => time >= (before.at(-1)?.time ?? 0) - 50));
  return input ? describeInput(history, input) : 'load';
}
