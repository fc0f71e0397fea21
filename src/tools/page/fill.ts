import * as z from 'zod';
import { act } from '../../actions/act';
import { elementInfo, renderElement } from '../../actions/element-info';
import { effectLines } from '../../actions/report';
import { ToolError, hasCode, invalidArgs } from '../../base/errors';
import { MASK } from '../../base/secrets';
import { lines, plural, quote } from '../../base/text';
import type { ActionSteps } from '../../page/action-steps';
import { unlessGone } from '../../page/document';
import {
  applyField,
  didNotHold,
  holds,
  mayDependOn,
  planField,
  planWhenReady,
  restoreField,
  type Field,
  type FileCheck,
  type PlannedField,
} from '../../page/fill';
import { pressKeys } from '../../page/keyboard';
import { parseChord } from '../../page/keys';
import type { Operation } from '../../page/operation';
import type { FieldState } from '../../protocol/content-script';
import { definePageTool } from '../definition';
import { unlisted } from '../schema';
import { index, selector, selectorType, wait } from './arguments';

const MAX_VALUE_LENGTH = 1_000_000;

const field = z.object({
  selector,
  value: z.union([z.string().max(MAX_VALUE_LENGTH), z.number(), z.boolean(), z.array(z.string())]),
  index,
  selector_type: unlisted(selectorType),
});

/** Checks every field before changing any. A field that may depend on an earlier choice is checked when its turn comes. */
async function planAll(op: Operation, fields: Field[], checkFile: FileCheck): Promise<(PlannedField | undefined)[]> {
  const attempts = await Promise.all(
    fields.map((one) =>
      planField(op, one, checkFile).catch((error: unknown) =>
        error instanceof ToolError ? error : Promise.reject(error as Error),
      ),
    ),
  );
  const plans: (PlannedField | undefined)[] = [];
  for (const [at, one] of fields.entries()) {
    const attempt = attempts[at];
    if (!(attempt instanceof ToolError)) plans.push(attempt);
    else plans.push(mayDependOn(plans, attempt) ? undefined : await planWhenReady(op, one, checkFile));
  }
  return plans;
}

/** Each field's value after the page's handlers have run, or undefined if the page has removed the field. */
async function readBack(op: Operation, steps: ActionSteps, filled: PlannedField[]): Promise<(string | undefined)[]> {
  const gone = (error: unknown) => (hasCode(error, 'E_STALE_REF') ? undefined : Promise.reject(error as Error));
  const read = async ({ doc, id, taken }: PlannedField): Promise<FieldState | undefined> =>
    taken ? { shown: '', files: taken } : steps.unlessNavigating(doc.call(op, 'readField', id).catch(gone));
  const states = await Promise.all(filled.map(read));
  let failure: ToolError | undefined;
  for (const [at, planned] of filled.entries()) {
    const state = states[at];
    if (!state || holds(planned, state)) continue;
    const isRestored = await restoreField(op, steps, planned).catch((error: unknown) =>
      hasCode(error, 'E_NOT_INTERACTABLE') ? false : gone(error),
    );
    failure ??= didNotHold(planned, state, isRestored ?? false);
  }
  if (failure) throw failure;
  return states.map((state) => state?.files?.join(', ') ?? state?.shown);
}

const schema = z.object({
  fields: z.array(field).min(1).max(100).optional(),
  selector: selector.optional(),
  value: field.shape.value.optional(),
  index: unlisted(index),
  selector_type: unlisted(selectorType),
  submit: z.boolean().optional(),
  wait: unlisted(wait),
});

/** The fields of a call, which gives either a list or one `selector` and `value`. */
export function fieldsOf({ fields, selector, value, index, selector_type }: z.output<typeof schema>): Field[] {
  if (fields && selector === undefined && value === undefined) return fields;
  if (!fields && selector !== undefined && value !== undefined) return [{ selector, value, index, selector_type }];
  throw invalidArgs('fill needs either fields, or selector and value', 'Give one of the two forms.');
}

