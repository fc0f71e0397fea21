import * as z from 'zod';
import { ToolError, invalidArgs } from '../../base/errors';
import { parseLocation } from '../../devtools/debugger/breakpoints';
import { mainDocument } from '../../page/document';
import { locate } from '../../page/locate';
import { definePageTool } from '../../tools/definition';
import { calls, renderCalls } from '../../trace/calls';
import { recordedScripts } from '../../trace/reader';
import { renderValues, values } from '../../trace/values';
import { renderWhy, why } from '../../trace/why';

export const trace = definePageTool({
  name: 'trace',
  title: 'Trace a Value',
  toolset: 'devtools',
  description:
    'Finds the source line behind a silent bug. why: follows a wrong or missing value on the page back to its origin. calls: the functions that the last action ran, for "nothing happens". values: a line\'s values at each pass. start/stop: record.',
  schema: z.object({
    action: z.enum(['why', 'calls', 'values', 'start', 'stop']),
    selector: z.string().optional().describe('The element that looks wrong'),
    value: z.string().optional().describe('The text that is wrong, or missing'),
    location: z.string().optional().describe('src/cart.ts:42'),
  }),
  tab: ({ action }) => (action === 'start' ? 'navigate' : action === 'stop' ? 'immediate' : 'read'),
  announce: ({ action }) => `Tracing: ${action}`,
  check({ action, selector, value, location }) {
    if (action === 'why' && selector === undefined && !value)
      throw invalidArgs('why needs a selector or a value', 'Give the element that looks wrong.');
    if (action === 'values') parseLocation(location ?? '');
  },
  async run({ action, selector, value, location = '' }, { op, services, caller }) {
    if (action === 'start' || action === 'stop') {
      if (action === 'start') await op.tab.state.tracer.start(caller.id);
      else op.tab.state.tracer.dispose();
      return { action };
    }
    const element = selector === undefined ? undefined : await locate(op, { selector });
    const doc = element?.doc ?? mainDocument(op);
    if (!(await recordedScripts(op, doc)))
      throw new ToolError('E_NOT_FOUND', 'Nothing is recorded', 'Call trace with action=start, then navigate.');
    if (action === 'why') return { action, ...(await why(op, doc, { element, value }, services)) };
    if (action === 'calls') return { action, ...(await calls(op, doc, services)) };
    return { action, ...(await values(op, doc, parseLocation(location), services)) };
  },
  render(data) {
    if (data.action === 'why') return renderWhy(data);
    if (data.action === 'calls') return renderCalls(data);
    if (data.action === 'values') return renderValues(data);
    return data.action === 'start' ? 'Recording from the next load on.' : 'Stopped recording.';
  },
});
