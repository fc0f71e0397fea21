import type { FieldPlan, FieldState, ContentScript } from '../../protocol/content-script';
import { askEditor, editorOf, editorsIn } from './code-editors';
import { elementOf, idOf } from './ids';
import { Refused } from './refusal';
import { valueOf } from './roles';
import { runsScripts } from './scripting';
import { focusedElement, lineage } from './tree';
import { isDisabled, isVisible, labelOf, whyHidden } from './visibility';

const isTextControl = (element: Element) =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;

function announce(element: Element, ...names: string[]): void {
  for (const name of names) element.dispatchEvent(new Event(name, { bubbles: true, composed: name === 'input' }));
}

export const focus: ContentScript['focus'] = (id, selection) => {
  const given = elementOf(id);
  // An editor is often named by the element that it was mounted in.
  const editor =
    editorOf(given) ?? editorsIn(given).find((root) => root.parentElement === given && given !== document.body);
  const element = (editor ?? ((given instanceof HTMLLabelElement && given.control) || given)) as HTMLElement;
  const hasFocus = () => lineage(focusedElement() ?? document.documentElement).includes(element);
  const hadFocus = hasFocus();
  if (element === document.body) (focusedElement() as HTMLElement | undefined)?.blur();
  if (editor) askEditor(editor, { focus: hadFocus ? 'keep' : 'end' });
  else element.focus();
  if (!hasFocus()) {
    const reason = !isVisible(element)
      ? `it is hidden (${whyHidden(element)})`
      : isDisabled(element)
        ? 'it is disabled'
        : document.querySelector(':modal') || element.closest('[inert]')
          ? 'a modal dialog or inert attribute holds it'
          : 'it is not focusable, or the page moved the focus';
    throw new Refused(
      'E_NOT_INTERACTABLE',
      `${labelOf(element)} cannot take the focus: ${reason}`,
      'Choose a field or control, or click it first.',
    );
  }
  if (editor || (selection === 'end' && hadFocus)) return;
  if (isTextControl(element)) element.select();
  else if (element.isContentEditable) getSelection()?.selectAllChildren(element);
  else return;
  // Unlike setSelectionRange, this works for every type of input.
  if (selection === 'end') getSelection()?.modify('move', 'forward', 'documentboundary');
};

export const focused: ContentScript['focused'] = () => {
  const element = focusedElement() ?? document.documentElement;
  const editor = editorOf(element);
  if (editor) return { id: idOf(editor), editable: !askEditor(editor)?.readOnly };
  return {
    id: idOf(element),
    editable: element.matches(':read-write') || Boolean(Reflect.get(element, 'editContext')),
    isBody: element === document.body,
  };
};

// Set from our world, a value bypasses the setters that frameworks put on elements, so they see a real edit.
export function setField(plan: FieldPlan): void {
  const element = elementOf(plan.id) as HTMLElement;
  // Typing or inserting would make an editor indent lines and close brackets.
  if (plan.kind === 'editor') return void askEditor(element, { focus: 'keep', text: plan.text });
  // This closes the list of a select that was clicked.
  if (plan.kind === 'select' && CSS.supports('selector(:open)') && element.matches(':open')) element.blur();
  element.focus();
  if (plan.kind === 'select')
    for (const option of (element as HTMLSelectElement).options) option.selected = plan.options.includes(option.index);
  else (element as HTMLInputElement).value = plan.kind === 'direct' ? plan.text : '';
  announce(element, 'input', 'change');
}

export function announceChange(id: number): void {
  const field = elementOf(id) as HTMLInputElement;
  const { value } = field;
  // Chrome fires `change` for the same edit on blur, and the page must not get it twice.
  const root = field.getRootNode();
  const dropEcho = (event: Event) => {
    if (event.target !== field || !event.isTrusted) return;
    root.removeEventListener('change', dropEcho, true);
    if (field.value === value) event.stopImmediatePropagation();
  };
  announce(field, 'change');
  if (runsScripts) root.addEventListener('change', dropEcho, true);
}

const formOf = (field: Element) => (field as HTMLInputElement).form ?? field.closest('form');
const controlsOf = (form: HTMLFormElement) =>
  [...Reflect.get(HTMLFormElement.prototype, 'elements', form)] as HTMLInputElement[];
const submitButtonOf = (form: HTMLFormElement) => controlsOf(form).find((control) => control.type === 'submit');
let submitted = false;
const noteSubmit = () => (submitted = true);

export function watchSubmit(id: number): void {
  const form = formOf(elementOf(id));
  submitted = false;
  if (!form) return;
  const notSent = (reason: string) =>
    new Refused(
      'E_NOT_INTERACTABLE',
      `The form was filled but not submitted: ${reason}`,
      'Correct what it lacks, and submit again.',
    );
  const button = submitButtonOf(form);
  if (button && isDisabled(button)) throw notSent(`${labelOf(button)} is disabled`);
  const invalid =
    !form.noValidate &&
    !button?.formNoValidate &&
    controlsOf(form).find((control) => control.willValidate && !control.validity.valid);
  if (invalid) throw notSent(`${labelOf(invalid)} is invalid (${invalid.validationMessage})`);
  if (runsScripts) form.addEventListener('submit', noteSubmit, true);
}

export const wasSubmitted = (): boolean => submitted;

export function submitForm(id: number): boolean {
  const form = formOf(elementOf(id));
  const button = form && submitButtonOf(form);
  if (button) button.click();
  else if (form) HTMLFormElement.prototype.requestSubmit.call(form);
  return form !== null;
}

export function chooseOption(id: number): void {
  const option = elementOf(id) as HTMLOptionElement;
  const select = option.closest('select');
  if (!select || isDisabled(option))
    throw new Refused('E_NOT_INTERACTABLE', `${labelOf(option)} is disabled`, 'Choose another option.');
  setField({ kind: 'select', id: idOf(select), options: [option.index] });
}

const givenFiles = new WeakMap<Element, string[]>();

export function watchFiles(id: number): void {
  const input = elementOf(id) as HTMLInputElement;
  givenFiles.delete(input);
  // This comes before `change`, which is where pages empty the input.
  const note = () => givenFiles.set(input, attachedTo(input));
  if (runsScripts) input.addEventListener('input', note, { capture: true, once: true });
}

const attachedTo = ({ files }: HTMLInputElement) => [...(files ?? [])].map(({ name }) => name);

export function readField(id: number): FieldState {
  const element = elementOf(id);
  if (element instanceof HTMLInputElement && element.type === 'file')
    return { shown: valueOf(element) ?? '', files: givenFiles.get(element) ?? attachedTo(element) };
  if (element instanceof HTMLSelectElement) {
    return { shown: valueOf(element) ?? '', options: [...element.selectedOptions].map((option) => option.index) };
  }
  const shown = valueOf(element, true);
  if (shown !== undefined) return { shown };
  const checked =
    element instanceof HTMLInputElement ? element.checked : element.getAttribute('aria-checked') === 'true';
  return { shown: checked ? 'checked' : 'unchecked', checked };
}

let lastKey: KeyboardEvent | undefined;
const noteKey = (event: KeyboardEvent) => (lastKey = event);

export function watchKey(): void {
  lastKey = undefined;
  if (runsScripts) addEventListener('keydown', noteKey, true);
}

export const watchedKey: ContentScript['watchedKey'] = () => {
  removeEventListener('keydown', noteKey, true);
  return {
    handled: lastKey?.defaultPrevented ?? false,
    selected: String(getSelection() ?? '').length,
    password: focusedElement()?.matches('input[type=password]') ?? false,
  };
};
