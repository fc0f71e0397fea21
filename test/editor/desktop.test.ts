import { expect, onTestFinished, test } from 'vitest';
import { editorKind } from '../../scripts/setup/machine';
import { startDemo } from '../fixtures/demo/server.mjs';
import { runExtensionTest } from './harness/run-tests';

// Without a desktop, `npm run test:copilot` runs the same suite in code-server.
test.runIf(editorKind() === 'desktop')("the extension passes its suite in desktop VS Code's test mode", async () => {
  const demo = await startDemo();
  onTestFinished(() => demo.close());
  expect(await runExtensionTest(demo.url)).toBe(0);
});
