import { ignore, type ErrorCode } from '../base/errors';
import { clip, oneLine } from '../base/text';
import { pick, type Target } from '../page/locate';
import type { Operation } from '../page/operation';
import { refOf } from '../page/refs';
import type { CompletedCall, FailedCall } from '../tools/call-log';
import { fieldsOf } from '../tools/page/fill';
import { SELECTOR_ARGUMENT, type ArgsOf, type StepTool } from './calls';
import type { Problem } from './format';
import { stepOf, type Described, type RawStep } from './steps';

/** The failures that say something about the page, and not about the call: a covered button, a reply that never shows. */
const PAGE_FAULTS: Partial<Record<string, ErrorCode[]>> = {
  click: ['E_NOT_INTERACTABLE', 'E_NAV_TIMEOUT'],
  fill: ['E_NOT_INTERACTABLE'],
  wait_for: ['E_TIMEOUT'],
};

/** A step's failure as a problem of the page, if it is one. */
export function faultOf(tool: string, { code, problem }: FailedCall['error']): Problem | undefined {
  return PAGE_FAULTS[tool]?.includes(code) ? { kind: 'step', message: clip(oneLine(problem), 300) } : undefined;
}

async function describe(op: Operation, target: Target): Promise<Described> {
  const found = await pick(op, target);
  if (found instanceof Error) throw found;
  return { ...(await found.doc.call(op, 'summarize', found.id)), ref: refOf(op.tab, found) };
}

/** The step for a call that failed. Its elements are looked up in the page, if they are still there. */
export function describedStep(call: Omit<CompletedCall, 'data'>, op: Operation): Promise<RawStep | undefined> {
  const { tool, args } = call;
  const lookUp = async () => {
    const selector = tool === 'wait_for' ? undefined : args[SELECTOR_ARGUMENT[tool as StepTool] ?? ''];
    const fields = tool === 'fill' ? fieldsOf(args as ArgsOf<'fill'>) : [];
    const data = {
      element: typeof selector === 'string' ? await describe(op.afterCall(), { ...args, selector }) : undefined,
      fields: await Promise.all(fields.map((field) => describe(op.afterCall(), field))),
    };
    const raw = stepOf({ ...call, data }, op.tab);
    return raw && 'step' in raw ? raw : undefined;
  };
  return lookUp().catch(ignore);
}

/** The step for a call whose result does not describe its ref. The call may have changed the element's name, so CSS finds it. */
export function stepWithoutRef(call: CompletedCall, op: Operation): Promise<RawStep | undefined> {
  const key = SELECTOR_ARGUMENT[call.tool as StepTool] ?? 'selector';
  const lookUp = async () => {
    const { css, ref } = await describe(op.afterCall(), { selector: String(call.args[key]) });
    if ((await describe(op.afterCall(), { selector: css })).ref !== ref) return undefined;
    const raw = stepOf({ ...call, args: { ...call.args, [key]: css } }, op.tab);
    return raw && 'step' in raw ? raw : undefined;
  };
  return lookUp().catch(ignore);
}
