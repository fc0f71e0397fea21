import { readFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { ToolError, ignore, invalidArgs, toToolError } from '../base/errors';
import { isInside, writeFileAtomic } from '../base/files';
import { clip, lines, plural, withoutBom } from '../base/text';
import { FLOW_VERSION, readFlow, stepText, type Flow, type Step } from './format';
import { toPlaywright } from './playwright';
import type { FlowRecorder } from './recorder';
import { withSecrets } from './secrets';
import { defineTool, type Needs, type Services, type ToolContext } from '../tools/definition';
import { PathGuard } from '../tools/paths';
import { tabId, unlisted } from '../tools/schema';
import { inTab, tabOrNew } from '../tools/devtools/operation';
import { Replay, checkSteps, verdictLines } from './replay';

// Declared here because `tools`, a lower layer, cannot import the recorder.
declare module '../tools/definition' {
  interface Services {
    flows: FlowRecorder;
  }
}

const FOLDER = '.web-debug/flows';
const REPLAY_TIMEOUT_MS = 300_000;
const MAX_LISTED = 30;
const TEST_EXTENSIONS = ['.ts', '.js', '.mjs', '.mts'];

const schema = z.object({
  action: z.enum(['list', 'save', 'replay', 'export']),
  name: z.string().min(1).max(80).optional(),
  from: z.int().min(1).optional().describe('Action number from list'),
  path: z.string().min(1).optional(),
  tab_id: unlisted(tabId),
});
type Args = z.output<typeof schema>;

interface Outcome {
  /** What was done, in a sentence or a few lines. */
  summary: string;
  path?: string;
  [detail: string]: unknown;
}

/** For `export`, `path` is the test to write, so there a flow is known by its name alone. */
const flowFile = ({ action, name, path: given }: Args) => (action !== 'export' && given) || `${FOLDER}/${name}.json`;
const testFile = ({ name, path: given }: Args) => given ?? `tests/${name}.spec.ts`;
const shown = (file: string, { roots: [root] }: PathGuard) =>
  root && isInside(root, file) ? path.relative(root, file).replaceAll(path.sep, '/') : file;

async function savedNames(paths: PathGuard): Promise<string[]> {
  const files = (await fs.readdir(paths.readable(FOLDER)).catch(ignore)) ?? [];
  return files.flatMap((file) => /^([^.].*)\.json$/.exec(file)?.[1] ?? []).sort();
}

async function open(args: Args, paths: PathGuard): Promise<{ file: string; flow: Flow }> {
  const names = await savedNames(paths);
  if (flowFile(args) !== args.path && !names.includes(args.name ?? '')) {
    const remedy = names.length ? `Saved flows: ${clip(names.join(', '), 500)}.` : 'Save one first.';
    throw new ToolError('E_NOT_FOUND', `There is no flow "${args.name}"`, remedy);
  }
  const file = paths.existingFile(flowFile(args));
  return { file, flow: await readFlow(file) };
}

/** Gives the steps that open a page another address. */
function withUrls(steps: Step[], change: (url: string) => string): Step[] {
  return steps.map((step) =>
    step.tool === 'navigate' && typeof step.arguments?.url === 'string'
      ? { ...step, arguments: { ...step.arguments, url: change(step.arguments.url) } }
      : step,
  );
}

async function list(args: Args, { services, caller, paths }: ToolContext): Promise<Outcome> {
  const describe = async (name: string) => {
    try {
      const { steps } = await readFlow(paths.existingFile(`${FOLDER}/${name}.json`));
      return {
        name,
        about: `${plural(steps.length, 'step')}, ${plural(steps.flatMap((step) => step.problems ?? []).length, 'problem')} recorded`,
      };
    } catch (error) {
      return { name, about: toToolError(error).problem };
    }
  };
  const flows = await Promise.all((await savedNames(paths)).map(describe));
  const tab = args.tab_id === undefined ? services.tabs.current(caller) : services.tabs.resolve(caller, args.tab_id);
  const recent = (tab ? services.flows.recent(tab) : [])
    .slice(-MAX_LISTED)
    .map(({ number, step }) => ({ number, action: step ? clip(stepText(step), 160) : '(cannot be repeated)' }));
  const summary = lines(
    flows.length ? 'Saved flows:' : 'No saved flows.',
    ...flows.map(({ name, about }) => `  ${name}: ${about}`),
    recent.length > 0 && 'Recent actions:',
    ...recent.map(({ number, action }) => `  ${number} ${action}`),
  );
  return { summary, flows, recent };
}

async function save(args: Args, { services, caller, paths, sites }: ToolContext): Promise<Outcome> {
  const file = paths.writable(flowFile(args), ['.json'], args.path ? /"version"[^]*"steps"\s*:/ : undefined);
  const recorder = services.flows;
  const tab = services.tabs.resolve(caller, args.tab_id);
  sites.checkRead(tab.frames.main.siteUrl);
  const { steps, secrets, skipped } = await recorder.take(tab, args.from);
  // A workspace file has another address on each machine.
  const portable = (url: string) =>
    url.startsWith('file:') ? shown(fileURLToPath(url), paths) + (/[?#].*/s.exec(url)?.[0] ?? '') : url;
  const flow: Flow = {
    version: FLOW_VERSION,
    name: args.name ?? path.basename(file, '.json'),
    steps: withUrls(steps, portable),
  };
  await writeFileAtomic(file, `${JSON.stringify(flow, undefined, 2)}\n`);
  recorder.remembered.set(file, secrets);
  const problems = steps.flatMap((step) => step.problems ?? []);
  const summary = lines(
    `Saved ${plural(steps.length, 'step')} to ${shown(file, paths)}, with ${plural(problems.length, 'problem')}${problems.length ? ':' : '.'}`,
    ...problems.map(({ message, at }) => `  ${message}${at ? ` at ${at}` : ''}`),
    ...skipped.map((reason) => `Left out: ${reason}.`),
    secrets.size > 0 && `After a restart, a replay needs these in the environment: ${[...secrets.keys()].join(', ')}`,
  );
  return { summary, path: file, steps: steps.length, problems, variables: [...secrets.keys()] };
}

async function replay(args: Args, context: ToolContext): Promise<Outcome> {
  const { file, flow: written } = await open(args, context.paths);
  const remembered = context.services.flows.remembered.get(file);
  const flow = withSecrets(written, (name) => {
    const value = process.env[name] ?? remembered?.get(name);
    if (value) context.noteSecret(value);
    return value;
  });
  await checkSteps(flow, context.checkCall);
  const tab = await tabOrNew(context, args.tab_id);
  const run = new Replay(flow, inTab(context, tab, args, REPLAY_TIMEOUT_MS));
  const problems = await run.run();
  const clean = !run.unanswered.size && problems.every(({ state }) => state === 'gone');
  const summary = lines(
    `Replayed all ${plural(flow.steps.length, 'step')} of ${flow.name}${clean ? ', with no error or failed request' : ''}.`,
    ...verdictLines(problems),
    run.unanswered.size > 0 && `Still waiting for ${clip([...run.unanswered].join(', '), 300)}`,
    run.mocked.size > 0 &&
      `Mocks answered ${clip([...run.mocked].join(', '), 300)}, which proves nothing about the server.`,
  );
  return { summary, path: file, url: tab.url, tab_id: tab.id, clean, problems };
}

async function exportTest(args: Args, { paths, sites }: ToolContext): Promise<Outcome> {
  const file = paths.writable(testFile(args), TEST_EXTENSIONS, /Exported by Web Debug/);
  const { flow } = await open(args, paths);
  const { code, skipped } = toPlaywright({
    ...flow,
    steps: withUrls(flow.steps, (url) => (url.includes('://') ? url : sites.resolveUrl(url))),
  });
  await writeFileAtomic(file, code);
  const summary = lines(
    `Wrote ${shown(file, paths)}. It fails on any error or failed request. Run it with npx playwright test.`,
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
    return { actsIn: urls, actsInTab: steps[0]?.tool !== 'navigate' };
  } catch {
    return {};
  }
}

export const flow = defineTool({
  name: 'flow',
  title: 'Save or Replay Flow',
  toolset: 'devtools',
  description:
    'Prove a fix: save the actions since the last navigate, edit the code, then replay to see which errors are gone, remain or are new. export writes a Playwright test.',
  schema,
  check({ action, name, path: given }) {
    if (action !== 'list' && name === undefined && (action === 'export' || given === undefined))
      throw invalidArgs(`${action} needs name`, 'Give one such as checkout.');
    if (name !== undefined && !/^[\p{L}\p{N}][\p{L}\p{N}_. -]*$/u.test(name))
      throw invalidArgs(`"${name}" cannot name a file`, 'Use letters, digits, spaces, - and _.');
  },
  announce: ({ action, name, path: given }) =>
    action === 'list'
      ? 'Listing flows'
      : `${{ save: 'Saving', replay: 'Replaying', export: 'Exporting' }[action]} the flow ${name ?? given}`,
  defaultTimeout: ({ action }) => (action === 'replay' ? REPLAY_TIMEOUT_MS : 30_000),
  needs(args, services) {
    if (args.action === 'replay') return replayNeeds(args, services);
    return { writes: { list: [], save: [flowFile(args)], export: [testFile(args)] }[args.action] };
  },
  run: (args, context) => ({ list, save, replay, export: exportTest })[args.action](args, context),
  render: ({ summary }) => summary,
});
