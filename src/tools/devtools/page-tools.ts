import * as z from 'zod';
import { act } from '../../actions/act';
import type { Effects } from '../../actions/effects';
import { effectLines } from '../../actions/report';
import { ToolError, invalidArgs } from '../../base/errors';
import { clip, lines, oneLine, plural, quote } from '../../base/text';
import { indented, placeLines } from '../../monitors/lines';
import { placeOf, type Place } from '../../monitors/views';
import type { Operation } from '../../page/operation';
import type { PageTool, ToolResponse } from '../../page/page-tools';
import { framesOf, parseStack } from '../../sources/stack';
import { definePageTool, type PageContext } from '../definition';
import { abridged, unlisted } from '../schema';

const MAX_DESCRIPTION_LENGTH = 500;
/** A form that does not submit itself answers only when somebody submits it. */
const FORM_TIMEOUT_MS = 300;
/** The share of the deadline that a tool may take. The rest is for the report. */
const WAIT_SHARE = 0.8;

const schema = z.object({
  name: z.string().optional(),
  arguments: abridged(z.record(z.string(), z.unknown()).optional(), "Any of that tool's", 'query'),
  frame: unlisted(z.string().optional().describe('The address of the frame, if several offer a tool of that name.')),
});

const textResult = z.object({ content: z.array(z.object({ type: z.literal('text'), text: z.string() })) });
const errorResult = z.object({ isError: z.literal(true) });
const requiredNames = z.object({ required: z.array(z.string()) });

interface ListedTool extends Place {
  name: string;
  description: string;
  input_schema?: unknown;
  read_only?: boolean;
  consequential?: boolean;
  frame?: string;
}

interface Outcome {
  url: string;
  tools?: ListedTool[];
  /** The browser has no WebMCP here. */
  unavailable?: boolean;
  name?: string;
  output?: unknown;
  /** Why there is no output. */
  note?: string;
  effects?: Effects;
}

async function describe({ tab }: Operation, tool: PageTool): Promise<ListedTool> {
  const { name, description, inputSchema, annotations, frame, stackTrace } = tool;
  const { frames } = await tab.state.sources.resolve(framesOf(stackTrace));
  return {
    name,
    description: clip(description, MAX_DESCRIPTION_LENGTH),
    input_schema: inputSchema as unknown,
    read_only: annotations?.readOnly || undefined,
    consequential: annotations?.consequential || undefined,
    frame: frame.parent && frame.url,
    ...placeOf(frames, 'position'),
  };
}

async function listTools(op: Operation): Promise<Outcome> {
  // This also waits for the events of what the page has registered so far.
  const { result } = await op.send('Runtime.evaluate', { expression: `typeof ModelContext`, throwOnSideEffect: true });
  const tools = await Promise.all(op.tab.state.pageTools.list(op).map((tool) => describe(op, tool)));
  return { url: op.tab.url, tools, unavailable: (!tools.length && result.value === 'undefined') || undefined };
}

function findTool(op: Operation, name: string, frameUrl: string | undefined): PageTool {
  const all = op.tab.state.pageTools.list(op);
  const named = all.filter((tool) => tool.name === name && (!frameUrl || tool.frame.url === frameUrl));
  const [tool] = named;
  if (!tool) {
    const names = clip(all.map((one) => quote(one.name, 60)).join(', '), 500);
    const remedy = names ? `It offers ${names}.` : 'It offers none. Call page_tools without a name to see why.';
    throw new ToolError('E_NOT_FOUND', `The page offers no tool ${quote(name, 60)}`, remedy);
  }
  if (named.length > 1 && tool.frame.parent && !frameUrl)
    throw invalidArgs(`${named.length} frames offer ${quote(name, 60)}`, "Give the frame's address as frame.");
  return tool;
}

function outputText(output: unknown): string {
  const texts = textResult.safeParse(output).data?.content.map(({ text }) => text);
  return texts?.join('\n') ?? (typeof output === 'string' ? output : JSON.stringify(output ?? null));
}

