import type { PersonEvent } from '../../protocol/devtools';
import { summarize } from '../content-script/describe';
import { idOf } from '../content-script/ids';
import { forgetLabels } from '../content-script/roles';

type UserInput = PersonEvent extends infer E
  ? E extends PersonEvent
    ? Omit<E, 'element' | 'serial' | 'frame'>
    : never
  : never;

const CONTROL =
  'button, a[href], summary, input, [role=button], [role=link], [role=tab], [role=menuitem], [role=option]';
const FIELD = 'select, option, textarea, input:not([type=button], [type=submit], [type=reset], [type=image])';
const KEYS = ['Enter', 'Escape'];

const world = globalThis as unknown as Record<string, unknown> & { recording?: AbortController };

function valueOf(field: HTMLElement): string | boolean | string[] | undefined {
  if (field instanceof HTMLSelectElement)
    return field.multiple ? [...field.selectedOptions].map(({ value }) => value) : field.value;
  if (field instanceof HTMLTextAreaElement) return field.value;
  if (!(field instanceof HTMLInputElement)) return field.innerText;
  // The page never learns a chosen file's path.
  if (field.type === 'file') return undefined;
  return field.type === 'checkbox' || field.type === 'radio' ? field.checked : field.value;
}

export function stop(): void {
  world.recording?.abort();
}

/** Reports each trusted click, edit and Enter to the host, through a binding. */
export function start(binding: string): void {
  stop();
  const { signal } = (world.recording = new AbortController());
  let followsEnter = false;
  const report = (element: Element, input: UserInput) => {
    forgetLabels();
    const frame = window === top ? undefined : location.pathname;
    const event: PersonEvent = { ...input, element: summarize(idOf(element)), serial: idOf(element), frame };
    (world[binding] as ((json: string) => void) | undefined)?.(JSON.stringify(event));
  };
  const on = <K extends keyof WindowEventMap>(
    type: K,
    listener: (event: WindowEventMap[K], target: HTMLElement) => void,
  ) =>
    addEventListener(
      type,
      (event) => {
        const [target] = event.composedPath();
        // The live view's own menu stands in for a select's, and so its events are made by script.
        if (target instanceof Element && (event.isTrusted || target instanceof HTMLSelectElement))
          listener(event, target as HTMLElement);
      },
      { capture: true, signal },
    );

  on('click', ({ detail }, target) => {
    const control = target.closest(CONTROL) ?? target;
    const isField = target.matches(FIELD) || target.isContentEditable || target.closest('label')?.control;
    // Enter clicks the focused button, or a form's, and is already recorded.
    if (!isField && !(detail === 0 && followsEnter)) report(control, { kind: 'click', count: detail || 1 });
  });
  on('keyup', () => (followsEnter = false));
  on('input', (_event, target) => {
    const value = valueOf(target);
    if (value !== undefined) report(target, { kind: 'fill', value });
  });
  on('keydown', ({ key, isComposing }, target) => {
    followsEnter = false;
    const typesLine = key === 'Enter' && (target instanceof HTMLTextAreaElement || target.isContentEditable);
    if (!KEYS.includes(key) || isComposing || typesLine) return;
    followsEnter = key === 'Enter';
    report(target, { kind: 'press', key });
  });
}
