import * as z from 'zod';
import { lines } from '../../base/text';
import type { ServerInfo } from '../../protocol/server';
import { defineTool } from '../definition';
import { entryNumber, filterSchema, selection } from '../monitors/schemas';
import { abridged, unlisted } from '../schema';
import { listServerLog, renderServerEntry, renderServerLog, serverEntry } from './log';
import { renderWatch, watchFile } from './watch';

const ANNOUNCEMENTS = {
  list: "Listing the workspace's servers",
  attach: 'Attaching to the server',
  log: "Reading the server's log",
  watch: 'Watching a log file',
  detach: 'Detaching from the server',
};

const STATES = {
  attached: 'attached',
  detached: 'not attached',
  restarting: 'not running; it is attached again when it listens',
  watching: 'watching',
};

function serverLine({ name, kind, state, ports, pid, shared, problem }: ServerInfo): string {
  const otherPorts = kind === 'process' ? ports.slice(1) : ports;
  const details = [
    kind === 'process' ? pid && `pid ${pid}` : kind,
    otherPorts.length && `${kind === 'process' ? 'also ' : ''}on ${otherPorts.join(', ')}`,
  ].filter(Boolean);
  const note = shared
    ? "Its inspector was open already. Another debugger's breakpoints still work, but exceptions do not pause it."
    : problem;
  return `${name}${details.length ? ` (${details.join(', ')})` : ''}: ${STATES[state]}${note ? `. ${note}` : ''}`;
}

export const server = defineTool({
  name: 'server',
  title: 'Debug the Server',
  toolset: 'devtools',
  description:
    "The workspace's dev servers. attach joins running Node ones: actions then report their exceptions with locals, and debug works in their files. watch follows the log file at path. log is as page_log.",
  schema: z.object({
    action: z.enum(['list', 'attach', 'log', 'watch', 'detach']).default('list'),
    port: z.int().min(1).max(65535).optional(),
    path: z.string().optional(),
    filters: abridged(filterSchema.optional(), 'as page_log', 'console.contains'),
    id: entryNumber,
    since: selection.since,
    before: unlisted(selection.before),
    limit: unlisted(selection.limit),
  }),
  paged: true,
  announce: ({ action }) => ANNOUNCEMENTS[action],
  async run(args, context) {
    const { action, port, id } = args;
    const { servers, outputs } = context.services;
    if (action === 'attach') outputs.resume();
    await servers.sync();
    switch (action) {
      case 'list':
        return { action, servers: await servers.list(context.paths.roots) };
      case 'attach':
        return { action, servers: await servers.attach(port, context.paths.roots) };
      case 'watch':
        return { action, watching: await watchFile(args.path, context) };
      case 'detach':
        return { action, servers: await servers.detach({ port }) };
      case 'log':
        return id === undefined
          ? { action, log: listServerLog(args, context) }
          : { action, entry: serverEntry(id, context) };
    }
  },
  render({ action, servers = [], log, entry, watching }, { budget }) {
    if (watching) return renderWatch(watching);
    if (entry) return renderServerEntry(entry);
    if (log) return renderServerLog(log, budget);
    if (action === 'detach')
      return servers.length ? `Detached from ${servers.map(({ name }) => name).join(', ')}.` : 'Nothing was attached.';
    return lines(...servers.map(serverLine)) || 'No process of the workspace is listening, and no output is watched.';
  },
});
