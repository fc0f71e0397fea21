import { z } from 'zod';
import { ToolError } from '../../base/errors';
import { definePageTool } from '../definition';

export const executeJs = definePageTool({
  name: 'execute_js',
  title: 'Run JavaScript',
  toolset: 'core',
  description: 'Run a JavaScript expression in the page.',
  schema: z.object({ code: z.string() }),
  tab: 'act',
  unmasked: ['result'],
  announce: () => 'Running JavaScript',
  async run({ code }, { op, sites }) {
    sites.checkAct(op.tab.url);
    const reply = await op.send('Runtime.evaluate', { expression: code, awaitPromise: true, returnByValue: true });
    const thrown = reply.exceptionDetails;
    if (thrown) throw new ToolError('E_JS_ERROR', thrown.exception?.description ?? thrown.text, 'Correct the code.');
    return { url: op.tab.url, result: reply.result.value as unknown };
  },
  render: ({ result }) => JSON.stringify(result) ?? 'undefined',
});
