import { signal } from '@preact/signals';
import type { LiveState } from '../../src/protocol/live';
import type { ParamsOf } from '../../src/protocol/panels';
import { Icon, IconButton } from '../ui/controls';
import { act, browser, report, request } from '../ui/host';
import { openMenu } from '../ui/menu';
import { TabPicker } from '../ui/tab-picker';
import { t } from '../ui/text';
import { fitsPanel, shownScale } from './screen';
import { focusPage, state } from './state';

/** What the user is typing, which the page's own navigation must not overwrite. */
const draft = signal<string | undefined>(undefined);

function Address() {
  const { url = '', tabId } = state.value ?? {};
  const onKeyDown = (event: KeyboardEvent) => {
    const address = (event.currentTarget as HTMLInputElement).value.trim();
    if (event.key === 'Enter' && address && !event.isComposing) {
      act('go', { tabId, url: address });
      event.preventDefault();
      focusPage();
    } else if (event.key !== 'Escape') return;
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

async function chooseEmulation({ tabId, device: chosen }: LiveState): Promise<void> {
  const item = (group: string, label: string, settings: Omit<ParamsOf<'emulate'>, 'tabId'>) => ({
    group,
    label,
    current: settings.device !== undefined && settings.device === chosen,
    run: () => act('emulate', { tabId, ...settings }),
  });
  const upright = chosen?.replace(/ landscape$/, '');
  const devices = await request('devices', {});
  const canRotate = devices.some(({ name, width, height }) => name === upright && height > width);
  openMenu([
    item(t('Device'), t('No device'), { device: 'none' }),
    ...(canRotate
      ? [item(t('Device'), t('Rotate'), { device: upright === chosen ? `${upright} landscape` : upright })]
      : []),
    ...devices.map(({ name, width, height }) => item(t('Device'), `${name} (${width}×${height})`, { device: name })),
    item(t('Colour scheme'), t('Light'), { color_scheme: 'light' }),
    item(t('Colour scheme'), t('Dark'), { color_scheme: 'dark' }),
    item(t('Network'), t('Slow 4G'), { network: 'slow_4g' }),
    item(t('Network'), t('Offline'), { network: 'offline' }),
  ]);
}

/** It shows how far the page is scaled down, since that is the reason to press it. */
function FitButton() {
  const label = t('Give the page the size of this panel');
  const toggle = () => (fitsPanel.value = !fitsPanel.value);
  const scale = state.value && shownScale.value ? `${Math.round(shownScale.value * 100)}%` : undefined;
  const name = scale ? `${scale}: ${label}` : label;
  return (
    <button type="button" class="chip" title={label} aria-label={name} aria-pressed={fitsPanel.value} onClick={toggle}>
      <Icon name="screen-full" />
      {scale && <span>{scale}</span>}
    </button>
  );
}

export function Toolbar() {
  const live = state.value;
  const { canGoBack, canGoForward, loading, picking, takenOver = false, emulation, tabId = 0 } = live ?? {};
  const disabled = !live;
  const go = (action: 'back' | 'forward' | 'reload') => () => act('go', { tabId, action });
  const pick = (purpose: 'chat' | 'why') => () => act('pick', { tabId, purpose });
  const hasOthers = browser.value.tabs.filter(({ closed }) => !closed).length > 1;
  return (
    <div class="toolbar">
      <IconButton icon="arrow-left" label={t('Back')} disabled={!canGoBack} onClick={go('back')} />
      <IconButton icon="arrow-right" label={t('Forward')} disabled={!canGoForward} onClick={go('forward')} />
      {loading ? (
        <IconButton icon="stop-circle" label={t('Stop')} onClick={() => act('stopLoading', { tabId })} />
      ) : (
        <IconButton icon="refresh" label={t('Reload')} disabled={disabled} onClick={go('reload')} />
      )}
      <Address />
      <TabPicker openOnly />
      {live && hasOthers && (
        <IconButton icon="close" label={t('Close Tab')} onClick={() => act('closeTab', { tabId })} />
      )}
      <div class="chips">
        <IconButton
          icon="inspect"
          label={t('Pick Element')}
          pressed={picking === 'chat'}
          disabled={disabled}
          onClick={pick('chat')}
        />
        <IconButton
          icon="question"
          label={t('Why? Pick an Element')}
          pressed={picking === 'why'}
          disabled={disabled}
          onClick={pick('why')}
        />
        <IconButton
          icon="device-camera"
          label={t('Take Screenshot')}
          disabled={disabled}
          onClick={() => act('command', { name: 'takeScreenshot', tabId })}
        />
        <IconButton
          icon="device-mobile"
          label={t('Emulate…')}
          pressed={emulation !== undefined}
          disabled={disabled}
          onClick={() => void (live && chooseEmulation(live).catch(report))}
        />
        <FitButton />
        <IconButton
          icon="person"
          label={t('Take Over')}
          pressed={takenOver}
          disabled={disabled}
          onClick={() => act('takeOver', { tabId, on: !takenOver })}
        />
      </div>
    </div>
  );
}
