import { buildClean, writeVsix } from './package';
import { ensureBrowser } from './setup/browser';
import { ensureEditor } from './setup/editor';
import { runScriptQuietly, runVitest } from './setup/processes';
import { runEditorTests } from './test-editor';

interface Step {
  needs?: string[];
  run(): Promise<unknown>;
}

/**
 * The steps of a stage run side by side, each as soon as what it needs is done. So the other checks fill the time that
 * downloads and the linter take. The browser and editor tests each keep two cores busy, so they take turns.
 */
const STAGES: Record<string, Step>[] = [
  {
    setup: { run: ensureBrowser },
    'setup-editor': { run: ensureEditor },
    build: { run: buildClean },
    lint: { run: () => runScriptQuietly('lint') },
    format: { run: () => runScriptQuietly('format:check') },
    types: { run: () => runScriptQuietly('typecheck') },
    layers: { run: () => runScriptQuietly('layers') },
    unused: { run: () => runScriptQuietly('unused') },
    generated: { run: () => runScriptQuietly('generate', '--check') },
    unit: { needs: ['build'], run: () => runVitest('--project', 'unit') },
    package: { needs: ['build'], run: writeVsix },
  },
  {
    browser: { needs: ['setup', 'build'], run: () => runVitest('--project', 'browser') },
  },
  {
    editor: { needs: ['setup', 'setup-editor', 'build', 'package'], run: () => runEditorTests([]) },
  },
];
const STEPS = Object.fromEntries(STAGES.flatMap((stage) => Object.entries(stage)));

/** The named steps and those that they need, by stage; all of them when none is named. */
function select(names: string[]): [string, Step][][] {
  const unknown = names.find((name) => !Object.hasOwn(STEPS, name));
  if (unknown) throw new Error(`There is no step "${unknown}". The steps are: ${Object.keys(STEPS).join(', ')}.`);
  const wanted = names.flatMap((name) => [name, ...(STEPS[name]?.needs ?? [])]);
  return STAGES.map((stage) => Object.entries(stage).filter(([name]) => names.length === 0 || wanted.includes(name)));
}

const secondsSince = (start: number) => `${((performance.now() - start) / 1000).toFixed(1)} s`;

async function runStep([name, step]: [string, Step]): Promise<void> {
  const start = performance.now();
  await step.run().catch((error: Error) => {
    throw new Error(
      `${error.message}\n✗ ${name} failed after ${secondsSince(start)}. Repeat it with: npm test -- ${name}`,
    );
  });
  console.log(`✓ ${name.padEnd(13)}${secondsSince(start).padStart(8)}`);
}

/** No step is cut short by another's failure, since it may be installing something. */
async function runStage(stage: [string, Step][]): Promise<void> {
  const running = new Map<string, Promise<void>>();
  for (const [name, step] of stage) {
    const needed = Promise.all((step.needs ?? []).map((need) => running.get(need)));
    running.set(
      name,
      needed.then(() => runStep([name, step])),
    );
  }
  const results = await Promise.allSettled(running.values());
  // A step that never started fails with the error of the one it needed.
  const failures = new Set(
    results.flatMap((result) => (result.status === 'rejected' ? (result.reason as Error).message : [])),
  );
  if (failures.size) throw new Error([...failures].join('\n\n'));
}

export async function main(names: string[]): Promise<void> {
  process.env.WEB_DEBUG_BUILT = '1';
  const start = performance.now();
  for (const stage of select(names)) await runStage(stage);
  console.log(`Passed in ${secondsSince(start)}.`);
}
