import path from 'node:path';
import * as z from 'zod';
import { act } from '../../actions/act';
import type { Effects } from '../../actions/effects';
import { effectLines } from '../../actions/report';
import { ToolError, invalidArgs } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import { lines } from '../../base/text';
import { emulationOf } from '../../devtools/emulation';
import { Coverage, type FileCoverage } from '../../devtools/profile/coverage';
import { heapRanking, readHeap } from '../../devtools/profile/heap';
import { MAX_MEASUREMENT_MINUTES, type Measurements } from '../../devtools/profile/measurements';
import { Recording, isTracePath, type ProfileReport } from '../../devtools/profile/recording';
import { originOf } from '../../monitors/views';
import { PageLoad } from '../../page/navigation';
import { definePageTool, type PageContext } from '../definition';
import { coverageText, heapText, reportText, type HeapReport } from './profile-text';

const schema = z.object({
  action: z.enum(['start', 'stop', 'load', 'heap', 'coverage']),
  path: z.string().min(1).optional().describe('File to save to'),
});
type Args = z.output<typeof schema>;

interface Outcome {
  message?: string;
  report?: ProfileReport;
  heap?: HeapReport;
  coverage?: FileCoverage[];
  effects?: Effects;
}
type Action = (measuring: Measurements, file: string | undefined, context: PageContext) => Promise<Outcome>;

const OWN_JSON = /"traceEvents"|^\W*version\W+1\W+files"/;
const RECORDINGS = ['.cpuprofile', '.json'];
const EXTENSIONS = {
  start: RECORDINGS,
  stop: RECORDINGS,
  load: RECORDINGS,
  heap: ['.heapsnapshot'],
  coverage: ['.json'],
};
// Late content is what shifts a page, so a load is watched for a little longer than it takes.
const AFTER_LOAD_MS = 500;

const sourcesOf = ({ op }: PageContext) => op.tab.state.sources;
const KEPT_FILES = 4;
const written = new Map<string, number>();

/** File names rotate, so that a before and an after are both kept, and forgotten snapshots never fill the disk. */
function defaultFile({ paths, op }: PageContext, extension: string): string {
  const count = written.get(extension) ?? 0;
  written.set(extension, count + 1);
  return path.join(paths.outputFolder, `tab-${op.tab.id}-${(count % KEPT_FILES) + 1}${extension}`);
}

function reload(context: PageContext): Promise<Effects> {
  const { op } = context;
  if (op.tab.url === 'about:blank')
    throw new ToolError('E_NO_TAB', 'There is no page to reload', 'Call navigate first.');
  return act(context, { kind: 'navigation' }, async () => {
    await new PageLoad(op, 'networkidle').step('reload');
    await op.sleep(AFTER_LOAD_MS);
  }).then(({ navigation: _navigation, console: _console, requests: _requests, ...effects }) => {
    if (effects.pause ?? effects.dialog)
      throw new ToolError(
        effects.pause ? 'E_PAUSED' : 'E_DIALOG_OPEN',
        'The load was interrupted',
        lines(...effectLines(effects)),
      );
    return effects;
  });
}

function checkNotRecording({ recording }: Measurements): void {
  if (recording)
    throw new ToolError('E_TAB_BUSY', 'A profile is being recorded', 'Call profile with action=stop first.');
}

const start: Action = async (measuring, file, { op }) => {
  checkNotRecording(measuring);
  // Coverage would slow the code being profiled.
  measuring.end();
  const recording = (measuring.recording = new Recording(op.tab, file));
  await recording.start(op).catch((error: unknown) => {
    measuring.end();
    throw error;
  });
  return {
    message: 'Recording. Act on the page, then call profile with action=stop.',
  };
};

