import type { ElementSummary } from '../../protocol/content-script';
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
const MIN_DRAG_PX = 10;

const world = globalThis as unknown as Record<string, unknown> & { recording?: AbortController };

function valueOf(field: HTMLElement): string | boolean | string[] {
  if (field instanceof HTMLSelectElement)
    return field.multiple ? [...field.selectedOptions].map(({ value }) => value) : field.value;
  if (field instanceof HTMLTextAreaElement) return field.value;
  if (!(field instanceof HTMLInputElement)) return field.innerText;
  return field.type === 'checkbox' || field.type === 'radio' ? field.checked : field.value;
}

function hasMoved({ target, box }: { target: Element; box: DOMRect }): boolean {
  const { x, y } = target.getBoundingClientRect();
  return Math.hypot(x - box.x, y - box.y) >= MIN_DRAG_PX / 2;
}

export function stop(): void {
  world.recording?.abort();
}

/** Reports each trusted click, drag, edit and Enter to the host, through a binding. */
export function start(binding: string): void {
  stop();
  const { signal } = (world.recording = new AbortController());
  let followsEnter = false;
  let pressed: { target: Element; summary: ElementSummary; box: DOMRect; x: number; y: number } | undefined;
  let followsDrag = false;
  const describe = (element: Element) => (forgetLabels(), summarize(idOf(element)));
  const report = (element: Element, input: UserInput, summary = describe(element)) => {
    const frame = window === top ? undefined : location.pathname;
    const event: PersonEvent = { ...input, element: summary, serial: idOf(element), frame };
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
    if (!isField && !(detail === 0 ? followsEnter : followsDrag))
      report(control, { kind: 'click', count: detail || 1 });
  });
  on('pointerdown', ({ clientX: x, clientY: y, button }, target) => {
    followsDrag = false;
    // It is described now, since the drag moves it.
    const isField = target.matches(FIELD) || target.isContentEditable;
    pressed =
      button === 0 && !isField
        ? { target, summary: describe(target), box: target.getBoundingClientRect(), x, y }
        : undefined;
  });
  const endDrag = ({ clientX, clientY }: MouseEvent, to?: Element) => {
    const from = pressed;
    pressed = undefined;
    if (!from) return;
    const [dx, dy] = [Math.round(clientX - from.x), Math.round(clientY - from.y)];
    // A press that slips within a button is still its click.
    const slipped = from.target.closest(CONTROL)?.contains(document.elementFromPoint(clientX, clientY));
    const selectedText = getSelection()?.isCollapsed === false;
    if (!to && (Math.hypot(dx, dy) < MIN_DRAG_PX || selectedText || (slipped && !hasMoved(from)))) return;
    followsDrag = true;
    report(from.target, { kind: 'drag', to: to && describe(to), dx, dy }, from.summary);
  };
  on('pointerup', (event) => endDrag(event));
  on('drop', (event, target) => {
    const names = [...(event.dataTransfer?.files ?? [])].map(({ name }) => name);
    if (names.length && !pressed) report(target, { kind: 'upload', names });
    else endDrag(event, target);
  });
  on('keyup', () => (followsEnter = false));
  on('input', (_event, target) => {
    const files = target instanceof HTMLInputElement && target.files;
    if (files) report(target, { kind: 'upload', names: [...files].map(({ name }) => name) });
    else report(target, { kind: 'fill', value: valueOf(target) });
  });
  on('keydown', ({ key, isComposing }, target) => {
    followsEnter = false;
    const typesLine = key === 'Enter' && (target instanceof HTMLTextAreaElement || target.isContentEditable);
    if (!KEYS.includes(key) || isComposing || typesLine) return;
    followsEnter = key === 'Enter';
    report(target, { kind: 'press', key });
  });
}
