import path from 'node:path';
import { ToolError } from '../base/errors';
import { oneLine, quote } from '../base/text';
import type { ElementSummary, FieldPlan, FieldState, FieldValue } from '../protocol/content-script';
import type { ActionSteps } from './action-steps';
import { aimAt, nameOf } from './aim';
import type { PageElement } from './document';
import { answerPicker, dropFiles } from './file-drop';
import { insertText, pressKeys } from './keyboard';
import { parseChord } from './keys';
import { FIND_TIMEOUT_MS, pick, retry, wasReplaced, type Target } from './locate';
import { clickElement } from './mouse';
import type { Operation } from './operation';

export interface Field extends Target {
  value: FieldValue;
}

/** A field that has been found and checked. The element is the control itself. */
export interface PlannedField extends PageElement {
  field: Field;
  plan: FieldPlan;
  summary: ElementSummary;
  matches: number;
  /** For a file input, drop zone or picker: the checked paths. */
  files: string[];
  /** The names of the files that a drop zone or picker took. */
  taken?: string[];
}

/** Turns the paths that a caller gave into real ones, or throws. */
export type FileCheck = (path: string) => string;

const MAX_UNDO_STEPS = 4;

function asList(value: FieldValue): FieldValue {
  try {
    const parsed: unknown = typeof value === 'string' && value.startsWith('[') && JSON.parse(value);
    return Array.isArray(parsed) && parsed.every((item) => typeof item === 'string') ? parsed : value;
  } catch {
    return value;
  }
}

/** Whether values were meant as paths: they have a file's extension, or are files. */
function namesFiles(values: string[], checkFile: FileCheck): boolean {
  try {
    return values.length > 0 && values.every((value) => /^[^@\n]*\.[a-z]\w{0,7}$/i.test(value) || checkFile(value));
  } catch {
    return false;
  }
}

/** Finds a field and works out how to fill it, changing nothing. Returns the error if it may yet appear. */
export async function planField(op: Operation, field: Field, checkFile: FileCheck): Promise<PlannedField | ToolError> {
  const found = await pick(op, field);
  if (found instanceof ToolError) return found;
  const { doc, matches } = found;
  op.sites.checkAct(doc.frame.siteUrl);
  // The listed schema says string, so some models send a list as JSON text.
  const list = asList(field.value);
  const isSelect = Array.isArray(list) && (await doc.call(op, 'summarize', found.id)).tag === 'select';
  const [plan, own] = await Promise.all([
    doc.call(op, 'planField', found.id, isSelect ? list : field.value, doc.hasOpenPicker),
    doc.call(op, 'summarize', found.id),
  ]);
  const summary = plan.id === found.id ? own : await doc.call(op, 'summarize', plan.id);
  const paths = 'multiple' in plan && list !== '' ? [list].flat().map(String) : [];
  if ((plan.kind === 'drop' || plan.kind === 'picker') && !namesFiles(paths, checkFile)) {
    throw new ToolError(
      'E_NOT_INTERACTABLE',
      `${summary.label} is not a field`,
      'Give an input, textarea, select, checkbox or editor, or a drop zone and a path. For a custom menu, click it and then its option; for a slider, use arrow keys.',
    );
  }
  if (plan.kind === 'file' && paths.length > 1 && !plan.multiple) {
    throw new ToolError('E_INVALID_ARGS', `${nameOf(summary)} takes one file`, 'Give one path.');
  }
  return { doc, id: plan.id, field, plan, summary, matches, files: paths.map(checkFile) };
}

const isTransient = (problem: ToolError) => problem.code === 'E_SELECTOR_NOT_FOUND' || problem.details.passing === true;

/** Whether filling the fields before it could still make this one appear, or give it the option that it lacks. */
export function mayDependOn(earlier: (PlannedField | undefined)[], problem: ToolError): boolean {
  const followsChoice = earlier.some((field) => !field || field.plan.kind === 'select' || field.plan.kind === 'toggle');
  return followsChoice && isTransient(problem);
}

/** Waits for the field to exist. With `untilUsable`, also for it to be visible and to have the option. */
export function planWhenReady(
  op: Operation,
  field: Field,
  checkFile: FileCheck,
  { untilUsable = false } = {},
): Promise<PlannedField> {
  return retry(op, FIND_TIMEOUT_MS, () =>
    planField(op, field, checkFile).catch((error: unknown) => {
      if (wasReplaced(error, field) || (untilUsable && error instanceof ToolError && isTransient(error))) return error;
      throw error;
    }),
  );
}

async function replaceText(op: Operation, { doc, id }: PageElement, text: string, rich: boolean): Promise<void> {
  await doc.call(op, 'focus', id, 'all');
  // A rich-text editor keeps its own selection, which follows key presses and not the DOM selection.
  if (rich) await pressKeys(op, parseChord('Mod+A'));
  if (text === '' || rich) await pressKeys(op, parseChord('Backspace'));
  // Line breaks are inserted, not typed: Enter would send the message in a chat box.
  if (text) await insertText(op, text, { withKeyUp: true });
}

