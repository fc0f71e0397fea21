import type { RequestRow } from '../../src/protocol/network-panel';
import { Dropped, Empty, Icon, IconButton, NoMatches, NoPage } from '../ui/controls';
import { act, onEvent, saved } from '../ui/host';
import { openMenu } from '../ui/menu';
import { indexFor } from '../ui/sorted';
import { Split } from '../ui/split';
import { tab, watchTab } from '../ui/tab-picker';
import { Table, type TableLayout } from '../ui/table';
import { classes, countText, durationText, nameOf, sizeText, t } from '../ui/text';
import { requestMenu } from './actions';
import { columns, transferred } from './columns';
import { RequestView } from './detail';
import { FormView, openForm, openMockForm } from './forms';
import { RealValuesOffer, dismissOffer } from './hand-over';
import {
  burstOf,
  chosenStatus,
  chosenTypes,
  conditions,
  detailOpen,
  matching,
  mocks,
  ofThisPage,
  present,
  query,
  requests,
  searchState,
  selected,
  startSearching,
} from './requests';
import { serverChanges } from './server';
import { Toolbar } from './toolbar';

const layout = saved<TableLayout>('requests', { widths: {} });

function Mocks() {
  if (mocks.value.length === 0) return null;
  return (
    <ul class="mocks" aria-label={t('Mocks')}>
      {mocks.value.map(({ id, pattern, method = '', answer, editable }) => (
        <li key={id} title={`${method} ${pattern}`.trim()}>
          <Icon name={answer ? 'beaker' : 'circle-slash'} />
          <span>{/^re:|\*/.test(pattern) ? pattern.replace(/^[a-z]+:\/\//, '') : nameOf(pattern)}</span>→{' '}
          {answer ?? t('blocked')}
          {editable && <IconButton icon="edit" label={t('Edit Mock')} onClick={() => openMockForm({ rule: id })} />}
          <IconButton icon="close" label={t('Remove Mock')} onClick={() => act('removeMock', { id })} />
        </li>
      ))}
    </ul>
  );
}

function Summary() {
  const [shown, all, { waiting, unread }] = [matching.value, present.value, searchState.value];
  const failed = shown.filter((row) => row.failed).length;
  const total = (amountOf: (row: RequestRow) => number, format: (amount: number) => string) =>
    (shown.length === all.length ? [all] : [shown, all])
      .map((rows) => format(rows.reduce((sum, row) => sum + amountOf(row), 0)))
      .join(' / ');
  const { domContentLoadedMs, loadMs } = ofThisPage.value.find((row) => row.domContentLoadedMs && !row.nested) ?? {};
  return (
    <div class="summary network-summary">
      <span>
        {t(
          'Requests: {0}',
          total(() => 1, countText),
        )}
      </span>
      {waiting > 0 && <span role="status">{t('Searching {0} more…', countText(waiting))}</span>}
      {unread > 0 && <span class="error-text">{t('Bodies that could not be searched: {0}', countText(unread))}</span>}
      {failed > 0 && <span class="error-text">{t('Failed: {0}', countText(failed))}</span>}
      <span>{t('{0} transferred', total(transferred, sizeText))}</span>
      <span>
        {t(
          '{0} decoded',
          total(({ bytes }) => bytes, sizeText),
        )}
      </span>
      {domContentLoadedMs && <span>DOMContentLoaded: {durationText(domContentLoadedMs)}</span>}
      {loadMs && <span>load: {durationText(loadMs)}</span>}
    </div>
  );
}

function select({ id }: RequestRow, by: 'mouse' | 'keyboard'): void {
  selected.value = id;
  if (by === 'mouse') [detailOpen.value, openForm.value] = [true, undefined];
}

function onKey({ key }: KeyboardEvent): boolean {
  if (key !== 'Enter' && key !== 'Escape') return false;
  [detailOpen.value, openForm.value] = [key === 'Enter', undefined];
  return true;
}

const onMenu = (row: RequestRow, at: { x: number; y: number }) => openMenu(requestMenu(row), at);

function rowClass({ id, failed }: RequestRow): string {
  const burst = burstOf(id);
  const startsPage = burst?.id === id && burst.isPageLoad && id !== requests.all.value[0]?.id;
  return classes(failed && 'error', startsPage && 'page-start');
}

function List({ width }: { width: number }) {
  if (present.value.length === 0) return <Empty icon="arrow-swap" title={t('There are no requests yet.')} />;
  if (matching.value.length === 0) {
    if (searchState.value.waiting) return <Empty icon="loading codicon-modifier-spin" title={t('Searching')} />;
    const reset = () => ([query.value, chosenTypes.value, chosenStatus.value] = ['', [], '']);
    return <NoMatches hidden={present.value.length} onReset={reset} />;
  }
  const table = { label: t('Network'), columns: columns(), rows: matching.value, selected: selected.value };
  return <Table {...table} onSelect={select} {...{ layout, width, onKey, onMenu, rowClass }} />;
}

function Content() {
  if (!tab.value)
    return <NoPage icon="arrow-swap" about={t('Requests appear here, with their headers, bodies and timing.')} />;
  const row = present.value[indexFor(present.value, selected.value ?? 0)];
  const detail = openForm.value ? (
    <FormView form={openForm.value} />
  ) : (
    detailOpen.value &&
    row &&
    row.id === selected.value && <RequestView row={row} onClose={() => (detailOpen.value = false)} />
  );
  return (
    <>
      <Split list={(width) => <List width={width} />} detail={detail} />
      {present.value.length > 0 && <Summary />}
    </>
  );
}

export function startNetwork() {
  onEvent('servers', () => serverChanges.value++);
  onEvent('mocks', (list) => (mocks.value = list));
  onEvent('conditions', (now) => (conditions.value = now));
  watchTab((id) => {
    requests.reset(id);
    dismissOffer();
    openForm.value = undefined;
  });
  requests.start();
  startSearching();
  return () => (
    <>
      <Toolbar />
      <Mocks />
      <Dropped rows={requests} />
      <Content />
      <RealValuesOffer />
    </>
  );
}
