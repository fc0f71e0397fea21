import fs from 'node:fs';
import { useEngine } from '../support/engine';
import { hostCases } from '../support/network-panel';
import { usePanels } from '../support/ui';

const web = useEngine();
const open = usePanels(web);
let view;

const show = async (kind) => (view = await open(kind)).frame;

hostCases({
  get site() {
    return web.site;
  },
  async open(html) {
    await web.text('tabs', { action: 'close_mine' });
    await web.open(html);
    return show('network');
  },
  showConsole: () => show('console'),
  tool: (name, args) => web.text(name, args),
  run: (code) => web.text('execute_js', { code }),
  clipboard: () => view.clipboard(),
  notice: (text) => view.page.locator('.toast', { hasText: text }).waitFor(),
  openedText: () => view.page.locator('.plain-text').textContent(),
  closeText() {},
  async saved(_name, click) {
    const [download] = await Promise.all([view.page.waitForEvent('download'), click()]);
    return fs.readFileSync(await download.path(), 'utf8');
  },
});
