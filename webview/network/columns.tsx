import type { RequestRow } from '../../src/protocol/panels';
import { Icon } from '../ui/controls';
import { Source } from '../ui/stack';
import type { Column } from '../ui/table';
import { durationText, nameOf, sizeText, t } from '../ui/text';
import { spans } from './requests';

const ICONS: Record<string, string> = {
  document: 'browser',
  script: 'file-code',
  stylesheet: 'symbol-color',
  image: 'file-media',
  font: 'text-size',
  media: 'play',
  fetch: 'json',
  xhr: 'json',
  websocket: 'plug',
  eventsource: 'radio-tower',
};

function Waterfall({ row: { id, time, durationMs = 0, waitMs = durationMs, state } }: { row: RequestRow }) {
  const span = spans.value.findLast(({ firstId }) => firstId <= id);
  if (!span) return null;
  const share = (ms: number) => `${(100 * ms) / span.length}%`;
  const label = t('Started at {0}', durationText(time - span.start));
  return (
    <div class="waterfall" role="img" aria-label={label} title={label}>
      <span style={{ width: share(time - span.start) }} />
      <span class="phase-wait" style={{ width: share(waitMs) }} />
      {state === 'done' ? (
        <span class="phase-receive" style={{ width: share(durationMs - waitMs) }} />
      ) : (
        <span class="phase-open" />
      )}
    </div>
  );
}

function Name({ row: { url, failed, resourceType, servedBy } }: { row: RequestRow }) {
  return (
    <span class="request-name" title={url}>
      {failed ? <Icon name="error" label={t('Failed')} /> : <Icon name={ICONS[resourceType] ?? 'file'} />}
      <span>{nameOf(url)}</span>
      {servedBy === 'mock' && <span class="tag">{t('mock')}</span>}
    </span>
  );
}

const statusText = ({ outcome, status }: RequestRow) => (status && outcome.startsWith(`${status} `) ? status : outcome);
const sizeOf = ({ servedBy, bytes }: RequestRow) => (servedBy === 'cache' ? t('(cache)') : sizeText(bytes));

export const columns = (): Column<RequestRow>[] => [
  {
    key: 'name',
    title: t('Name'),
    width: 130,
    grows: true,
    sortBy: ({ url }) => nameOf(url),
    cell: (row) => <Name row={row} />,
  },
  {
    key: 'method',
    title: t('Method'),
    width: 62,
    needs: 480,
    sortBy: ({ method }) => method,
    cell: ({ method }) => method,
  },
  {
    key: 'status',
    title: t('Status'),
    width: 64,
    needs: 210,
    sortBy: ({ status }) => status ?? 0,
    cell: (row) => <span title={row.outcome}>{statusText(row)}</span>,
  },
  {
    key: 'type',
    title: t('Type'),
    width: 80,
    needs: 570,
    sortBy: (row) => row.resourceType,
    cell: (row) => row.resourceType,
  },
  {
    key: 'initiator',
    title: t('Initiator'),
    width: 112,
    needs: 690,
    cell: ({ id, hasStack }) => hasStack && <Source id={id} />,
  },
  { key: 'size', title: t('Size'), width: 66, needs: 420, numeric: true, sortBy: ({ bytes }) => bytes, cell: sizeOf },
  {
    key: 'time',
    title: t('Time'),
    width: 64,
    needs: 280,
    numeric: true,
    sortBy: ({ durationMs }) => durationMs ?? Infinity,
    cell: ({ durationMs }) => (durationMs === undefined ? '…' : durationText(durationMs)),
  },
  {
    key: 'waterfall',
    title: t('Waterfall'),
    width: 76,
    needs: 350,
    grows: true,
    sortBy: ({ time }) => time,
    cell: (row) => <Waterfall row={row} />,
  },
];