export async function applyField(op: Operation, steps: ActionSteps, planned: PlannedField): Promise<void> {
  const { doc, id, plan, files } = planned;
  op.sites.checkAct(doc.frame.siteUrl);
  if (plan.kind === 'text' || plan.kind === 'rich') return replaceText(op, planned, plan.text, plan.kind === 'rich');
  if (plan.kind === 'toggle') {
    if ((await doc.call(op, 'readField', id)).checked === plan.checked) return;
    return clickElement(op, steps, await aimAt(op, planned, FIND_TIMEOUT_MS), undefined, {});
  }
  if (!files.length) return doc.call(op, 'setField', plan);
  if (plan.kind === 'drop') planned.taken = await dropFiles(op, planned, files);
  else if (plan.kind === 'picker') {
    await answerPicker(op, doc, files);
    planned.taken = files.map((file) => path.basename(file));
  } else {
    const [backendNodeId] = await Promise.all([doc.backendNodeId(op, id), doc.call(op, 'watchFiles', id)]);
    await op.send('DOM.setFileInputFiles', { files, backendNodeId }, doc.session);
  }
}

/** Puts back the text that a failed fill replaced, and says whether the field has it again. */
export async function restoreField(op: Operation, steps: ActionSteps, planned: PlannedField): Promise<boolean> {
  const { doc, id, plan } = planned;
  const earlier = 'earlier' in plan ? plan.earlier : undefined;
  const isBack = async () => (await doc.call(op, 'readField', id)).shown === earlier;
  if (earlier === undefined || (!earlier && plan.kind !== 'editor') || (await isBack())) return false;
  if (plan.kind === 'rich') {
    // Plain text would lose the formatting.
    await doc.call(op, 'focus', id, 'end');
    for (let step = 0; step < MAX_UNDO_STEPS && !(await isBack()); step++) {
      await pressKeys(op, parseChord('Mod+Z'));
      await steps.settle();
    }
  } else if ('text' in plan) {
    await applyField(op, steps, { ...planned, plan: { ...plan, text: earlier } });
    await steps.settle();
  }
  return isBack();
}

const essence = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const AMOUNT = /^\D{0,4}?-?[\d\s,.']*[.,]\d{1,2}\D{0,4}$|^-\d+$/;
const MIN_PHONE_NUMBER_LENGTH = 7;
const MAX_DIALLING_CODE_LENGTH = 3;

function amountOf(text: string): number {
  const [, whole = '', fraction = ''] = /^(.*?)(?:[.,](\d{1,2}))?\D*$/s.exec(text) ?? [];
  return Number(`${whole.replace(/[^\d-]/g, '')}.${fraction}0`);
}

/** Whether the page only reformatted the text. Amounts are compared as numbers, since 1.50 and 150 share digits. */
export function meansTheSame(given: string, shown: string): boolean {
  if (oneLine(shown) === oneLine(given)) return true;
  if (AMOUNT.test(given) || AMOUNT.test(shown))
    return /\d/.test(given) && /\d/.test(shown) && amountOf(given) === amountOf(shown);
  const [wanted, held] = [essence(given), essence(shown)];
  if (wanted === '' || shown.length < given.length) return false;
  const gainedCode =
    wanted.length >= MIN_PHONE_NUMBER_LENGTH &&
    /^\d+$/.test(held) &&
    held.length - wanted.length <= MAX_DIALLING_CODE_LENGTH;
  return gainedCode ? held.endsWith(wanted) : held === wanted;
}

/** Whether the field holds what it was given. A page may format text, as phone and card fields do. */
export function holds({ plan, files }: PlannedField, state: FieldState): boolean {
  switch (plan.kind) {
    case 'toggle':
      return state.checked === plan.checked;
    case 'select':
      return state.options?.join() === plan.options.join();
    case 'file':
    case 'drop':
    case 'picker':
      if (!files.length) return state.shown === '';
      return (
        state.files?.join('/').normalize() ===
        files
          .map((file) => path.basename(file))
          .join('/')
          .normalize()
      );
    case 'editor':
      // An editor has one kind of line ending.
      return state.shown.replaceAll('\r\n', '\n') === plan.text.replace(/\r\n?/g, '\n');
    default:
      return meansTheSame(plan.text, state.shown);
  }
}

export function didNotHold({ summary, plan, files }: PlannedField, state: FieldState, isRestored: boolean): ToolError {
  if (files.length) {
    return new ToolError(
      'E_NOT_INTERACTABLE',
      `The browser did not attach the file to ${nameOf(summary)}`,
      'It may be unable to read the file. For a name outside ASCII, start the browser with LANG=C.UTF-8.',
    );
  }
  const now = plan.secret ? 'something else' : quote(state.shown, 200);
  return new ToolError(
    'E_NOT_INTERACTABLE',
    `${nameOf(summary)} did not keep its value: ${isRestored ? `it became ${now}, so its earlier text was put back` : `it now holds ${now}`}`,
    'The page rejected or rewrote it. Check its validation and change handler.',
  );
}
