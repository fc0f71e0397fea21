import { render, type ComponentType } from 'preact';
import type { PanelKind } from '../src/protocol/panels';
import { startActivity } from './activity/activity';
import { startConsole } from './console/console';
import { startLive } from './live/live';
import { startNetwork } from './network/network';
import { startScreenshots } from './screenshots/screenshots';
import './styles/index.css';
import { Icon, IconButton } from './ui/controls';
import { abilities, browser, failure, onEvent, request } from './ui/host';
import { Menu } from './ui/menu';
import { setTranslations, t } from './ui/text';

/** Each starts requesting its data from the host, and returns its component. */
const PANELS: Record<PanelKind, () => ComponentType> = {
  console: startConsole,
  network: startNetwork,
  live: startLive,
  screenshots: startScreenshots,
  activity: startActivity,
};

function Failure() {
  if (!failure.value) return null;
  return (
    <div class="banner failure" role="alert">
      <Icon name="error" />
      <span class="banner-text">{failure.value}</span>
      <IconButton icon="close" label={t('Dismiss')} onClick={() => (failure.value = undefined)} />
    </div>
  );
}

async function main(): Promise<void> {
  onEvent('browser', (state) => (browser.value = state));
  const greeting = await request('hello', {});
  setTranslations(greeting.strings);
  browser.value = greeting.browser;
  abilities.value = greeting.abilities;
  const Panel = PANELS[document.body.dataset.panel as PanelKind]();
  render(
    <main>
      <h1 class="unseen">{document.title}</h1>
      <Panel />
      <Failure />
      <Menu />
    </main>,
    document.body.appendChild(document.createElement('div')),
  );
}

addEventListener('keydown', (event) => {
  if (event.key === 'f' && (event.ctrlKey || event.metaKey))
    document.querySelector<HTMLElement>('.filter input')?.focus();
});
void main();
