import { buildClean, writeVsix } from './package';
import { ensureBrowser } from './setup/browser';
import { runScript, runVitest } from './setup/processes';
import { runEditorTests } from './test-editor';

interface Step {
  needs?: string[];
  run(): Promise<unknown>;
}

const STEPS: Record<string, Step> = {
  setup: { run: ensureBrowser },
  build: { run: buildClean },
  lint: { run: () => runScript('lint') },
  format: { run: () => runScript('format:check') },
  types: { run: () => runScript('typecheck') },
  layers: { run: () => runScript('layers') },
  generated: { run: () => runScript('generate', '--check') },
  unit: { needs: ['build'], run: () => runVitest('--project', 'unit') },
  browser: { needs: ['setup', 'build'], run: () => runVitest('--project', 'browser') },
  package: { needs: ['build'], run: writeVsix },
  editor: { needs: ['build', 'package'], run: runEditorTests },
};

/** The named steps and those that they need, in running order; all of them when none is named. */
function select(names: string[]): [string, Step][] {
  const unknown = names.find((name) => !Object.hasOwn(STEPS, name));
  if (unknown) throw new Error(`There is no step "${unknown}". The steps are: ${Object.keys(STEPS).join(', ')}.`);
  const wanted = names.flatMap((name) => [name, ...(STEPS[name]?.needs ?? [])]);
  return Object.entries(STEPS).filter(([name]) => names.length === 0 || wanted.includes(name));
}

const secondsSince = (start: number) => `${((performance.now() - start) / 1000).toFixed(1)} s`;

export async function main(names: string[]): Promise<void> {
  process.env.WEB_DEBUG_BUILT = '1';
  const start = performance.now();
  for (const [name, step] of select(names)) {
    const stepStart = performance.now();
    await step.run().catch((error: Error) => {
      throw new Error(
        `${error.message}\n✗ ${name} failed after ${secondsSince(stepStart)}. Repeat it with: npm test -- ${name}`,
      );
    });
    console.log(`✓ ${name.padEnd(10)}${secondsSince(stepStart).padStart(8)}`);
  }
  console.log(`Passed in ${secondsSince(start)}.`);
}
