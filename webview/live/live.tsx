import { effect } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import type { LiveState } from '../../src/protocol/live';
import { Button, Empty, Icon, IconButton, NoPage } from '../ui/controls';
import { act, browser, onEvent, report, request, saved } from '../ui/host';
import { pinned, tab, watchTab } from '../ui/tab-picker';
import { nameOf, t } from '../ui/text';
import { Dialogs } from './dialogs';
import { Picks } from './picks';
import { Screen } from './screen';
import { frame, reported, state, valuePicker } from './state';
import { Toolbar } from './toolbar';

/** The page to reopen after the window has been reloaded, which ends the browser. */
const lastUrl = saved<string | undefined>('lastUrl', undefined);

function showTab(tabId: number): void {
  pinned.value = undefined;
  act('showTab', { tabId });
}

function Banner(props: { icon: string; text: string; oneLine?: boolean; children?: ComponentChildren }) {
  const { icon, text, oneLine, children } = props;
  return (
    <div class="banner" role="status">
      <Icon name={icon} />
      <span class={oneLine ? 'banner-text one-line' : 'banner-text'} title={oneLine ? text : undefined}>
        {text}
      </span>
      {children}
    </div>
  );
}

/** It lies over the page, so that nothing moves under the pointer when an agent opens a tab. */
function Offer({ tabId }: { tabId: number }) {
  const { tabs, offered } = browser.value;
  const other = tabs.find(({ id, url }) => id === offered && id !== tabId && url !== 'about:blank');
  if (!other) return null;
  return (
    <Banner icon="window" oneLine text={t('Also open: {0}', other.title || nameOf(other.url))}>
      <Button label={t('Show')} onClick={() => showTab(other.id)} />
      <IconButton icon="close" label={t('Dismiss')} onClick={() => act('dismissOffer', {})} />
    </Banner>
  );
}

/** What holds until somebody undoes it. */
function Conditions({ tabId, takenOver, emulation }: LiveState) {
  const held = takenOver ? undefined : browser.value.tabs.find((other) => other.takenOver && other.id !== tabId);
  const handBack = (id: number) => () => act('takeOver', { tabId: id, on: false });
  return (
    <div class="live-bar">
      {takenOver && (
        <Banner icon="person" text={t('You have taken over. Agents can read this tab, but not act in it.')}>
          <Button primary label={t('Hand Back')} onClick={handBack(tabId)} />
        </Banner>
      )}
      {held && (
        <Banner icon="person" text={t('You have taken over tab {0}.', held.id)}>
          <Button label={t('Show')} onClick={() => showTab(held.id)} />
          <Button label={t('Hand Back')} onClick={handBack(held.id)} />
        </Banner>
      )}
      {emulation && (
        <Banner icon="device-mobile" oneLine text={t('Emulating {0}', emulation)}>
          <Button label={t('Reset')} onClick={() => act('emulate', { tabId, reset: true })} />
        </Banner>
      )}
    </div>
  );
}

function Page(live: LiveState) {
  const { tabId, picking, paused, crashed } = live;
  return (
    <>
      <Conditions {...live} />
      <div class="page-area">
        <Screen tabId={tabId} picking={picking !== undefined} />
        <div class="over-page">
          {picking === 'why' && <Banner icon="question" text={t('Click what looks wrong. Escape cancels.')} />}
          {picking === 'chat' && <Banner icon="inspect" text={t('Click an element. Escape cancels.')} />}
          {paused && (
            <Banner icon="debug-pause" text={t('The page is paused in the debugger.')}>
              <Button primary label={t('Resume Page')} onClick={() => act('command', { name: 'resumePage', tabId })} />
            </Banner>
          )}
          {crashed && (
            <Banner icon="error" text={t('The page has crashed.')}>
              <Button primary label={t('Reload')} onClick={() => act('go', { tabId, action: 'reload' })} />
            </Banner>
          )}
          <Dialogs {...live} />
          <Offer tabId={tabId} />
        </div>
      </div>
      <Picks {...live} />
    </>
  );
}

/** No tab is under control. It says why, and offers the way back. */
function NoTab() {
  const { state: connection, lost, uncontrolled = [] } = browser.value;
  const url = tab.value && tab.value.url !== 'about:blank' ? tab.value.url : lastUrl.value;
  if (uncontrolled.length)
    return (
      <Empty icon="browser" title={t('Which tab may Web Debug work in?')}>
        <div class="tab-choices">
          {uncontrolled.map(({ id, title }) => (
            <button key={id} type="button" class="link one-line" onClick={() => showTab(id)}>
              {title}
            </button>
          ))}
        </div>
      </Empty>
    );
  if (connection === 'starting' || !url)
    return <NoPage icon="eye" about={t('See and use the page here, even when the browser has no window.')} />;
  return (
    <Empty icon={lost ? 'debug-disconnect' : 'eye'} title={lost ? t('The browser is gone.') : t('No page is open.')}>
      {lost && <p>{lost}.</p>}
      <p class="one-line">{url}</p>
      <div class="buttons">
        <Button primary label={t('Reopen')} onClick={() => act('reopen', { url: lastUrl.value })} />
        <Button label={t('Open URL…')} onClick={() => act('command', { name: 'openUrl' })} />
      </div>
    </Empty>
  );
}

async function showFrames(): Promise<void> {
  for (;;) {
    frame.value = await request('frame', {});
    await new Promise(requestAnimationFrame);
  }
}

export function startLive() {
  onEvent('live', (next) => {
    reported.value = next;
    if (next.mayRemember) lastUrl.value = next.url;
  });
  // Only the log panels stay on a closed tab. A held one is followed anyway, and so are its popups once it is unpinned.
  effect(() => {
    if (tab.value?.closed || (tab.value?.takenOver && tab.value.id === browser.value.followed))
      pinned.value = undefined;
  });
  watchTab(() => (frame.value = valuePicker.value = undefined));
  // An address, an answer or a comment is typed for this tab too, so an agent must not bring up another meanwhile.
  addEventListener('input', () => {
    if (state.value) request('typing', { tabId: state.value.tabId }).catch(report);
  });
  showFrames().catch(report);
  return () => (
    <>
      <Toolbar />
      {state.value ? <Page key={state.value.tabId} {...state.value} /> : tab.value?.closed !== false && <NoTab />}
    </>
  );
}
