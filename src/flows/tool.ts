import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { invalidArgs } from '../base/errors';
import { writeFileAtomic } from '../base/files';
import { clip, lines, withoutBom } from '../base/text';
import { defineTool, type Needs, type Services, type ToolContext } from '../tools/definition';
import { inTab } from '../tools/devtools/operation';
import { PathGuard } from '../tools/paths';
import { abridged, tabId, unlisted } from '../tools/schema';
import { VIDEO_EXTENSIONS } from '../tools/devtools/record';
import { REPORT_MARK, writeBugReport } from './bug-report';
import { replayRecorded } from './recorded-replay';
import { MAX_EXPECTATIONS, checkExpectations, expectation } from './expectations';
import { isSetup, readFlow, stepText, type Flow, type Step } from './format';
import { toPlaywright } from './playwright/test-file';
import type { FlowRecorder } from './recorder';
import { MAX_TIMES, replayFlow, replayTimeout } from './runs';
import { saveFlow } from './save';
import { SecretVariables, withoutSecrets } from './secrets';
import { FLOW_FOLDER, findFlow, listFlows, shownPath } from './store';

// Declared here because `tools`, a lower layer, cannot import the recorder.
declare module '../tools/definition' {
  interface Services {
    flows: FlowRecorder;
  }
}

const MAX_LISTED = 30;
const EXPORT_EXTENSIONS = ['.ts', '.js', '.mjs', '.mts', '.html'];

const schema = z.object({
  action: z.enum(['list', 'save', 'replay', 'export']),
  name: z.string().min(1).max(80).optional(),
  expect: z
    .array(
      abridged(
        expectation,
        '{selector, text|value|visible|count}, {url} or {request, status}; not: true negates',
        'selector',
        'text',
      ),
    )
    .max(MAX_EXPECTATIONS)
    .optional(),
  times: z.int().min(1).max(MAX_TIMES).optional().describe('replay: runs, for a flaky bug'),
  record: z
    .union([z.boolean(), z.string().min(1)])
    .optional()
    .describe('replay: also make a video'),
  from: z.int().min(1).optional().describe('Action number from list'),
  path: z.string().min(1).optional().describe('File to export to'),
  tab_id: unlisted(tabId),
});
type Args = z.output<typeof schema>;

interface Outcome {
  /** What was done, in a sentence or a few lines. */
  summary: string;
}

/** For `export`, `path` is the test to write, so there a flow is known by its name alone. */
const flowFile = ({ action, name, path: given }: Args) =>
  (action !== 'export' && given) || `${FLOW_FOLDER}/${name}.json`;
const testFile = ({ name, path: given }: Args) => given ?? `tests/${name}.spec.ts`;

const videoFile = ({ record }: Args) => (typeof record === 'string' ? record : undefined);
const isReport = ({ action, path: given = '' }: Args) => action === 'export' && /\.html$/i.test(given);

async function list(args: Args, { services, caller, paths }: ToolContext) {
  const flows = (await listFlows(paths)).map(({ name, about }) => ({ name, about }));
  const tab = args.tab_id === undefined ? services.tabs.current(caller) : services.tabs.resolve(caller, args.tab_id);
  const actions = tab ? services.flows.recordingOf(tab, caller).actions : [];
  const variables = SecretVariables.for(
    actions.map(({ raw }) => raw),
    services.secrets,
  );
  const recent = actions.slice(-MAX_LISTED).map(({ number, raw, tabId: id }) => {
    const text = 'step' in raw ? stepText(withoutSecrets(raw, variables)) : `(${raw.unrepeatable})`;
    return { number, action: `${clip(text, 160)}${id === tab?.id ? '' : ` (tab ${id})`}` };
  });
  const summary = lines(
    flows.length ? 'Saved flows:' : 'No saved flows.',
    ...flows.map(({ name, about }) => `  ${name}: ${about}`),
    recent.length > 0 && 'Recent actions:',
    ...recent.map(({ number, action }) => `  ${number} ${action}`),
  );
  return { summary, flows, recent };
}

function save(args: Args, context: ToolContext) {
  const { services, caller, paths, sites } = context;
  const file = paths.writable(
    flowFile(args),
    ['.json'],
    args.path ? /"version"[^]*"(steps|expect|left_out)"\s*:/ : undefined,
  );
  const tab = services.tabs.resolve(caller, args.tab_id);
  sites.checkRead(tab.frames.main.siteUrl);
  return saveFlow({ ...args, file, name: args.name ?? path.basename(file, '.json') }, inTab(context, tab, args));
}

