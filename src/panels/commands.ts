import type { ServerInfo } from '../protocol/server';
import type { Runtime } from '../runtime/runtime';
import type { PanelHost } from './host';
import type { SharedServices } from './services';

/** The commands that work alike in every host. */
export function sharedCommands({ tools, focus, picker }: SharedServices, host: PanelHost) {
  return {
    async takeScreenshot(tabId) {
      await tools.call('screenshot', { tab_id: focus.requireTab(tabId).id });
      host.showPanel('screenshots');
    },
    pickElement: (tabId) => picker.toggle(focus.requireTab(tabId), host),
    why: (tabId) => picker.toggle(focus.requireTab(tabId), host, 'why'),
    async whyPicked(tabId) {
      const tab = focus.requireTab(tabId);
      const selector = picker.pickedIn(tab);
      if (selector) await host.why(tab, { selector });
    },
  } satisfies PanelHost['commands'];
}

/** Attaches to a server, or to all of the workspace's. It throws if none could be attached. */
export async function attachServers(runtime: Runtime, server?: ServerInfo): Promise<void> {
  if (!server) runtime.outputs.resume();
  const servers = await runtime.servers.attach(server?.ports[0]);
  const problems = servers.filter(({ problem }) => problem).map(({ name, problem }) => `${name}: ${problem}`);
  if (problems.length && !servers.some(({ state }) => state === 'attached')) throw new Error(problems.join(' '));
}
