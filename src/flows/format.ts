import * as z from 'zod';
import { ToolError } from '../base/errors';
import { readJson, firstIssue } from '../devtools/json-file';
import { STEP_TOOLS, type ArgsOf, type ArgumentName, type StepTool } from './calls';
import { MAX_EXPECTATIONS, checkExpectations, expectation } from './expectations';

export const FLOW_VERSION = 2;
export const MAX_STEPS = 1000;
export const MAX_FILE_SIZE = 4 * 1024 * 1024;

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
  /** `loop` is a request that is made again and again, `page` an error page, and `step` the step's own failure. */
  kind: z.enum(['error', 'request', 'server', 'loop', 'page', 'step']),
  message: z.string(),
  at: z.string().optional(),
  /** A mock gave this answer, and not the server. */
  mocked: z.boolean().optional(),
  /** No failed request came with this server error, so only an attached server can show that it is gone. */
  silent: z.boolean().optional(),
  /** How long after the end of its step it occurred. */
  after_ms: z.number().min(0).optional(),
});

/** The page's lines, as a change to those of the last step that has any in the same tab. */
const pagePatch = z.strictObject({
  /** How many lines stay at the start, and at the end. */
  keep: z.tuple([z.int().min(0), z.int().min(0)]),
  lines: z.array(z.string()).optional(),
  /** Of all the lines, since editing the steps can leave a patch without its base. */
  hash: z.string(),
});

const fieldValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);
const step = z.strictObject({
  tool: z.enum(STEP_TOOLS),
  /** `popup 1` is the first tab that a page opened, and `tab 2` the second of the flow's own. */
  tab: expectation.shape.tab,
  element: locator.optional(),
  to: locator.optional(),
  fields: z
    .array(z.strictObject({ element: locator, value: fieldValue }))
    .min(1)
    .optional(),
  arguments: z.record(z.string(), z.unknown()).optional(),
  /** What went wrong in this step when it was recorded. */
  problems: z.array(problem).optional(),
  page: pagePatch.optional(),
});

const flow = z.strictObject({
  version: z.literal([1, FLOW_VERSION]),
  name: z.string(),
  expect: z.array(expectation).max(MAX_EXPECTATIONS).optional(),
  /** Actions that were done and cannot be repeated. While it lists any, a replay proves nothing. */
  left_out: z.array(z.string()).optional(),
  steps: z.array(step).min(1).max(MAX_STEPS),
});

export type Locator = z.output<typeof locator>;
export type PagePatch = z.output<typeof pagePatch>;
export type Problem = z.output<typeof problem>;
/** A step holds only some arguments: its locators replace selectors, and defaults are left out. */
export type Step<T extends StepTool = StepTool> = T extends unknown
  ? Omit<z.output<typeof step>, 'tool' | 'arguments'> & { tool: T; arguments?: Partial<ArgsOf<T>> }
  : never;
export type Flow = Omit<z.output<typeof flow>, 'steps'> & { steps: Step[] };

const SUMMARY_ARGUMENTS: ArgumentName[] = [
  'action',
  'command',
  'url',
  'area',
  'key',
  'shortcut',
  'custom_shortcut',
  'selector',
  'code',
  'device',
  'viewport',
  'network',
];

/** Checks the file's structure. The steps' arguments are checked against their tools before a replay. */
export async function readFlow(file: string): Promise<Flow> {
  const json = await readJson(file, { maxBytes: MAX_FILE_SIZE, version: FLOW_VERSION });
  const parsed = flow.safeParse(json);
  if (!parsed.success) {
    const issue = firstIssue(parsed.error).replace(
      /^expect\[(\d+)\]\.?/,
      (_, at: string) => `expectation ${Number(at) + 1} `,
    );
    throw new ToolError(
      'E_FILE',
      `${file} is not a flow: ${issue.replace(' :', ':')}`,
      'Correct it, or save the flow again.',
    );
  }
  checkExpectations(parsed.data.expect ?? [], parsed.data.steps.length);
  return parsed.data;
}

/** Whether the step only sets the conditions that a page will run under. */
export const isSetup = (one: Step): boolean =>
  one.tool === 'emulate' || one.tool === 'page_monitor' || (one.tool === 'storage' && one.arguments?.action === 'load');

/** Whether the next step follows at once, as in a race. */
export const skipsWaiting = (one: Step): boolean => (one.arguments as { wait?: unknown } | undefined)?.wait === false;

/** Whether the selector comes from an id, a test id or a name, and not from where the element happens to be. */
export function hasStableSelector({ css }: Locator): boolean {
  return /^(?:#(?:\\.\s?|[^\s\\])+|[\w-]+\[[\w-]+="(?:\\.|[^"\\])*"\])$/.test(css);
}

export function locatorText({ role, name, css, item }: Locator): string {
  const own = name ? `${role ?? 'text'} ${JSON.stringify(name)}` : item && role ? role : css;
  return item ? `${own} in ${JSON.stringify(item)}` : own;
}

/** A step in a few words. */
export function stepText({ tool, tab, element, to, fields, arguments: args = {} }: Step): string {
  const detail = SUMMARY_ARGUMENTS.map((name) => (args as Record<string, unknown>)[name]);
  const targets = [element, ...(fields?.map((field) => field.element) ?? [])].flatMap((one) =>
    one ? locatorText(one) : [],
  );
  return [tool, ...detail, targets.join(', '), to && `to ${locatorText(to)}`, tab && `in ${tab}`]
    .filter(Boolean)
    .join(' ')
    .replace(/\s+/g, ' ');
}