async function failure(op: Operation, name: string, response: ToolResponse, effects: Effects): Promise<ToolError> {
  const { status, exception, errorText } = response;
  const thrown = parseStack(exception?.description ?? String(exception?.value ?? ''));
  const { frames } = await op.tab.state.sources.resolve(thrown.frames);
  const reason = status === 'Completed' ? outputText(response.output) : thrown.message || errorText || status;
  // Chrome also logs the exception, without its position.
  const errors = effects.errors?.filter(({ message }) => !message.startsWith('WebMCP tool execution failed'));
  const details = [...placeLines(placeOf(frames, 'code')), ...effectLines({ ...effects, errors })];
  const problem = `The page's tool ${quote(name, 60)} failed: ${indented(reason, 1000)}`;
  return new ToolError('E_JS_ERROR', problem, lines('Check the arguments and its code.', ...details), { effects });
}

async function callTool(name: string, args: z.output<typeof schema>, context: PageContext): Promise<Outcome> {
  const { op } = context;
  const { arguments: input = {} } = args;
  const tool = findTool(op, name, args.frame);
  // Chrome does not check the input against the schema.
  const missing = requiredNames.safeParse(tool.inputSchema).data?.required.filter((key) => !(key in input));
  if (missing?.length)
    throw invalidArgs(`${quote(name, 60)} needs ${clip(missing.join(', '), 200)}`, 'Give them in arguments.');

  const waitsForSubmit = tool.backendNodeId !== undefined && !tool.annotations?.autosubmit;
  let response: ToolResponse | 'pending' | undefined;
  let hasEnded = false;
  const effects = await act(context, { frames: [tool.frame] }, async () => {
    const ms = waitsForSubmit ? FORM_TIMEOUT_MS : op.remaining() * WAIT_SHARE;
    response = await op.tab.state.pageTools.invoke(op, tool, input, ms);
    hasEnded = true;
  });
  const outcome = { url: op.tab.url, name, effects };
  if (!hasEnded) return { ...outcome, note: 'It was interrupted before it answered.' };
  if (!response) return { ...outcome, note: 'Its page went away before it answered.' };
  if (response === 'pending') {
    const note = waitsForSubmit
      ? 'It filled its form, and did not submit it.'
      : 'It is still running: do not repeat it.';
    return { ...outcome, note };
  }
  const isError = response.status !== 'Completed' || errorResult.safeParse(response.output).success;
  if (isError) throw await failure(op, name, response, effects);
  return { ...outcome, output: response.output as unknown };
}

function toolLines({ name, description, input_schema, read_only, consequential, frame, location }: ListedTool): string {
  const notes = [
    read_only && 'read-only',
    consequential && 'consequential',
    frame && `in ${clip(frame, 200)}`,
    location,
  ];
  const note = notes.filter(Boolean).join(', ');
  return lines(
    `${oneLine(name)}${note && ` (${note})`}: ${quote(description)}`,
    input_schema !== undefined && `  ${JSON.stringify(input_schema)}`,
  );
}

export const pageTools = definePageTool({
  name: 'page_tools',
  title: "Use the Page's Tools",
  toolset: 'devtools',
  description: 'List the tools that the page offers (WebMCP), or call one by name.',
  schema,
  tab: ({ name }) => (name === undefined ? 'read' : 'act'),
  readOnly: ({ name }) => name === undefined,
  check(args) {
    if (args.arguments && args.name === undefined)
      throw invalidArgs('arguments needs a name', 'Name the tool to call.');
  },
  announce: ({ name }) => (name === undefined ? "Listing the page's tools" : `Calling the page's tool ${name}`),
  run: (args, context) => (args.name === undefined ? listTools(context.op) : callTool(args.name, args, context)),
  render({ tools, unavailable, name = '', output, note, effects = {} }) {
    if (unavailable)
      return 'This page has no WebMCP. It needs HTTPS or localhost, and a browser with chrome://flags/#enable-webmcp-testing on.';
    if (tools) return lines(`The page offers ${plural(tools.length, 'tool')}.`, ...tools.map(toolLines));
    // The output comes last, so that a long one never pushes the effects out of the budget.
    return lines(
      `Called ${quote(name, 60)}.${note ? ` ${note}` : ''}`,
      ...effectLines(effects),
      !note && `It returned: ${indented(outputText(output))}`,
    );
  },
});
