import { signal } from '@preact/signals';
import type { RequestRow } from '../../src/protocol/panels';
import {
  Chip,
  Dropped,
  Empty,
  FilterBox,
  Icon,
  IconButton,
  ListButtons,
  NoMatches,
  NoPage,
  Toggle,
} from '../ui/controls';
import { act, onEvent, saved } from '../ui/host';
import { openMenu } from '../ui/menu';
import { indexFor } from '../ui/sorted';
import { Split } from '../ui/split';
import { TabPicker, tab, tabId, watchTab } from '../ui/tab-picker';
import { Table, type TableLayout } from '../ui/table';
import { classes, countText, nameOf, sizeText, t } from '../ui/text';
import { requestMenu } from './actions';
import { columns } from './columns';
import { RequestView, mocking } from './detail';
import {
  OTHER,
  TYPE_CHIPS,
  chosenStatus,
  chosenTypes,
  filter,
  matching,
  mocks,
  onlyThisPage,
  present,
  query,
  requests,
  spans,
} from './requests';
import { serverChanges } from './server';

const layout = saved<TableLayout>('requests', { widths: {} });
const selected = signal<number | undefined>(undefined);
const detailOpen = signal(false);

function Toolbar() {
  const statuses = [
    ['', t('Any status')],
    ['failed', t('Failed')],
    ['pending', t('Pending')],
    ['mock', t('Mocked')],
    ...['2', '3', '4', '5'].map((digit) => [digit, `${digit}xx`]),
  ];
  return (
    <div class="toolbar">
      <ListButtons rows={requests} />
      <TabPicker />
      <FilterBox query={query} problem={filter.value.problem} />
      <select
        aria-label={t('Status')}
        value={chosenStatus.value}
        onChange={(event) => (chosenStatus.value = event.currentTarget.value)}
      >
        {statuses.map(([value, label]) => (
          <option value={value}>{label}</option>
        ))}
      </select>
      <div class="chips">
        <Toggle state={onlyThisPage} icon="window" label={t('Only since the last page load')} />
        <IconButton
          icon="export"
          label={t('Export…')}
          onClick={() => act('command', { name: 'export', tabId: tabId.value })}
        />
      </div>
      <div class="chips">
        {Object.keys(TYPE_CHIPS).map((chip) => (
          <Chip chosen={chosenTypes} value={chip} label={chip} />
        ))}
        <Chip chosen={chosenTypes} value={OTHER} label={t('Other')} />
      </div>
    </div>
  );
}

function Mocks() {
  if (mocks.value.length === 0) return null;
  return (
    <ul class="mocks" aria-label={t('Mocks')}>
      {mocks.value.map(({ id, pattern, answer }) => (
        <li key={id} title={pattern}>
          <Icon name={answer ? 'beaker' : 'circle-slash'} />
          <span>{nameOf(pattern)}</span>→ {answer ?? t('blocked')}
          <IconButton icon="close" label={t('Remove Mock')} onClick={() => act('removeMock', { id })} />
        </li>
      ))}
    </ul>
  );
}

function Summary() {
  const [shown, all] = [matching.value, present.value];
  const failed = shown.filter((row) => row.failed).length;
  const count =
    shown.length === all.length ? countText(all.length) : `${countText(shown.length)} / ${countText(all.length)}`;
  return (
    <div class="summary">
      <span>{t('Requests: {0}', count)}</span>
      {failed > 0 && <span class="error-text">{t('Failed: {0}', countText(failed))}</span>}
      <span>{sizeText(shown.reduce((sum, row) => sum + row.bytes, 0))}</span>
    </div>
  );
}

function select({ id }: RequestRow, by: 'mouse' | 'keyboard'): void {
  selected.value = id;
  if (by === 'mouse') detailOpen.value = true;
}

function onKey({ key }: KeyboardEvent): boolean {
  if (key !== 'Enter' && key !== 'Escape') return false;
  detailOpen.value = key === 'Enter';
  return true;
}

function onMenu(row: RequestRow, at: { x: number; y: number }): void {
  const onMock = () => ([detailOpen.value, mocking.value] = [true, row.id]);
  openMenu(requestMenu(row, onMock), at);
}

const rowClass = ({ id, failed }: RequestRow) =>
  classes(failed && 'error', spans.value.some(({ firstId }, page) => page > 0 && firstId === id) && 'page-start');

function List() {
  if (!tab.value)
    return <NoPage icon="arrow-swap" about={t('Requests appear here, with their headers, bodies and timing.')} />;
  if (present.value.length === 0) return <Empty icon="arrow-swap" title={t('There are no requests yet.')} />;
  if (matching.value.length === 0) {
    const reset = () => ([query.value, chosenTypes.value, chosenStatus.value] = ['', [], '']);
    return <NoMatches hidden={present.value.length} onReset={reset} />;
  }
  const row = present.value[indexFor(present.value, selected.value ?? 0)];
  const table = { label: t('Network'), columns: columns(), rows: matching.value, selected: selected.value };
  return (
    <>
      <Split
        list={(width) => <Table {...table} onSelect={select} {...{ layout, width, onKey, onMenu, rowClass }} />}
        detail={
          detailOpen.value &&
          row &&
          row.id === selected.value && <RequestView row={row} onClose={() => (detailOpen.value = false)} />
        }
      />
      <Summary />
    </>
  );
}

export function startNetwork() {
  onEvent('servers', () => serverChanges.value++);
  onEvent('mocks', (list) => (mocks.value = list));
  watchTab(() => requests.reset());
  requests.start();
  return () => (
    <>
      <Toolbar />
      <Mocks />
      <Dropped rows={requests} />
      <List />
    </>
  );
}
