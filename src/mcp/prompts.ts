import { ProtocolError, ProtocolErrorCode, type Server } from '@modelcontextprotocol/server';
import { ignore } from '../base/errors';

interface Prompt {
  name: string;
  title: string;
  description: string;
  /** Arguments besides `url`, which all of them take. */
  required?: Record<string, string>;
  /** It is offered only while this tool is on. */
  needs: string;
  /** `has` says whether another tool is on. */
  steps(args: Record<string, string>, has: (tool: string) => boolean): string[];
}

const TRACE_STEP =
  'For wrong, stale or missing content, use action=why with its selector or text. If an action does nothing, use action=calls.';

const PROMPTS: Prompt[] = [
  {
    name: 'fix_errors',
    title: 'Fix the errors in a page',
    description: 'Find the errors and failed requests of a page, fix them in the source, and check again.',
    needs: 'page_errors',
    steps: () => [
      'Call page_errors, and read the source at each position that it names.',
      'For a failed request, read its body with page_network and its id.',
      'Fix the cause of each error, not the place where it surfaced.',
      'Reload with navigate, and confirm from its result that the errors are gone.',
    ],
  },
  {
    name: 'reproduce_bug',
    title: 'Reproduce and fix a bug',
    description: 'Act out a bug report in the browser, find its cause, and prove the fix.',
    required: { steps: 'What to do, and what goes wrong' },
    needs: 'click',
    steps: ({ steps }, has) => [
      `Reproduce this with read_page, click and fill: ${steps}`,
      'Each action reports the errors and requests that it caused. Follow them to the source.',
      ...(has('trace') ? [`If there is no error, call trace before you read any source. ${TRACE_STEP}`] : []),
      'Fix the cause, reload, and repeat the same actions to prove it.',
    ],
  },
  {
    name: 'find_cause',
    title: 'Find why the page shows this',
    description: 'Trace a wrong value, a missing item or a dead button to the line that causes it, and fix that.',
    required: { symptom: 'What the page shows, and what it should' },
    needs: 'trace',
    steps: ({ symptom }) => [
      `Bring this about, unless the page shows it already: ${symptom}`,
      `Call trace. ${TRACE_STEP}`,
      'Read the source at the lines that it names, first those marked with !. To follow one further, call trace with action=why and its location.',
      'Fix the cause, reload, repeat the same actions, and check what the page shows.',
    ],
  },
  {
    name: 'check_layout',
    title: 'Check a page at several sizes',
    description: 'Look at a page on a phone, a tablet and a desktop, and fix what breaks.',
    needs: 'inspect',
    steps: () => [
      'Take screenshots at widths of 375, 768 and 1280.',
      'For anything cut off, overlapping or hidden, call inspect to find the CSS rule and its source.',
      'Fix it, reload, and take the same screenshots again.',
    ],
  },
  {
    name: 'speed_up',
    title: 'Find why a page is slow',
    description: 'Profile the loading of a page, and fix its largest cost.',
    needs: 'profile',
    steps: () => [
      'Call profile with action=load.',
      'Read the source of the hottest functions, and look up the slowest requests with page_network.',
      'Fix the largest cost, profile again, and report both figures.',
    ],
  },
  {
    name: 'check_accessibility',
    title: 'Check accessibility',
    description: 'Audit a page with axe-core, and fix the violations in the source.',
    needs: 'audit',
    steps: () => [
      'Call audit, and fix the most serious violations first.',
      'Press Tab through the page with keyboard_action, to check the order of focus.',
      'Reload and audit again.',
    ],
  },
];

function listing({ name, title, description, required = {} }: Prompt) {
  const own = Object.entries(required).map(([argument, about]) => ({
    name: argument,
    description: about,
    required: true,
  }));
  return {
    name,
    title,
    description,
    arguments: [...own, { name: 'url', description: 'The page. By default, the open one' }],
  };
}

/** Tells a client to list the tools again, and the prompts, which depend on them. */
export function announceToolsChanged(server: Server): void {
  Promise.all([server.sendToolListChanged(), server.sendPromptListChanged()]).catch(ignore);
}

/** Serves prompts for common jobs. `enabled` names the tools that are on, by whichever channel. */
export function servePrompts(server: Server, enabled: () => string[]): void {
  const offered = () => PROMPTS.filter(({ needs }) => enabled().includes(needs));
  server.registerCapabilities({ prompts: { listChanged: true } });
  server.setRequestHandler('prompts/list', () => ({ prompts: offered().map(listing) }));
  server.setRequestHandler('prompts/get', ({ params: { name, arguments: args = {} } }) => {
    const prompt = offered().find((candidate) => candidate.name === name);
    const names = offered().map((candidate) => candidate.name);
    if (!prompt)
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `There is no prompt "${name}". Prompts: ${names.join(', ')}.`,
      );
    const missing = Object.keys(prompt.required ?? {}).find((argument) => !args[argument]);
    if (missing) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${name} needs the argument "${missing}".`);
    const open = args.url
      ? `Open ${args.url} with navigate.`
      : "Use the open page. If there is none, open this project's dev server with navigate.";
    const steps = [open, ...prompt.steps(args, (tool) => enabled().includes(tool))].map(
      (step, index) => `${index + 1}. ${step}`,
    );
    const text = [`${prompt.description} Use the Web Debug tools.`, ...steps].join('\n');
    return { messages: [{ role: 'user', content: { type: 'text', text } }] };
  });
}