async function replay(args: Args, context: ToolContext) {
  const file = await findFlow(args, context.paths);
  return args.record ? replayRecorded(file, args, videoFile(args), context) : replayFlow(file, args, context);
}

async function exportReport(args: Args, context: ToolContext) {
  const file = context.paths.writable(testFile(args), ['.html'], new RegExp(REPORT_MARK));
  return writeBugReport(await findFlow({ name: args.name }, context.paths), file, args, context);
}

async function exportTest(args: Args, { paths, sites }: ToolContext) {
  const file = paths.writable(testFile(args), EXPORT_EXTENSIONS, /Exported by Web Debug/);
  const flow = await readFlow(await findFlow({ name: args.name }, paths));
  const withFullUrl = (step: Step): Step =>
    step.tool === 'navigate' && step.arguments?.url && !step.arguments.url.includes('://')
      ? { ...step, arguments: { ...step.arguments, url: sites.resolveUrl(step.arguments.url) } }
      : step;
  const { code, skipped } = toPlaywright({ ...flow, steps: flow.steps.map(withFullUrl) });
  await writeFileAtomic(file, code);
  const summary = lines(
    `Wrote ${shownPath(file, paths)}. It fails on any error, failed request or unmet expectation. Run it with npx playwright test.`,
    ...skipped.map((step) => `Left out, since Playwright cannot do it: ${step}`),
  );
  return { summary, path: file };
}

/** The sites that a replay will open, so that the user is asked once. Each step is still checked as it runs. */
function replayNeeds(args: Args, services: Services): Needs {
  try {
    const file = new PathGuard(services.roots(), services.outputFolder).existingFile(flowFile(args));
    const { steps } = JSON.parse(withoutBom(readFileSync(file, 'utf8'))) as Flow;
    const urls = steps.flatMap(({ tool, arguments: own }) =>
      tool === 'navigate' && typeof own?.url === 'string' ? own.url : [],
    );
    return {
      actsIn: urls,
      actsInTab: steps.find((step) => !isSetup(step))?.tool !== 'navigate' || steps.some(isSetup),
    };
  } catch {
    return {};
  }
}

export const flow = defineTool({
  name: 'flow',
  title: 'Save or Replay Flow',
  toolset: 'devtools',
  description:
    'Prove a fix: save the actions since the last navigate, with expect for a wrong value; edit; replay says Passed, Failed or Not checked. export writes a Playwright test, or to .html a bug report.',
  schema,
  check({ action, name, path: given, expect, times, record }, { paths }) {
    if (record && action !== 'replay') throw invalidArgs(`${action} takes no record`, 'Give it to replay.');
    if (typeof record === 'string') paths.writable(record, VIDEO_EXTENSIONS);
    if (expect && action !== 'save' && action !== 'replay')
      throw invalidArgs(`${action} takes no expect`, 'Give it to save.');
    if (times && action !== 'replay') throw invalidArgs(`${action} takes no times`, 'Give it to replay.');
    checkExpectations(expect ?? []);
    if (action !== 'list' && name === undefined && (action === 'export' || given === undefined))
      throw invalidArgs(`${action} needs name`, 'Give one such as checkout.');
    if (name !== undefined && !/^[\p{L}\p{N}][\p{L}\p{N}_. -]*$/u.test(name))
      throw invalidArgs(`"${name}" cannot name a file`, 'Use letters, digits, spaces, - and _.');
  },
  announce: ({ action, name, path: given }) =>
    action === 'list'
      ? 'Listing flows'
      : `${{ save: 'Saving', replay: 'Replaying', export: 'Exporting' }[action]} the flow ${name ?? given}`,
  defaultTimeout: (args) => (args.action === 'replay' || isReport(args) ? replayTimeout(args) : 30_000),
  needs(args, services) {
    if (args.action === 'replay' || isReport(args))
      return {
        ...replayNeeds(args, services),
        writes: [isReport(args) ? testFile(args) : (videoFile(args) ?? [])].flat(),
      };
    return { writes: { list: [], save: [flowFile(args)], export: [testFile(args)] }[args.action] };
  },
  run: (args, context): Promise<Outcome> =>
    ({ list, save, replay, export: isReport(args) ? exportReport : exportTest })[args.action](args, context),
  render: ({ summary }) => summary,
});
