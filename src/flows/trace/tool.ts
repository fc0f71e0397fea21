import * as z from 'zod';
import { invalidArgs } from '../../base/errors';
import { plural } from '../../base/text';
import { crashError, type Tab } from '../../browser/tab';
import { checkNotHeld, isHeldFrom } from '../../browser/takeover';
import { parseLocation } from '../../devtools/debugger/breakpoints';
import { dialogError, pausedError } from '../../page/operation';
import { defineTool, type PageContext, type ToolContext } from '../../tools/definition';
import { inTab } from '../../tools/devtools/operation';
import { index, selector } from '../../tools/page/arguments';
import { tabId, timeout, unlisted } from '../../tools/schema';
import { calls, renderCalls } from '../../trace/calls';
import { renderValues, values } from '../../trace/values';
import { renderWhy } from '../../trace/why';
import { renderWhyLine, whyLine } from '../../trace/why-line';
import type { Background } from './background';
import { ask, askWhy, withRepetition } from './questions';
import type { RecordingCallers } from './scopes';
import { renderStarted, startIn } from './start';

// Declared here because `tools`, a lower layer, cannot import these.
declare module '../../tools/definition' {
  interface Services {
    background: Background;
    recordingCallers: RecordingCallers;
  }
}

/** A large app loads for many seconds, and its steps are repeated after that. */
const TIMEOUT_MS = 180_000;
const MAX_VALUE_LENGTH = 1000;

const schema = z.object({
  action: z.enum(['why', 'calls', 'values', 'start', 'stop']),
  selector: selector.optional().describe('The element that is wrong'),
  index: unlisted(index),
  value: z
    .preprocess((given) => (typeof given === 'number' ? String(given) : given), z.string().min(1).max(MAX_VALUE_LENGTH))
    .optional()
    .describe('Wrong or missing text'),
  location: z.string().optional().describe('src/cart.ts:42, for values or why'),
  timeout: unlisted(timeout),
  tab_id: unlisted(tabId),
});
type Args = z.output<typeof schema>;

async function inPage(context: ToolContext, tab: Tab, args: Args): Promise<PageContext> {
  const page = inTab(context, tab, args, TIMEOUT_MS);
  if (tab.crashed) throw crashError(tab);
  if (tab.dialog) throw dialogError(tab.dialog);
  if (tab.pause) throw pausedError();
  await page.op.wait(tab.ready);
  context.sites.checkRead(tab.frames.main.siteUrl);
  return page;
}

async function start(args: Args, context: ToolContext) {
  const { services, caller } = context;
  const tab = args.tab_id === undefined ? services.tabs.current(caller) : services.tabs.resolve(caller, args.tab_id);
  checkNotHeld(tab, caller, 'why, calls and values still work.');
  services.recordingCallers.add(caller);
  await Promise.all(
    services.tabs
      .openedBy(caller)
      .map(
        async (page) => page.tab !== tab && !isHeldFrom(page.tab, caller) && page.tab?.state.tracer.start(caller.id),
      ),
  );
  return tab ? startIn(inTab(context, tab, args, TIMEOUT_MS)) : { page: 'none' as const };
}

/** An agent stops its own recordings and that of the tab it is in. The user stops them all. */
async function stop(args: Args, { services, caller }: ToolContext) {
  const named = args.tab_id === undefined ? services.tabs.current(caller) : services.tabs.resolve(caller, args.tab_id);
  const tabs = (services.browsers.browser?.tabs() ?? []).filter(
    (tab) =>
      tab.state.tracer.isOn &&
      !isHeldFrom(tab, caller) &&
      (caller.person || tab === named || tab.state.tracer.callerId === caller.id),
  );
  const wasArmed = services.recordingCallers.delete(caller.person ? undefined : caller);
  for (const tab of tabs) tab.state.tracer.dispose();
  await services.background.release();
  return { stopped: wasArmed || tabs.length > 0, tabs: tabs.map(({ id }) => id) };
}

export const trace = defineTool({
  name: 'trace',
  title: 'Trace a Value',
  toolset: 'devtools',
  description:
    'Use first for a bug that throws no error; needs no setup. why: follows wrong, stale or missing content back to the source lines that made it. calls: the functions the last action ran and the guard that ended them, for "nothing happens". values: a line\'s past values. start/stop: record, for faster answers.',
  schema,
  announce: ({ action, selector: element, value, location }) =>
    ({
      why: `Tracing ${element ?? location ?? JSON.stringify(value)} to its source`,
      calls: 'Tracing the last action',
      values: `Reading the values at ${location}`,
      start: 'Starting to record',
      stop: 'Stopping the recording',
    })[action],
  defaultTimeout: () => TIMEOUT_MS,
  check({ action, selector: element, value, location }) {
    if (action === 'why' && (element ?? value ?? location) === undefined)
      throw invalidArgs(
        'why needs a selector, a value or a location',
        'Give the element that is wrong, or the text that is missing.',
      );
    if (action === 'values' && location === undefined)
      throw invalidArgs('values needs a location', 'Give one such as src/cart.ts:42.');
    if (action === 'why' && element !== undefined && location !== undefined)
      throw invalidArgs('selector and location are alternatives', 'Give one of them.');
    if (location !== undefined) parseLocation(location);
  },
  // Repeating steps acts in the site, and reads its storage.
  needs: ({ action }) => ({ actsInTab: action !== 'stop' }),
  async run(args, context) {
    const { action } = args;
    if (action === 'start') return { action, ...(await start(args, context)) };
    if (action === 'stop') return { action, ...(await stop(args, context)) };
    const page = await inPage(context, context.services.tabs.resolve(context.caller, args.tab_id), args);
    if (action === 'why' && args.location === undefined) return { action, ...(await askWhy(page, args)) };
    if (action === 'calls') return { action, ...(await ask(page, {}, calls)) };
    const location = parseLocation(args.location ?? '');
    const { value } = args;
    if (action === 'why')
      return {
        action,
        ...(await ask(page, {}, (op, doc, services) => whyLine(op, doc, { location, value }, services))),
      };
    return { action, ...(await ask(page, {}, (op, doc, services) => values(op, doc, location, services))) };
  },
  render(data) {
    switch (data.action) {
      case 'why':
        return withRepetition('ran' in data ? renderWhyLine(data) : renderWhy(data), data.repeated);
      case 'calls':
        return withRepetition(renderCalls(data), data.repeated);
      case 'values':
        return withRepetition(renderValues(data), data.repeated);
      case 'start':
        return renderStarted(data);
      case 'stop':
        if (!data.stopped) return 'Nothing was being recorded.';
        return data.tabs.length
          ? `Stopped recording in ${plural(data.tabs.length, 'tab')}, and freed what was recorded. The page keeps its state.`
          : 'Stopped. No page had been recorded yet.';
    }
  },
});
