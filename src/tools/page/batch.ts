import * as z from 'zod';
import { ToolError, invalidArgs, toToolError } from '../../base/errors';
import { clip, lines } from '../../base/text';
import { defineTool } from '../definition';
import { DEFAULT_TIMEOUT_MS } from '../execution';
import { abridged, MAX_TIMEOUT_MS, tabId, unlisted } from '../schema';

const MAX_STEPS = 50;
const EARLIER_STEPS_CHARS = 6000;

const step = z.object({
  tool: z.string(),
  arguments: abridged(z.record(z.string(), z.unknown()).default({}), "Any of that tool's", 'selector', 'url'),
});
const schema = z.object({ steps: z.array(step).min(1).max(MAX_STEPS), tab_id: unlisted(tabId) });

interface StepResult {
  tool: string;
  result?: object;
  text?: string;
}

// Chat models know the tools by their prefixed names.
const stepsOf = ({ steps }: z.output<typeof schema>) =>
  steps.map((one) => ({ ...one, tool: one.tool.replace(/^(webdebug_|mcp_web-debug_)/, '') }));
const numbered = (results: StepResult[], maxLength = Infinity) =>
  results.map(({ tool, text = '' }, at) => `${at + 1}. ${tool}: ${clip(text, maxLength)}`);

export const batch = defineTool({
  name: 'batch',
  title: 'Run Steps',
  toolset: 'core',
  description: 'Run several tool calls in order, stopping at the first failure.',
  schema,
  paged: true,
  // Each step has been masked by its own rules.
  unmasked: ['steps'],
  announce: (args) =>
    `Running ${stepsOf(args)
      .map(({ tool }) => tool)
      .join(', ')}`,
  defaultTimeout: ({ steps }) => Math.min(MAX_TIMEOUT_MS, steps.length * DEFAULT_TIMEOUT_MS + 1000),
  needs(args) {
    const calls = stepsOf(args);
    // A later step acts in whatever an earlier one opened.
    const opened = calls
      .slice(0, -1)
      .flatMap(({ arguments: { url }, tool }) =>
        ['navigate', 'tabs'].includes(tool) && typeof url === 'string' ? url : [],
      );
    return { calls, opens: opened };
  },
  async run(args, { callTool, checkCall, json }) {
    const steps = stepsOf(args);
    const results: StepResult[] = [];
    const failure = (at: number, thrown: unknown) => {
      const { code, problem, remedy, details } = toToolError(thrown);
      const earlier = results.length
        ? lines('', 'The steps before it ran:', ...numbered(results, EARLIER_STEPS_CHARS / results.length))
        : 'No step before it ran.';
      return new ToolError(
        code,
        `Step ${at + 1} of ${steps.length} (${clip(steps[at]?.tool ?? '', 40)}) failed: ${problem}`,
        lines(remedy, json ? '' : earlier),
        { ...details, step: at + 1, steps: results },
      );
    };
    const given = steps.map(({ tool, arguments: own }, at) => {
      try {
        if (tool === 'batch') throw invalidArgs('A batch cannot hold a batch', 'List its steps here.');
        return checkCall(tool, own).takesTab && args.tab_id !== undefined && !('tab_id' in own || 'tabId' in own)
          ? { ...own, tab_id: args.tab_id }
          : own;
      } catch (error) {
        throw failure(at, error);
      }
    });
    for (const [at, { tool }] of steps.entries()) {
      const { data, text } = await callTool(tool, given[at]).catch((error: unknown) =>
        Promise.reject(failure(at, error)),
      );
      results.push(json ? { tool, result: data } : { tool, text });
    }
    return { steps: results };
  },
  render: ({ steps }) => lines(...numbered(steps)),
});
