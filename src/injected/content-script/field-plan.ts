import type { FieldPlan, FieldValue } from '../../protocol/content-script';
import { clippedBy } from './clipping';
import { askEditor, editorOf, editorsIn, isEditor } from './code-editors';
import { elementOf, idOf } from './ids';
import { Refused } from './refusal';
import { isSecret, nameOf, optionList, valueOf } from './roles';
import { queryDeep } from './select';
import { inertSourceOf, isDisabled, isVisible, labelOf, squash, whyHidden } from './visibility';

const TOGGLE =
  'input[type=checkbox], input[type=radio], [role=checkbox], [role=switch], [role=radio], [role=menuitemcheckbox]';
const FIELD = `input:not([type=hidden], [type=button], [type=submit], [type=reset], [type=image]), textarea, select, [contenteditable]:not([contenteditable=false]), ${TOGGLE}`;
const FORMATS: Record<string, string> = {
  date: '2025-01-31',
  time: '13:45',
  'datetime-local': '2025-01-31T13:45',
  month: '2025-01',
  week: '2025-W05',
  color: '#ff8800',
  number: '42',
  range: 'a number within its range and step',
};
const YES = /^(true|on|yes|1|checked)$/i;
const NO = /^(false|off|no|0|unchecked|)$/i;

const refuse = (element: Element, problem: string, remedy: string) =>
  new Refused('E_NOT_INTERACTABLE', `${labelOf(element)} ${problem}`, remedy);
const badValue = (element: Element, problem: string, remedy: string) =>
  new Refused('E_INVALID_ARGS', `${labelOf(element)} ${problem}`, remedy);
const same = (a: string, b: string) => squash(a).toLowerCase() === squash(b).toLowerCase();

/** The field that an element is, labels, lies in, or is a wrapper of. */
function controlOf(element: Element): Element | undefined {
  const editor = editorOf(element);
  if (editor || element.matches(FIELD)) return editor ?? element;
  const control =
    element.closest('label')?.control ?? element.closest('select, [contenteditable]:not([contenteditable=false])');
  if (control) return control;
  const editors = editorsIn(element);
  const all = [
    ...editors,
    ...queryDeep(element, FIELD).filter((field) => !editors.some((root) => root.contains(field))),
  ];
  const inside = all.length > 1 && all.some(isVisible) ? all.filter(isVisible) : all;
  return inside.length === 1 || inside.every((field) => field.matches('input[type=radio]')) ? inside[0] : undefined;
}