const stop: Action = async (measuring, given, context) => {
  const { recording, coverage } = measuring;
  if (coverage) {
    const files = await coverage.read(context.op, sourcesOf(context)).finally(() => measuring.end());
    return { coverage: files, message: 'Coverage has stopped.' };
  }
  if (!recording) {
    const remedy = `Call profile with action=start first. A recording lasts up to ${MAX_MEASUREMENT_MINUTES} minutes.`;
    throw new ToolError('E_NOT_FOUND', 'Nothing is being recorded', remedy);
  }
  const file = given ?? recording.path ?? defaultFile(context, '.cpuprofile');
  if (isTracePath(file) && !recording.isTrace)
    throw invalidArgs(
      'A .json trace must be asked for at the start',
      'Give a .cpuprofile path, or none. It is still recording.',
    );
  const { workspace } = context.services.monitors.sources;
  return {
    report: await recording.finish(context.op, sourcesOf(context), workspace, file).finally(() => measuring.end()),
  };
};

const load: Action = async (measuring, file, context) => {
  await start(measuring, file, context);
  try {
    const effects = await reload(context);
    return { ...(await stop(measuring, file, context)), effects };
  } finally {
    measuring.end();
  }
};

const heap: Action = async (measuring, given, context) => {
  const { op } = context;
  const { document } = op.tab.frames.main;
  const file = given ?? defaultFile(context, '.heapsnapshot');
  const earlier = measuring.heap?.document === document ? measuring.heap.summary : undefined;
  const message = measuring.heap && !earlier ? 'The page has loaded anew, so this is a first reading.' : undefined;
  const summary = await readHeap(op, file, earlier);
  measuring.heap = { summary, document };
  const constructors = await heapRanking(op, sourcesOf(context), summary, earlier);
  return {
    message,
    heap: { bytes: summary.bytes, growth: earlier && summary.bytes - earlier.bytes, constructors, path: file },
  };
};

const coverage: Action = async (measuring, file, context) => {
  checkNotRecording(measuring);
  const isNew = !measuring.coverage;
  const counting = (measuring.coverage ??= new Coverage(context.op.tab));
  try {
    const effects = isNew ? await counting.start(context.op).then(() => reload(context)) : undefined;
    const files = await counting.read(context.op, sourcesOf(context));
    if (file)
      await writeFileAtomic(
        file,
        JSON.stringify({ version: 1, files: context.services.secrets.mask(files) }, undefined, 2),
      );
    const message = `${isNew ? 'Reloaded, and still' : 'Still'} counting: act on the page and call again, or stop.${file ? ` Saved ${file}` : ''}`;
    return { coverage: files, effects, message };
  } catch (error) {
    measuring.end();
    throw error;
  }
};

export const profile = definePageTool({
  name: 'profile',
  title: 'Profile',
  toolset: 'devtools',
  description:
    'Find what is slow, at source lines. start, act, stop: slow interactions, hot functions, why components rendered. load: reloads for LCP and CLS. heap, act, heap: leaks. coverage: unused code.',
  schema,
  tab: 'act',
  check: ({ action, path: file }: Args, { paths }) => void (file && paths.writable(file, EXTENSIONS[action])),
  announce: ({ action }) => `Profiling: ${action}`,
  defaultTimeout: ({ action }) => (action === 'heap' ? 120_000 : 60_000),
  needs: ({ path: file }) => ({ writes: file ? [file] : [] }),
  async run(args, context) {
    const { op, caller, paths, sites } = context;
    sites.checkAct(op.tab.frames.main.siteUrl);
    const file =
      args.path && paths.writable(args.path, EXTENSIONS[args.action], isTracePath(args.path) ? OWN_JSON : undefined);
    const { measurements } = op.tab.state;
    measurements.touch(caller.id);
    const outcome = await { start, stop, load, heap, coverage }[args.action](measurements, file, context);
    return { url: op.tab.url, action: args.action, emulation: emulationOf(op.tab), ...outcome };
  },
  render: ({ url, emulation, message, report, heap, coverage, effects = {} }) =>
    lines(
      report && reportText(report, originOf(url)),
      report && emulation && `Emulating ${emulation}.`,
      coverage && coverageText(coverage, originOf(url)),
      message,
      heap && heapText(heap),
      ...effectLines(effects),
    ),
});
