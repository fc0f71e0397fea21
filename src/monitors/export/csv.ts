import { stringify } from 'csv-stringify/sync';
import { outcomeOf } from '../../network/request-fields';
import { isoTime, type Report, type ReportMessage } from './report';

const COLUMNS = [
  'id',
  'time',
  'monitor',
  'type',
  'level',
  'method',
  'url',
  'status',
  'duration_ms',
  'bytes',
  'count',
  'message',
  'location',
];

/** One row a record, in the order they came. A cell that a spreadsheet would run as a formula is escaped. */
export function* toCsv(report: Report): Generator<string> {
  const messageRow = (monitor: string) => (message: ReportMessage) => ({ ...message, monitor, message: message.text });
  const errorIds = new Set(report.errors?.map(({ id }) => id));
  const rows = [
    ...(report.errors ?? []).map(messageRow('errors')),
    ...(report.console ?? []).filter(({ id }) => !errorIds.has(id)).map(messageRow('console')),
    ...(report.network ?? []).map((request) => ({
      ...request,
      monitor: 'network',
      type: request.resourceType,
      duration_ms: request.durationMs,
      bytes: request.responseBytes,
      message: request.failed ? outcomeOf(request) : undefined,
    })),
    ...report.observations.map((seen) => ({
      ...seen,
      type: seen.kind,
      duration_ms: seen.ms,
      url: seen.monitor === 'resources' ? seen.target : undefined,
      message: [seen.monitor !== 'resources' && seen.target, seen.detail, seen.score].filter(Boolean).join(' '),
    })),
  ];
  yield stringify(
    rows.sort((a, b) => a.id - b.id).map((row) => ({ ...row, time: isoTime(row.time) })),
    // Quoted throughout, since some spreadsheets would split a cell at a semicolon and run what follows.
    {
      columns: COLUMNS,
      header: true,
      bom: true,
      escape_formulas: true,
      quoted_string: true,
      record_delimiter: 'windows',
    },
  );
}