export const fill = definePageTool({
  name: 'fill',
  title: 'Fill Form',
  toolset: 'core',
  description:
    'Set fields (or one selector and value), code editors too, and check that each holds. value: text, true/false, an option (value, label or #2), an ISO date, or a path for a file input or drop zone; "" clears. submit presses Enter.',
  schema,
  check: fieldsOf,
  tab: 'act',
  announce: ({ fields = [], selector = fields[0]?.selector, submit }) =>
    `Filling ${fields.length > 1 ? plural(fields.length, 'field') : selector}${submit ? ' and submitting' : ''}`,
  async run(args, context) {
    const [fields, { submit }] = [fieldsOf(args), args];
    const { op, paths, services } = context;
    const checkFile = (file: string) => paths.existingFile(file);
    const plans = await planAll(op, fields, checkFile);
    const known = plans.filter((plan) => plan !== undefined);
    const noteIfSecret = ({ plan, field }: PlannedField) => plan.secret && context.noteSecret(String(field.value));
    known.forEach(noteIfSecret);
    const filled: PlannedField[] = [];
    let values: (string | undefined)[] = [];
    let submitted = false;
    let pressedEnter = false;

    const perform = async (steps: ActionSteps) => {
      for (const [at, one] of fields.entries()) {
        // Selecting an option often re-renders the fields after it.
        const isStillValid = filled.every(({ plan }) => plan.kind === 'text' || plan.kind === 'direct');
        const planned = (isStillValid && plans[at]) || (await planWhenReady(op, one, checkFile, { untilUsable: true }));
        noteIfSecret(planned);
        await applyField(op, steps, planned);
        filled.push(planned);
      }
      const last = filled.at(-1);
      // The other fields fired `change` on blur, and Enter fires it too.
      if (last?.plan.kind === 'text' && !submit) last.doc.cleanUp('announceChange', last.id);
      await steps.settle({ final: !submit });
      values = await readBack(op, steps, filled);
      if (!submit || !last) return;
      await last.doc.call(op, 'watchSubmit', last.id);
      // A dialog opened by the submission would block the read.
      submitted = true;
      const pressesEnter = last.plan.kind === 'text' && last.summary.tag === 'input';
      pressedEnter = pressesEnter || !(await last.doc.call(op, 'submitForm', last.id));
      if (pressedEnter) await pressKeys(op, parseChord('Enter'));
      submitted = (await steps.unlessNavigating(last.doc.call(op, 'wasSubmitted').catch(unlessGone))) ?? true;
    };
    const effects = await act(
      context,
      { target: known[0], frames: known.map(({ doc }) => doc.frame), reported: filled, onlyEdits: !submit },
      (steps) =>
        perform(steps).catch((error: unknown) => {
          if (
            !(error instanceof ToolError) ||
            !filled.length ||
            filled.length === fields.length ||
            ['E_DIALOG_OPEN', 'E_PAUSED'].includes(error.code)
          )
            throw error;
          throw new ToolError(
            error.code,
            error.problem,
            `${error.remedy} The ${plural(filled.length, 'field')} before it had been filled.`,
            error.details,
          );
        }),
    );

    const report = filled.map((planned, at) => {
      const value = values[at];
      const isSecret = planned.plan.secret === true;
      const reformatted = value !== undefined && planned.plan.kind === 'text' && value !== planned.plan.text;
      return {
        ...elementInfo(op, planned, planned.summary),
        value: isSecret && !services.secrets.shown ? MASK : value,
        secret: isSecret || undefined,
        reformatted,
        verified: value !== undefined,
        via: planned.taken && planned.plan.kind,
      };
    });
    return {
      url: op.tab.url,
      fields: report,
      unfilled: fields.length - filled.length,
      submitted,
      pressed_enter: pressedEnter,
      effects,
    };
  },
  render({ fields, unfilled, submitted, pressed_enter, effects }) {
    const notable = fields.filter((one) => fields.length === 1 || one.reformatted || one.matches > 1 || !one.verified);
    const note = (one: (typeof fields)[number]) =>
      one.via
        ? `${one.via === 'drop' ? `${renderElement(one)} took a drop of` : 'The file picker was given'} ${quote(one.value ?? '', 120)}`
        : `${renderElement(one)} ${one.verified ? `holds ${quote(one.value ?? '', 120)}` : 'could not be read back'}`;
    return lines(
      `Filled ${plural(fields.length, 'field')}${submitted ? ' and submitted' : pressed_enter ? ' and pressed Enter' : ''}.${unfilled ? ` The page stopped during the next one, which may be set; ${unfilled} unconfirmed.` : ''}`,
      ...notable.map(note),
      ...effectLines(effects),
      (submitted || pressed_enter || fields.some((one) => one.via)) &&
        effectLines(effects).length === 0 &&
        'Nothing else changed.',
    );
  },
});
