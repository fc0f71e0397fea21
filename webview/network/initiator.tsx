import { useContext } from 'preact/hooks';
import type { RequestRow } from '../../src/protocol/network-panel';
import { indexFor } from '../ui/sorted';
import { Source, Stack } from '../ui/stack';
import { nameOf, t } from '../ui/text';
import { RowTabIndex } from '../ui/virtual-grid';
import { detailOpen, requests, selected, urlOf } from './requests';

function parentOf({ parentId = 0 }: RequestRow): RequestRow | undefined {
  const all = requests.all.value;
  const row = all[indexFor(all, parentId)];
  return row?.id === parentId ? row : undefined;
}

function RequestLink({ row }: { row: RequestRow }) {
  const show = () => ([selected.value, detailOpen.value] = [row.id, true]);
  return (
    <button type="button" class="link" title={urlOf(row)} tabIndex={useContext(RowTabIndex)} onClick={show}>
      {nameOf(urlOf(row))}
    </button>
  );
}

export function InitiatorCell({ row }: { row: RequestRow }) {
  const parent = parentOf(row);
  return parent ? <RequestLink row={parent} /> : row.hasStack ? <Source id={row.id} /> : null;
}

export function InitiatorPart({ row }: { row: RequestRow }) {
  const parent = parentOf(row);
  if (!parent && !row.hasStack) return <p class="note">{t('No script made this request.')}</p>;
  return (
    <>
      {parent && (
        <p class="note">
          {row.resourceType === 'preflight' ? t('CORS preflight for') : t('Redirected from')}{' '}
          <RequestLink row={parent} />
        </p>
      )}
      {row.hasStack && <Stack id={row.id} />}
    </>
  );
}
