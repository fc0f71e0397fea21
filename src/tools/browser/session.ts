import * as z from 'zod';
import { invalidArgs } from '../../base/errors';
import { clip, lines, quote } from '../../base/text';
import { defineTool, type ToolContext } from '../definition';

const schema = z.object({
  action: z.enum(['open', 'close', 'list']).default('list'),
  name: z.string().trim().min(1).max(60).optional(),
  isolated: z.boolean().optional().describe('Own cookies and storage'),
});

async function change(
  { action, name, isolated }: z.output<typeof schema>,
  { services: { tabs }, caller }: ToolContext,
) {
  if (action === 'list') return {};
  const sessions = tabs.tabSets(caller);
  if (action === 'close') {
    const closing = name ?? sessions.at(-1)?.name ?? '';
    return { name: closing, closed: await tabs.closeTabSet(caller, closing) };
  }
  let number = 1;
  while (sessions.some((session) => session.name === `session-${number}`)) number++;
  const opening = name ?? `session-${number}`;
  return { name: opening, created: await tabs.openTabSet(caller, opening, isolated) };
}

export const session = defineTool({
  name: 'session',
  title: 'Manage Sessions',
  toolset: 'devtools',
  description: 'Open or switch to a named session with its own tabs, e.g. to be a second user. close closes its tabs.',
  schema,
  check({ action, isolated }) {
    if (isolated && action !== 'open') throw invalidArgs('isolated goes with action=open', 'Add the action.');
  },
  announce: ({ action, name }) =>
    action === 'list'
      ? 'Listing sessions'
      : `${action === 'open' ? 'Opening' : 'Closing'} session ${name ?? ''}`.trim(),
  async run(args, context) {
    const changed = await change(args, context);
    const sessions = context.services.tabs.tabSets(context.caller).map(({ name, isolated, pages }, index, all) => ({
      name,
      isolated,
      current: index === all.length - 1,
      tabs: pages.filter((page) => context.sites.mayRead(page.url)).map(({ id, url }) => ({ tab_id: id, url })),
    }));
    return { ...changed, sessions };
  },
  render: ({ name = '', closed, sessions }) =>
    lines(
      closed && `Closed session ${quote(name)}${closed.length ? ` and tab ${closed.join(', ')}` : ''}.`,
      ...sessions.map(({ name, isolated, current, tabs }) => {
        const notes = [current && 'current', isolated && 'isolated'].filter(Boolean).join(', ');
        const pages = tabs.map(({ tab_id, url }) => `tab ${tab_id} ${clip(url, 120)}`).join(', ');
        return `session ${quote(name)}${notes && ` (${notes})`}: ${pages || (current ? 'no tab until you navigate' : 'no tab')}`;
      }),
    ),
});
