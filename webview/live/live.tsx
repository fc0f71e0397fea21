import { computed, signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import type { LiveState } from '../../src/protocol/live';
import { Button, Icon, IconButton, NoPage, Toggle } from '../ui/controls';
import { act, onEvent, report, request } from '../ui/host';
import { TabPicker, tab, tabId, watchTab } from '../ui/tab-picker';
import { t } from '../ui/text';
import { Screen, fitsPanel, frame } from './screen';

const reported = signal<LiveState | undefined>(undefined);
const state = computed(() => (tab.value?.closed === false ? reported.value : undefined));
/** What the user is typing, which the page's own navigation must not overwrite. */
const draft = signal<string | undefined>(undefined);

/** The picked element whose banner the user has closed. */
const dismissed = signal<string | undefined>(undefined);

function Address() {
  const url = state.value?.url ?? '';
  const onKeyDown = (event: KeyboardEvent) => {
    const address = (event.currentTarget as HTMLInputElement).value.trim();
    if (event.key === 'Enter' && address && !event.isComposing) act('go', { url: address });
    else if (event.key !== 'Escape') return;
    draft.value = undefined;
  };
  return (
    <input
      class="address"
      type="text"
      value={draft.value ?? (url === 'about:blank' ? '' : url)}
      aria-label={t('Address')}
      placeholder={t('An address such as localhost:3000')}
      spellcheck={false}
      onFocus={(event) => event.currentTarget.select()}
      onInput={(event) => (draft.value = event.currentTarget.value)}
      onBlur={() => (draft.value = undefined)}
      onKeyDown={onKeyDown}
    />
  );
}

function Toolbar() {
  const { canGoBack, canGoForward, loading, picking, takenOver = false } = state.value ?? {};
  const disabled = !state.value;
  const command = (name: 'pickElement' | 'why' | 'takeScreenshot') => () =>
    act('command', { name, tabId: tabId.value });
  return (
    <div class="toolbar">
      <IconButton
        icon="arrow-left"
        label={t('Back')}
        disabled={!canGoBack}
        onClick={() => act('go', { action: 'back' })}
      />
      <IconButton
        icon="arrow-right"
        label={t('Forward')}
        disabled={!canGoForward}
        onClick={() => act('go', { action: 'forward' })}
      />
      <IconButton
        icon={loading ? 'loading codicon-modifier-spin' : 'refresh'}
        label={t('Reload')}
        disabled={disabled}
        onClick={() => act('go', { action: 'reload' })}
      />
      <Address />
      <TabPicker openOnly />
      <div class="chips">
        <IconButton
          icon="inspect"
          label={t('Pick Element')}
          pressed={picking === 'chat'}
          disabled={disabled}
          onClick={command('pickElement')}
        />
        <IconButton
          icon="question"
          label={t('Why? Pick an Element')}
          pressed={picking === 'why'}
          disabled={disabled}
          onClick={command('why')}
        />
        <IconButton
          icon="device-camera"
          label={t('Take Screenshot')}
          disabled={disabled}
          onClick={command('takeScreenshot')}
        />
        <Toggle state={fitsPanel} icon="screen-full" label={t('Give the page the size of this panel')} />
        <IconButton
          icon="person"
          label={t('Take Over')}
          pressed={takenOver}
          disabled={disabled}
          onClick={() => act('takeOver', { on: !takenOver })}
        />
      </div>
    </div>
  );
}

function Banner({ icon, text, children }: { icon: string; text: string; children?: ComponentChildren }) {
  return (
    <div class="banner" role="status">
      <Icon name={icon} />
      <span class="banner-text">{text}</span>
      {children}
    </div>
  );
}

/** The browser draws its dialogs outside the page, so the stream never has them. */
function Dialog({ type, message, default_text }: NonNullable<LiveState['dialog']>) {
  const input = useRef<HTMLInputElement>(null);
  const answer = (accept: boolean) => act('answerDialog', { accept, text: input.current?.value });
  return (
    <div class="dialog" role="alertdialog" aria-label={t('The page says')}>
      <strong>{t('The page says')}</strong>
      <p>{type === 'beforeunload' ? t('Leave this page? Changes may not be saved.') : message}</p>
      {type === 'prompt' && (
        <input
          ref={input}
          type="text"
          aria-label={t('Answer')}
          defaultValue={default_text}
          onKeyDown={({ key }) => key === 'Enter' && answer(true)}
        />
      )}
      <div class="buttons">
        <Button primary label={t('OK')} onClick={() => answer(true)} />
        {type !== 'alert' && <Button label={t('Cancel')} onClick={() => answer(false)} />}
      </div>
    </div>
  );
}

function Page({ takenOver, picking, picked, paused, crashed, dialog }: LiveState) {
  return (
    <>
      {takenOver && (
        <Banner icon="person" text={t('You have taken over. Agents can read this tab, but not act in it.')}>
          <Button primary label={t('Hand Back')} onClick={() => act('takeOver', { on: false })} />
        </Banner>
      )}
      <div class="page-area">
        <Screen picking={picking !== undefined} />
        <div class="over-page">
          {picking === 'why' && <Banner icon="question" text={t('Click what looks wrong. Escape cancels.')} />}
          {picked && picked !== dismissed.value && (
            <Banner icon="inspect" text={picked}>
              <Button
                primary
                label={t('Why?')}
                onClick={() => act('command', { name: 'whyPicked', tabId: tabId.value })}
              />
              <Button label={t('Close')} onClick={() => (dismissed.value = picked)} />
            </Banner>
          )}
          {picking === 'chat' && (
            <Banner icon="inspect" text={t('Click an element to send it to chat. Escape cancels.')} />
          )}
          {paused && (
            <Banner icon="debug-pause" text={t('The page is paused in the debugger.')}>
              <Button
                primary
                label={t('Resume Page')}
                onClick={() => act('command', { name: 'resumePage', tabId: tabId.value })}
              />
            </Banner>
          )}
          {crashed && <Banner icon="error" text={t('The page has crashed. Reload it.')} />}
          {dialog && <Dialog {...dialog} />}
        </div>
      </div>
    </>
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
    if (next.picking) dismissed.value = undefined;
  });
  watchTab(() => (frame.value = undefined));
  showFrames().catch(report);
  return () => (
    <>
      <Toolbar />
      {state.value ? (
        <Page {...state.value} />
      ) : (
        <NoPage icon="eye" about={t('See and use the page here, even when the browser has no window.')} />
      )}
    </>
  );
}