function planSelect(select: HTMLSelectElement, value: FieldValue): FieldPlan {
  const options = [...select.options];
  const wanted = Array.isArray(value) ? value : select.multiple && value === '' ? [] : [String(value)];
  if (wanted.length !== 1 && !select.multiple) throw badValue(select, 'takes one option', 'Give one value.');
  const chosen = wanted.map((text) => {
    const option =
      options.find((candidate) => candidate.value === text) ??
      options.find((candidate) => same(candidate.label, text)) ??
      (/^#\d+$/.test(text) ? options[Number(text.slice(1))] : undefined);
    if (!option)
      throw badValue(
        select,
        `has no option ${JSON.stringify(text)}`,
        `Its options: ${optionList(select, 30)}.`,
      ).forNow();
    if (option.matches(':disabled'))
      throw refuse(select, `has the option ${JSON.stringify(text)} disabled`, 'Choose another.');
    return option.index;
  });
  return { kind: 'select', id: idOf(select), options: chosen.sort((a, b) => a - b) };
}

function planToggle(toggle: Element, text: string): FieldPlan {
  if (toggle instanceof HTMLInputElement && toggle.type === 'radio' && text !== 'true') {
    const radios = [...(toggle.getRootNode() as ParentNode).querySelectorAll<HTMLInputElement>('input[type=radio]')];
    const group = radios.filter(
      (radio) => radio === toggle || (toggle.name && radio.name === toggle.name && radio.form === toggle.form),
    );
    const named =
      group.find((radio) => radio.value === text && radio.hasAttribute('value')) ??
      group.find((radio) => same(nameOf(radio, 'radio', true), text));
    if (named && isDisabled(named)) throw refuse(named, 'is disabled', 'Choose another.');
    if (named) return { kind: 'toggle', id: idOf(named), checked: true };
    if (!YES.test(text) && (toggle.checked || !NO.test(text))) {
      throw badValue(
        toggle,
        `cannot be set to ${JSON.stringify(text)}`,
        `Give true, or one of: ${group.map((radio) => radio.value).join(', ')}.`,
      );
    }
  }
  if (!YES.test(text) && !NO.test(text))
    throw badValue(toggle, `cannot be set to ${JSON.stringify(text)}`, 'Give true or false.');
  return { kind: 'toggle', id: idOf(toggle), checked: YES.test(text) };
}

/** What the input would make of the text, tried on a copy. */
function sanitised(input: HTMLInputElement, text: string): string {
  const trial = document.createElement('input');
  for (const name of ['type', 'min', 'max', 'step'])
    if (input.hasAttribute(name)) trial.setAttribute(name, input.getAttribute(name) ?? '');
  trial.value = text;
  const { type, value } = trial;
  const accepted =
    type === 'range'
      ? text !== '' && Number(value) === Number(text)
      : type === 'color'
        ? /^#[\da-f]{6}$/i.test(text)
        : value !== '' || text === '';
  if (!accepted)
    throw badValue(
      input,
      `does not accept ${JSON.stringify(text)}`,
      `Give ${type === 'range' ? '' : 'a value such as '}${FORMATS[type]}.`,
    );
  return value;
}

export function planField(id: number, value: FieldValue, hasOpenPicker: boolean): FieldPlan {
  const given = elementOf(id);
  const field = controlOf(given);
  if (hasOpenPicker && (!field || given === document.body)) return { kind: 'picker', id, multiple: true };
  if (!field) return { kind: 'drop', id, multiple: true };
  if (isDisabled(field)) throw refuse(field, 'is disabled', 'Do whatever enables it first.');
  if (inertSourceOf(field))
    throw refuse(field, 'is inert', 'Close what is open over it, or do whatever removes the inert attribute.').forNow();
  const editor = isEditor(field) ? askEditor(field) : undefined;
  if (editor?.readOnly || field.matches('input[readonly], textarea[readonly], [aria-readonly=true]'))
    throw refuse(field, 'is read-only', 'Leave it out, or click it if it opens a picker.');
  const input = field instanceof HTMLInputElement ? field : undefined;
  if (input?.type === 'file') return { kind: 'file', id: idOf(field), multiple: input.multiple };
  if (field instanceof HTMLSelectElement) return planSelect(field, value);
  if (Array.isArray(value)) throw badValue(field, 'takes one value', 'Give a string.');
  const text = String(value);
  if (field.matches(TOGGLE)) return planToggle(field, text);

  if (!isVisible(field)) throw refuse(field, `is hidden (${whyHidden(field)})`, 'Make it visible first.').forNow();
  const clipper = clippedBy(field);
  if (clipper) throw refuse(field, `is clipped away by ${labelOf(clipper)}`, 'Open or expand that first.').forNow();
  const earlier = valueOf(field, true);
  if (editor) return { kind: 'editor', id: idOf(field), text, earlier };
  if (input && input.type in FORMATS)
    return {
      kind: input.type === 'number' ? 'text' : 'direct',
      id: idOf(field),
      text: sanitised(input, text),
      earlier,
    };
  if (!input && !(field instanceof HTMLTextAreaElement)) return { kind: 'rich', id: idOf(field), text, earlier };
  const { maxLength } = field as HTMLInputElement;
  if (maxLength >= 0 && text.length > maxLength)
    throw badValue(field, `takes at most ${maxLength} characters`, 'Give a shorter value.');
  if (input && /[\r\n]/.test(text))
    throw badValue(field, 'takes one line', 'Remove the line breaks. To press Enter, use submit.');
  return { kind: 'text', id: idOf(field), text, earlier, secret: isSecret(field) || undefined };
}
