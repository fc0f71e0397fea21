import type { RequestRow } from '../../src/protocol/network-panel';
import { Icon } from '../ui/controls';
import { saved } from '../ui/host';
import type { MenuItem } from '../ui/menu';
import { RevealedRecord, withMasks } from '../ui/reveal';
import type { Column } from '../ui/table';
import { clockText, durationText, nameOf, sizeText, t } from '../ui/text';
import { isStream } from './bursts';
import { InitiatorCell } from './initiator';
import { FIELDS, hostOf, isRunning } from './request-filter';
import { urlOf } from './requests';
import { Waterfall } from './timing';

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

const OPTIONAL = ['path', 'domain', 'protocol', 'address', 'priority', 'start'];
/** The columns that the person switched on or off. */
const chosen = saved<Record<string, boolean>>('columns', {});
const isOn = (key: string) => chosen.value[key] ?? !OPTIONAL.includes(key);

function Name({ row }: { row: RequestRow }) {
  const { id, failed, resourceType, servedBy, revalidated } = row;
  return (
    <span class="request-name" title={urlOf(row)}>
      {failed ? <Icon name="error" label={t('Failed')} /> : <Icon name={ICONS[resourceType] ?? 'file'} />}
      <span>
        <RevealedRecord.Provider value={id}>{withMasks(nameOf(urlOf(row)))}</RevealedRecord.Provider>
      </span>
      {servedBy === 'mock' && <span class="tag">{t('mock')}</span>}
      {revalidated && (
        <span class="tag" title={t('The server answered 304, so the page got the cached response.')}>
          304
        </span>
      )}
    </span>
  );
}

const statusText = ({ outcome, status }: RequestRow) => (status && outcome.startsWith(`${status} `) ? status : outcome);

/** What went over the network, with headers and before decompression, or why nothing did. */
export function transferText({ servedBy, transferBytes }: Pick<RequestRow, 'servedBy' | 'transferBytes'>): string {
  if (servedBy) return { cache: t('(cache)'), mock: t('(mock)'), 'service worker': t('(worker)') }[servedBy];
  return transferBytes === undefined ? '' : sizeText(transferBytes);
}

export const transferred = ({ servedBy, transferBytes = 0 }: RequestRow) => (servedBy ? 0 : transferBytes);

function timeText(row: RequestRow): string {
  if (isRunning(row)) return isStream(row) && row.state === 'open' ? t('open') : '…';
  return row.durationMs === undefined ? '' : durationText(row.durationMs);
}

function textColumn(key: string, title: string, width: number, needs: number, textOf: (row: RequestRow) => string) {
  const cell = (row: RequestRow) => <span title={textOf(row)}>{textOf(row)}</span>;
  return { key, title, width, needs, sortBy: textOf, cell };
}

const allColumns = (): Column<RequestRow>[] => [
  {
    key: 'name',
    title: t('Name'),
    width: 130,
    grows: true,
    sortBy: ({ url }) => nameOf(url),
    cell: (row) => <Name row={row} />,
  },
  textColumn('path', t('Path'), 150, 400, ({ url }) => url.replace(/^[a-z]+:\/\/[^/]*|\?.*/g, '')),
  textColumn('method', t('Method'), 62, 400, ({ method }) => method),
  {
    key: 'status',
    title: t('Status'),
    width: 60,
    needs: 210,
    sortBy: ({ status }) => status ?? 0,
    cell: (row) => <span title={row.outcome}>{statusText(row)}</span>,
  },
  textColumn('domain', t('Domain'), 110, 400, ({ url }) => hostOf(url)),
  textColumn('protocol', t('Protocol'), 66, 400, ({ protocol = '' }) => protocol),
  textColumn('address', t('Remote address'), 110, 400, ({ remoteAddress = '' }) => remoteAddress),
  textColumn('type', t('Type'), 76, 740, ({ resourceType }) => resourceType),
  {
    key: 'initiator',
    title: t('Initiator'),
    width: 110,
    needs: 665,
    cell: (row) => <InitiatorCell row={row} />,
  },
  textColumn('priority', t('Priority'), 66, 400, (row) => FIELDS.priority?.(row)[0] ?? ''),
  {
    key: 'transferred',
    title: t('Transferred'),
    width: 86,
    needs: 560,
    numeric: true,
    sortBy: transferred,
    cell: transferText,
  },
  {
    key: 'size',
    title: t('Size'),
    width: 72,
    needs: 470,
    numeric: true,
    sortBy: ({ bytes }) => bytes,
    cell: ({ bytes, messageCount }) => (messageCount ? t('{0} msg', messageCount) : sizeText(bytes)),
  },
  { ...textColumn('start', t('Start'), 92, 400, ({ time }) => clockText(time, true)), sortBy: ({ time }) => time },
  {
    key: 'time',
    title: t('Time'),
    width: 62,
    needs: 270,
    numeric: true,
    sortBy: ({ durationMs }) => durationMs ?? Infinity,
    cell: timeText,
  },
  {
    key: 'waterfall',
    title: t('Waterfall'),
    width: 76,
    needs: 335,
    grows: true,
    sortBy: ({ time }) => time,
    cell: (row) => <Waterfall row={row} />,
  },
];

/** One that was switched on by hand stays in a narrow panel, which then scrolls. Beside a detail there is no room. */
export const columns = () =>
  allColumns()
    .filter(({ key }) => isOn(key))
    .map((column) => (chosen.value[column.key] ? { ...column, needs: Math.min(column.needs ?? 0, 335) } : column));

export const columnMenu = (): MenuItem[] =>
  allColumns()
    .slice(1)
    .map(({ key, title }) => ({
      label: title,
      checked: isOn(key),
      run: () => (chosen.value = { ...chosen.value, [key]: !isOn(key) }),
    }));
