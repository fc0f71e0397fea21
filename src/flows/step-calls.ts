import { ToolError, invalidArgs, toToolError } from '../base/errors';
import type { PageContext } from '../tools/definition';
import { SELECTOR_ARGUMENT, type ArgsOf } from './calls';
import type { Flow, Step } from './format';

/** A flow may come with a repository, so it cannot write files or switch off what a verdict rests on. */
function isPermitted(step: Step): boolean {
  const is = (value: unknown, names: RegExp) => names.test(String(value).replace(/[_-]/g, '').toLowerCase());
  if (step.tool === 'tabs') return step.arguments?.action === 'close';
  if (step.tool === 'storage') return is(step.arguments?.action, /^(set|delete|clear|load)$/);
  if (step.tool !== 'page_monitor') return true;
  return !is(step.arguments?.command, /^(undefined|get|export|snapshot|status|start|stop|pause|resume|clear|config)$/);
}

/** A step's arguments, with `target` standing for each of its elements. */
export async function argumentsOf(
  step: Step,
  target: (locator: NonNullable<Step['element']>) => Promise<string> | string,
) {
  const { tool, element, to, fields } = step;
  const filled: NonNullable<ArgsOf<'fill'>['fields']> = [];
  for (const field of fields ?? []) filled.push({ selector: await target(field.element), value: field.value });
  return {
    ...step.arguments,
    ...(element && { [SELECTOR_ARGUMENT[tool] ?? 'selector']: await target(element) }),
    ...(to && ({ to: await target(to) } satisfies Step<'mouse_action'>['arguments'])),
    ...(fields && { fields: filled }),
  };
}

/** A later field may appear only once an earlier one is set, so each is found in its turn. */
export function callsOf(step: Step): Step[] {
  const { fields } = step;
  return (
    fields?.map(
      (field, at) =>
        ({
          ...step,
          fields: [field],
          ...(at < fields.length - 1 && { arguments: { ...step.arguments, submit: undefined } }),
        }) as Step,
    ) ?? [step]
  );
}

/** Refuses a flow with a step that could not run, before any has. */
export async function checkSteps({ steps }: Flow, checkCall: PageContext['checkCall']): Promise<void> {
  for (const [at, step] of steps.entries()) {
    try {
      if (!isPermitted(step)) throw invalidArgs('it is no action of a flow', 'Remove it.');
      checkCall(step.tool, await argumentsOf(step, ({ css }) => css));
    } catch (error) {
      const { code, problem, remedy } = toToolError(error);
      throw new ToolError(
        code,
        `Step ${at + 1} of the flow (${step.tool}) cannot run: ${problem}`,
        `${remedy} No step ran.`,
      );
    }
  }
}
