import * as z from 'zod';
import { plural } from '../../base/text';
import type { MonitorName } from '../../monitors/settings';
import { defineTool } from '../definition';
import { abridged, unlisted } from '../schema';
import { control, renderStatus, sideEffectsOf, statusOf } from './control';
import { entryDetail, renderDetail } from './detail';
import { historyFor, list, renderListing } from './listing';
import { entryNumber, filterSchema, selection } from './schemas';
import { originOf } from '../../monitors/views';

interface ListTool {
  name: string;
  title: string;
  monitor: MonitorName;
  /** For the chat: `Reading the console`. */
  subject: string;
  description: string;
  /** The description of `filters`, and its member that is listed. */
  filters: [string, string];
}

// Accepted as in page_monitor, but not worth their tokens in every listing.
const CONTROLS = ['start', 'stop', 'pause', 'resume', 'status'] as const;

function listTool({ name, title, monitor, subject, description, filters }: ListTool) {
  return defineTool({
    name,
    title,
    toolset: 'core',
    description,
    schema: z.object({
      command: z
        .union([z.enum(['get', 'clear']), z.enum(CONTROLS)], `expected get, clear, ${CONTROLS.join(', ')}`)
        .default('get'),
      filters: abridged(filterSchema.optional(), ...filters),
      id: entryNumber,
      ...selection,
      before: unlisted(selection.before),
    }),
    describesTab: name === 'page_errors',
    readOnly: ({ command }) => command === 'get' || command === 'status',
    needs: ({ command }) => ({ sideEffects: sideEffectsOf({ command }) }),
    paged: true,
    announce: ({ command, id }) =>
      command === 'get'
        ? `Reading ${id ? `entry #${id}` : subject}`
        : command === 'clear'
          ? `Clearing ${subject}`
          : `Monitors: ${command}`,
    async run(args, context) {
      const { command, id, tab_id } = args;
      // Reading a list does not make the user's tab the caller's, or its next navigation would replace the user's page.
      const usersTab = command === 'get' ? context.services.tabs.joinableTab(context.caller) : undefined;
      const history = historyFor(context, tab_id ?? usersTab?.id);
      const result = { success: true, command, tab_id: history?.tabId, url: history?.url };
      if (command === 'clear') {
        return { ...result, data: { cleared: history?.clear(monitor, context.caller) ?? 0 } };
      }
      if (command !== 'get') {
        const status =
          command === 'status'
            ? statusOf(context, tab_id)
            : await control({ command, monitors: [monitor], tab_id }, context);
        return { ...result, data: status };
      }
      if (id !== undefined) return { ...result, data: await entryDetail(id, history, context) };
      const { entries, ...counts } = await list(monitor, history, args, context);
      return { ...result, data: entries, ...counts };
    },
    render(result, { budget }) {
      if ('total' in result) {
        if (result.url === undefined) return 'Nothing is recorded yet: no page is open. Call navigate first.';
        return renderListing(monitor, { ...result, entries: result.data }, originOf(result.url), budget);
      }
      const { data } = result;
      if ('monitors' in data) return renderStatus(data);
      return 'cleared' in data ? `Cleared ${plural(data.cleared ?? 0, 'entry', 'entries')}.` : renderDetail(data);
    },
  });
}

export const pageLog = listTool({
  name: 'page_log',
  title: 'Read the Console',
  monitor: 'console',
  subject: 'the console',
  description: 'Console of the page, its frames and workers, kept across navigations. id gives one entry in full.',
  filters: ['{console:{levels:[error|warn|info|log|debug],pattern},time_range:{last:"5m"}}', 'console.contains'],
});

export const pageNetwork = listTool({
  name: 'page_network',
  title: 'Read Network Requests',
  monitor: 'network',
  subject: 'the network log',
  description: 'List requests. id gives headers, bodies, timing, calling line and WebSocket or SSE messages.',
  filters: [
    '{network:{methods:[],status_codes:{min,max},resource_types:[fetch|xhr|…],request_types:[failed],response_time:{min}},time_range}',
    'network.url_pattern',
  ],
});

export const pageErrors = listTool({
  name: 'page_errors',
  title: 'Read Page Errors',
  monitor: 'errors',
  subject: "the page's errors",
  description:
    'Exceptions, failed requests, CORS, CSP and build errors, at their source lines. id gives the full stack.',
  filters: ['{errors:{types:[javascript|console|network|resource|csp|build]},time_range}', 'errors.message_pattern'],
});
