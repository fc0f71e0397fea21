import { ToolError } from '../../base/errors';
import { clip, estimateTokens, lines, plural } from '../../base/text';
import { consoleFilter } from '../../monitors/filters';
import { serverLines, serverView, type ServerView } from '../../server/views';
import type { Budget, ToolContext } from '../definition';
import { HEADER_BUDGET, newest, type Selection } from '../monitors/listing';

export function serverEntry(id: number, { services }: ToolContext): ServerView {
  const record = services.servers.log.get(id);
  if (record) return serverView(record, 'stack');
  throw new ToolError('E_NOT_FOUND', `There is no server entry #${id}`, 'It may have been dropped. List them again.');
}

export function listServerLog(selection: Selection, { services, budget }: ToolContext) {
  const { filters = {}, since, before = Infinity, limit = Infinity } = selection;
  const { log } = services.servers;
  const test = consoleFilter(filters, (value) => services.secrets.mask(value));
  const matching = log.records(since).filter((record) => record.id < before && test(record));
  log.mark();
  const shown = newest(matching, limit, budget, ({ text }) => 5 + Math.min(text.length, 500));
  return {
    entries: shown.map((record) => serverView(record, 'code')),
    total: matching.length,
    recorded: log.size,
    dropped: log.dropped,
    connected: services.servers.current().length > 0,
  };
}

function entryLines(view: ServerView, namesServer: boolean, max?: number): string {
  const { id, level, type, server, request } = view;
  const context = [namesServer && server, request && clip(request, 80)].filter(Boolean).join(', ');
  const kind = type === 'exception' ? 'exception: ' : level === 'log' ? '' : `${level}: `;
  return lines(...serverLines(`#${id} ${context ? `[${context}] ` : ''}${kind}`, view, max));
}

export const renderServerEntry = (view: ServerView) => `${entryLines(view, true, Infinity)}\n  time: ${view.time}`;

/** The newest entries that fit, under a line that counts them and says how to get the rest. */
export function renderServerLog(listing: ReturnType<typeof listServerLog>, budget: Budget): string {
  const { entries, total, recorded, dropped, connected } = listing;
  const namesServer = new Set(entries.map(({ server }) => server)).size > 1;
  const shown: string[] = [];
  let [chars, tokens] = [budget.chars - HEADER_BUDGET.chars, budget.tokens - HEADER_BUDGET.tokens];
  for (const entry of entries.toReversed()) {
    const text = entryLines(entry, namesServer);
    chars -= text.length + 1;
    if (tokens < Infinity) tokens -= estimateTokens(text) + 1;
    if (shown.length && (chars < 0 || tokens < 0)) break;
    shown.push(text);
  }
  const heading = [
    total ? plural(total, 'server entry', 'server entries') : 'No server entries',
    recorded > total && (total ? ` of ${recorded}` : ` match, of ${recorded}`),
    '.',
    total > shown.length &&
      ` The newest ${shown.length} follow; before=${entries.at(-shown.length)?.id} gets earlier ones.`,
    dropped > 0 && ` ${dropped} older ones were dropped.`,
    !connected && ' No server is attached: call server attach.',
  ];
  return [heading.filter(Boolean).join(''), ...shown.reverse()].join('\n');
}
