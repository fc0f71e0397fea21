import * as z from 'zod';
import { ToolError } from '../base/errors';
import { readJson, firstIssue } from '../devtools/json-file';
import { STEP_TOOLS, type ArgsOf, type ArgumentName, type StepTool } from './calls';

export const FLOW_VERSION = 1;
export const MAX_STEPS = 200;
const MAX_FILE_SIZE = 4 * 1024 * 1024;

/** How to find an element again in another run. */
const locator = z.strictObject({
  role: z.string().trim().toLowerCase().optional(),
  name: z.string().optional(),
  tag: z.string().optional(),
  css: z.string().min(1),
  /** The text of its row or card, when only that distinguishes it from similar elements. */
  item: z.string().optional(),
  /** It is inside a closed shadow root. */
  sealed: z.boolean().optional(),
  /** The path of the frame's address, when it is not in the page itself. */
  frame: z.string().optional(),
});

const problem = z.strictObject({
  kind: z.enum(['error', 'request']),
  message: z.string(),
  at: z.string().optional(),
  /** A mock gave this answer, and not the server. */
  mocked: z.boolean().optional(),
  /** How long after the end of its step it occurred. */
  after_ms: z.number().min(0).optional(),
});

const fieldValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);
const step = z.strictObject({
  tool: z.enum(STEP_TOOLS),
  element: locator.optional(),
  to: locator.optional(),
  fields: z
    .array(z.strictObject({ element: locator, value: fieldValue }))
    .min(1)
    .optional(),
  arguments: z.record(z.string(), z.unknown()).optional(),
  /** What went wrong in this step when it was recorded. */
  problems: z.array(problem).optional(),
});

const flow = z.strictObject({
  version: z.literal(FLOW_VERSION),
  name: z.string(),
  steps: z.array(step).min(1).max(MAX_STEPS),
});

export type Locator = z.output<typeof locator>;
export type Problem = z.output<typeof problem>;
/** A step holds only some arguments: its locators replace selectors, and defaults are left out. */
export type Step<T extends StepTool = StepTool> = T extends unknown
  ? Omit<z.output<typeof step>, 'tool' | 'arguments'> & { tool: T; arguments?: Partial<ArgsOf<T>> }
  : never;
export type Flow = Omit<z.output<typeof flow>, 'steps'> & { steps: Step[] };

const SUMMARY_ARGUMENTS: ArgumentName[] = ['action', 'url', 'key', 'shortcut', 'custom_shortcut', 'selector', 'code'];

/** Checks the file's structure. The steps' arguments are checked against their tools before a replay. */
export async function readFlow(file: string): Promise<Flow> {
  const json = await readJson(file, { maxBytes: MAX_FILE_SIZE, version: FLOW_VERSION });
  const parsed = flow.safeParse(json);
  if (parsed.success) return parsed.data;
  throw new ToolError(
    'E_FILE',
    `${file} is not a flow: ${firstIssue(parsed.error)}`,
    'Correct it, or save the flow again.',
  );
}

/** Whether the selector comes from an id, a test id or a name, and not from where the element happens to be. */
export function hasStableSelector({ css }: Locator): boolean {
  return /^(?:#(?:\\.\s?|[^\s\\])+|[\w-]+\[[\w-]+="(?:\\.|[^"\\])*"\])$/.test(css);
}

export function locatorText({ role, name, css, item }: Locator): string {
  const own = name ? `${role ?? 'text'} ${JSON.stringify(name)}` : item && role ? role : css;
  return item ? `${own} in ${JSON.stringify(item)}` : own;
}

/** A step in a few words. */
export function stepText({ tool, element, to, fields, arguments: args = {} }: Step): string {
  const detail = SUMMARY_ARGUMENTS.map((name) => (args as Record<string, unknown>)[name]);
  const targets = [element, ...(fields?.map((field) => field.element) ?? [])].flatMap((one) =>
    one ? locatorText(one) : [],
  );
  return [tool, ...detail, targets.join(', '), to && `to ${locatorText(to)}`]
    .filter(Boolean)
    .join(' ')
    .replace(/\s+/g, ' ');
}
