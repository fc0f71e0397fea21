import { THROTTLING, type NetworkConditions } from '../../src/protocol/network-panel';
import { Chip, IconButton, ListButtons, Toggle } from '../ui/controls';
import { ExportButton } from '../ui/export';
import { act } from '../ui/host';
import { openMenu } from '../ui/menu';
import { RevealAllToggle } from '../ui/reveal';
import { TabPicker, tab } from '../ui/tab-picker';
import { classes, t } from '../ui/text';
import { columnMenu } from './columns';
import { RequestFilterBox } from './filter-box';
import { openMockForm } from './forms';
import {
  OTHER,
  TYPE_CHIPS,
  chosenStatus,
  chosenTypes,
  conditions,
  matching,
  onlyThisPage,
  requests,
  searchesEverywhere,
} from './requests';

function setConditions(change: Partial<NetworkConditions>): void {
  conditions.value = { ...conditions.value, ...change };
  act('setConditions', change);
}

function Conditions({ disabled }: { disabled: boolean }) {
  const { network, cache } = conditions.value;
  const names = {
    none: t('No throttling'),
    fast_4g: t('Fast 4G'),
    slow_4g: t('Slow 4G'),
    slow_3g: t('Slow 3G'),
    offline: t('Offline'),
  };
  return (
    <div class="chips conditions">
      <label class="checkbox">
        <input type="checkbox" checked={!cache} disabled={disabled} onChange={() => setConditions({ cache: !cache })} />
        {t('Disable cache')}
      </label>
      <select
        class={classes(network !== 'none' && 'throttled')}
        aria-label={t('Throttling')}
        value={network}
        disabled={disabled}
        onChange={({ currentTarget }) => setConditions({ network: currentTarget.value as typeof network })}
      >
        {THROTTLING.map((value) => (
          <option value={value}>{names[value]}</option>
        ))}
      </select>
    </div>
  );
}

export function Toolbar() {
  const statuses = [
    ['', t('Any status')],
    ['failed', t('Failed')],
    ['pending', t('Pending')],
    ['mock', t('Mocked')],
    ...['2', '3', '4', '5'].map((digit) => [digit, `${digit}xx`]),
  ];
  const disabled = tab.value?.closed !== false;
  return (
    <div class="toolbar network-toolbar">
      <div class="toolbar-line">
        <ListButtons rows={requests} />
        <TabPicker />
        <RequestFilterBox />
        <div class="chips">
          <Toggle state={searchesEverywhere} icon="search" label={t('Search headers and bodies too')} />
          <Toggle state={onlyThisPage} icon="window" label={t('Only since the last page load')} />
          <RevealAllToggle />
          <IconButton icon="beaker" label={t('New Mock…')} disabled={disabled} onClick={() => openMockForm({})} />
          <IconButton icon="table" label={t('Columns')} onClick={() => openMenu(columnMenu())} />
          <ExportButton list={requests} shown={matching} formats={['har', 'html', 'json', 'csv']} />
        </div>
      </div>
      <div class="chips">
        {Object.keys(TYPE_CHIPS).map((chip) => (
          <Chip chosen={chosenTypes} value={chip} label={chip} />
        ))}
        <Chip chosen={chosenTypes} value={OTHER} label={t('Other')} />
      </div>
      <select
        aria-label={t('Status')}
        value={chosenStatus.value}
        onChange={(event) => (chosenStatus.value = event.currentTarget.value)}
      >
        {statuses.map(([value, label]) => (
          <option value={value}>{label}</option>
        ))}
      </select>
      <Conditions disabled={disabled} />
    </div>
  );
}
