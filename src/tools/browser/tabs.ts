import * as z from 'zod';
import { invalidArgs } from '../../base/errors';
import { clip, lines, quote } from '../../base/text';
import { checkNotHeld } from '../../browser/takeover';
import { picksText } from '../../page/live/pick';
import { defineTool, type ToolContext } from '../definition';
import { tabId } from '../schema';
import { remoteOrigin } from '../sites';

const schema = z.object({
  action: z.enum(['list', 'open', 'select', 'close', 'close_mine']).default('list'),
  url: z.string().optional(),
  tab_id: tabId,
});

async function listTabs({ services, caller, sites }: ToolContext) {
  const pages = (await services.browsers.browser?.refresh()) ?? [];
  const current = services.tabs.currentId(caller);
  const mine = services.tabs.openedBy(caller);
  return pages
    .filter((page) => page.id === current || sites.mayRead(page.url))
    .map((page) => ({
      tab_id: page.id,
      ...(sites.mayRead(page.url)
        ? { url: page.url, title: page.title }
        : { url: remoteOrigin(page.url) ?? '', title: '' }),
      not_allowed: !sites.mayRead(page.url) || undefined,
      current: page.id === current,
      mine: mine.includes(page),
      in_use: services.tabs.isUsedByAnother(caller, page.id) || undefined,
      controlled: page.tab !== undefined,
      taken_over: page.tab?.takenOver || undefined,
    }));
}

function listPicks({ services, sites }: ToolContext) {
  const picked = (services.browsers.browser?.tabs() ?? []).flatMap(({ id, url, state }) => {
    const elements = state.picks.filter((pick) => sites.mayRead(pick.url)).map(({ id: _id, ...pick }) => pick);
    return elements.length && sites.mayRead(url) ? [{ tab_id: id, url, elements }] : [];
  });
  return picked.length ? picked : undefined;
}

async function change({ action, url, tab_id }: z.output<typeof schema>, context: ToolContext) {
  const { services, caller, sites } = context;
  const { tabs } = services;
  switch (action) {
    case 'list':
      // The user's own tabs can be listed before any navigation, but listing never starts a browser.
      if (services.browsers.attaches) await tabs.reconnect(caller);
      return {};
    case 'open': {
      if (url !== undefined) sites.resolveUrl(url);
      const { id } = await tabs.open(caller);
      if (url === undefined) return { tab_id: id };
      const { data, text } = await context.callTool('navigate', { url, tab_id: id });
      return { tab_id: id, navigation: data, report: text || undefined };
    }
    case 'select': {
      if (tab_id === undefined) throw invalidArgs('select needs a tab_id', 'Call tabs to list them.');
      await services.browsers.browser?.attachmentOf(tab_id);
      const page = tabs.page(tab_id);
      if (!page.tab) sites.checkAct(page.url);
      await tabs.select(caller, tab_id);
      return { tab_id };
    }
    case 'close': {
      // An agent that tidies up before it starts must not close the user's page.
      const tab = tabs.resolve(caller, tab_id, { mayJoinUser: false });
      checkNotHeld(tab, caller);
      await tabs.close(tab.id);
      return { closed: [tab.id] };
    }
    case 'close_mine': {
      if (services.browsers.attaches) await tabs.reconnect(caller);
      const closed = tabs
        .openedBy(caller)
        .filter((page) => !page.tab?.takenOver)
        .map((page) => page.id);
      await Promise.all(closed.map((id) => tabs.close(id)));
      return { closed };
    }
  }
}

export const tabs = defineTool({
  name: 'tabs',
  title: 'Manage Tabs',
  toolset: 'core',
  description:
    'List (with elements the user picked), open, select or close tabs. Other tools use your current tab unless given tab_id.',
  schema,
  announce: ({ action, url, tab_id }) =>
    ({
      list: 'Listing tabs',
      open: `Opening ${url ?? 'a new tab'}`,
      select: `Switching to tab ${tab_id}`,
      close: tab_id === undefined ? 'Closing the tab' : `Closing tab ${tab_id}`,
      close_mine: 'Closing its tabs',
    })[action],
  needs: ({ action, tab_id }, services) => ({
    actsInTab: action === 'select' && tab_id !== undefined && !services.tabs.page(tab_id).tab,
  }),
  run: async (args, context) => ({
    ...(await change(args, context)),
    tabs: await listTabs(context),
    picked: args.action === 'list' ? listPicks(context) : undefined,
  }),
  render: ({ closed, report, tabs, picked = [] }) =>
    lines(
      closed && (closed.length ? `Closed tab ${closed.join(', ')}.` : 'You have no tabs to close.'),
      report,
      tabs.length === 0 && 'No tabs are open.',
      ...tabs.map((tab) => {
        const note = tab.current
          ? ' (current)'
          : tab.in_use
            ? " (another caller's)"
            : tab.controlled
              ? ''
              : " (the user's)";
        return `tab ${tab.tab_id}${note}${tab.taken_over ? ' (taken over by the user)' : ''} ${tab.not_allowed ? 'is not at an allowed site' : quote(tab.title, 80)} ${clip(tab.url, 200)}`;
      }),
      ...picked.map(({ tab_id, url, elements }) => `The user picked in tab ${tab_id}:\n${picksText(elements, url)}`),
    ),
});
