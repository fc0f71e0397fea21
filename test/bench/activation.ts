// What the installed extension costs before it is used, and on its first use. Medians over several window loads.
// Run `npm run package`, then `npx tsx test/bench/activation.ts [LOADS]`.
import { statSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root, vsixFile } from '../../scripts/setup/machine';
import { startEditor } from '../editor/harness';

const LOADS = Number(process.argv[2] ?? 5);

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]);
const kilobytes = (file) => Math.round(statSync(path.resolve(root, file)).size / 1000);

/** VS Code's own figure, which covers loading the code and calling `activate`. */
async function activationMs(editor) {
  await editor.command('workbench.action.showRuntimeExtensions');
  const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Web Debug' });
  const text = await row.locator('.activation-time', { hasText: /\d+ms/ }).innerText();
  await editor.command('workbench.action.closeActiveEditor');
  return Number(/(\d+)ms/.exec(text)[1]);
}

/** Listing tabs starts no browser, so the first call differs from the second by loading the engine. */
const callMs = (editor) =>
  editor.evaluate(async (vscode) => {
    const started = performance.now();
    await vscode.lm.invokeTool('webdebug_tabs', { input: {} });
    return performance.now() - started;
  });

async function main() {
  const editor = await startEditor();
  const [activation, first, second] = [[], [], []];
  try {
    for (let load = 0; load < LOADS; load++) {
      if (load > 0) await editor.reloadWindow();
      activation.push(await activationMs(editor));
      first.push(await callMs(editor));
      second.push(await callMs(editor));
    }
  } finally {
    await editor.close();
  }
  console.log(`${LOADS} window loads, ${os.availableParallelism()} cores, load ${os.loadavg()[0].toFixed(1)}`);
  console.table({
    'activation, ms': median(activation),
    'first tool call, with loading the engine, ms': median(first),
    'second tool call, ms': median(second),
    'code loaded at activation, kB': kilobytes('dist/extension.js'),
    'engine, kB': kilobytes('dist/engine.js'),
    '.vsix, kB': kilobytes(vsixFile),
  });
}

void main();
