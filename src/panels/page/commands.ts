import type { EngineMessage } from '../../protocol/ui';
import { attachServers, sharedCommands } from '../commands';
import { devServers } from '../dev-server';
import type { PanelHost } from '../host';
import type { SharedServices } from '../services';

export function pageCommands(
  services: SharedServices,
  host: PanelHost,
  send: (message: EngineMessage) => void,
): PanelHost['commands'] {
  const { runtime, tools, focus } = services;
  return {
    ...sharedCommands(services, host),
    async openUrl() {
      const servers = (await Promise.all(runtime.roots().map(devServers))).flat();
      send({ type: 'askUrl', suggestions: [...new Set(servers.map(({ url }) => url))] });
    },
    attachServer: () => attachServers(runtime),
    async resumePage(tabId) {
      await tools.call('debug', { action: 'resume', tab_id: focus.requireTab(tabId).id });
    },
  };
}
