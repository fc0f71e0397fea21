import { z } from 'zod';
import { ToolError } from '../../base/errors';
import { definePageTool } from '../definition';

export const navigate = definePageTool({
  name: 'navigate',
  title: 'Navigate',
  toolset: 'core',
  description: 'Open a URL. Starts the browser if needed.',
  schema: z.object({ url: z.string() }),
  tab: 'navigate',
  announce: ({ url }) => `Opening ${url}`,
  async run({ url }, { op, sites }) {
    const { frames } = op.tab;
    const { errorText, loaderId } = await op.send('Page.navigate', { url: sites.resolveUrl(url) });
    if (errorText) throw new ToolError('E_NAV_FAILED', `${url} did not load: ${errorText}`, 'Check the address.');
    const loaded = () =>
      !loaderId || (frames.main.document.loaderId === loaderId && frames.main.document.reached.has('load'));
    await op.until(loaded, [frames.changed]);
    return { url, current_url: op.tab.url, tab_id: op.tab.id };
  },
  render: ({ current_url }) => `Opened ${current_url}`,
});
