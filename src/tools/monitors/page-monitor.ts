import { lines, plural } from '../../base/text';
import { DEFAULT_MONITORS, MONITORS, isObserved, type MonitorName } from '../../monitors/settings';
import { defineTool, type Budget, type ToolContext } from '../definition';
import { control, renderStatus, sideEffectsOf, statusOf } from './control';
import { entryDetail, renderDetail } from './detail';
import { sizeText } from '../../monitors/lines';
import { historyFor, list, renderListing, type Listing } from './listing';
import { changeRules, renderRuleChange } from './rules';
import { renderSaved, save } from './saving';
import { monitorSchema, type MonitorArguments } from './schemas';
import { originOf } from '../../monitors/views';

const share = ({ chars, tokens }: Budget, parts: number): Budget => ({ chars: chars / parts, tokens: tokens / parts });

async function get(args: MonitorArguments, context: ToolContext) {
  const { monitors } = context.services;
  const history = historyFor(context, args.tab_id);
  const { states } = history?.settings ?? monitors.settingsOf(context.caller);
  const names = [
    ...new Set(args.monitors ?? MONITORS.filter((name) => !isObserved(name) || states[name] !== 'stopped')),
  ];
  const observers = history?.closed ? undefined : monitors.monitor(history?.tabId)?.observers;
  if (observers && names.some(isObserved)) {
    // The page buffers its performance entries, so a monitor that starts only now still gets them.
    const idle = names.filter(
      (name) => isObserved(name) && states[name] === 'stopped' && !history?.settings.wasStopped.has(name),
    );
    if (idle.length) await control({ command: 'start', monitors: idle, tab_id: args.tab_id }, context);
    await observers.flush();
  }
  const filled = names.filter((name) => history?.size(name, context.caller)).length;
  const budget = share(context.budget, filled || 1);
  const listings = await Promise.all(names.map((name) => list(name, history, args, { ...context, budget })));
  const each = <T>(read: (listing: Listing) => T) =>
    Object.fromEntries(listings.map((listing, index) => [names[index], read(listing)])) as Record<string, T>;
  return {
    url: history?.url,
    data: each(({ entries }) => entries),
    counts: each(({ entries: _entries, ...counts }) => counts),
    metrics: names.includes('performance') ? await observers?.metrics() : undefined,
  };
}

function renderGot({ url, data, counts, metrics }: Awaited<ReturnType<typeof get>>, budget: Budget): string {
  if (url === undefined) return 'Nothing is recorded yet: no page is open. Call navigate first.';
  const each = share(budget, Object.values(counts).filter(({ total }) => total).length || 1);
  return lines(
    ...Object.entries(counts).map(([name, count]) =>
      renderListing(name as MonitorName, { ...count, entries: data[name] ?? [] }, originOf(url), each),
    ),
    metrics &&
      `Now: ${sizeText(metrics.js_heap_bytes ?? 0)} JavaScript heap, ${metrics.dom_nodes} DOM nodes, ${metrics.event_listeners} listeners.`,
  );
}

async function clear({ monitors: names = [...MONITORS], tab_id }: MonitorArguments, context: ToolContext) {
  const { monitors } = context.services;
  const history = historyFor(context, tab_id);
  if (names.some(isObserved)) await monitors.monitor(history?.tabId)?.observers.flush();
  return { cleared: names.reduce((sum, name) => sum + (history?.clear(name, context.caller) ?? 0), 0) };
}

async function run(args: MonitorArguments, context: ToolContext) {
  const { command, id, tab_id } = args;
  switch (command) {
    case 'get':
      if (id === undefined) return { command, ...(await get(args, context)) };
      return { command, data: await entryDetail(id, historyFor(context, tab_id), context), id };
    case 'clear':
      return { command, data: await clear(args, context) };
    case 'status':
      return { command, data: statusOf(context, tab_id) };
    case 'export':
    case 'snapshot':
      return { command, ...(await save(args, context)) };
    case 'mock':
    case 'block':
    case 'delay':
    case 'unmock':
      return { command, data: await changeRules(args, context) };
    default:
      return { command, data: await control(args, context) };
  }
}

export const pageMonitor = defineTool({
  name: 'page_monitor',
  title: 'Mock, Export and Monitor',
  toolset: 'devtools',
  description: `Mock, block or delay requests, export logs, and control monitors. ${DEFAULT_MONITORS.join(', ')} are always on unless stopped. Works before navigate.`,
  schema: monitorSchema,
  paged: true,
  // The export masks its own content.
  unmasked: ['content'],
  announce({ command, url, har }) {
    const special = {
      get: 'Reading the monitors',
      mock: `Mocking ${url ?? `from ${har}`}`,
      block: `Blocking ${url}`,
      delay: `Delaying ${url}`,
      unmock: 'Removing mocks',
      export: 'Exporting the logs',
    };
    return special[command as keyof typeof special] ?? `Monitors: ${command}`;
  },
  needs: ({ command, path, ...args }) => ({
    sideEffects: sideEffectsOf({ command, ...args }),
    actsInTab: command === 'mock' || command === 'block' || command === 'delay',
    writes: path !== undefined && (command === 'export' || command === 'snapshot') ? [path] : [],
  }),
  run: async (args, context) => ({ success: true, ...(await run(args, context)) }),
  render(result, { budget }) {
    switch (result.command) {
      case 'get':
        return result.id === undefined ? renderGot(result, budget) : renderDetail(result.data);
      case 'clear':
        return `Cleared ${plural(result.data.cleared, 'entry', 'entries')}.`;
      case 'export':
      case 'snapshot':
        return renderSaved(result.data);
      case 'mock':
      case 'block':
      case 'delay':
      case 'unmock':
        return renderRuleChange(result.data);
      default:
        return renderStatus(result.data);
    }
  },
});
