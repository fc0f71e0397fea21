import { ToolError } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import type { Masker } from '../../base/secrets';
import type { MessageRecord, MonitorRecord, ObservationRecord, RequestRecord } from '../../protocol/monitor';
import { foldedStack, positionOf, topFrame } from '../../sources/stack';
import type { Monitors } from '../monitors';
import { toCsv } from './csv';
import { toHar } from './har';
import { toHtml } from './html';
import { toJson } from './json';
import type { LeftOut, Report, ReportRequest } from './report';

export const EXPORT_FORMATS = ['json', 'har', 'csv', 'html'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** The records to export. A monitor that was not asked for has no entry in `dropped`. */
export interface Chosen {
  url: string;
  console?: MessageRecord[];
  errors?: MessageRecord[];
  network?: RequestRecord[];
  observations: ObservationRecord[];
  dropped: Record<string, number>;
  leftOut?: LeftOut;
}

const WRITERS = { json: toJson, har: toHar, csv: toCsv, html: toHtml };
const MAX_IN_MEMORY_BYTES = 250e6;
const BATCH_SIZE = { stacks: 200, bodies: 8 };
/** For the whole export, not for each record: a blocked page would time out on every one. */
const DETAIL_TIMEOUT_MS = 4000;

async function* inBatches<T, R>(
  items: T[],
  size: number,
  signal: AbortSignal,
  convert: (item: T, ms: number) => Promise<R>,
) {
  let patience = DETAIL_TIMEOUT_MS;
  for (let start = 0; start < items.length; start += size) {
    signal.throwIfAborted();
    const started = performance.now();
    const batch = await Promise.all(items.slice(start, start + size).map((item) => convert(item, patience)));
    if (performance.now() - started >= DETAIL_TIMEOUT_MS - 5) patience = 0;
    yield* batch;
  }
}

async function reportOf(monitors: Monitors, chosen: Chosen, signal: AbortSignal, masker: Masker): Promise<Report> {
  const { bodies } = monitors;
  const mask = <T>(data: T) => masker.mask(data);
  async function placed<T extends MonitorRecord>(records: T[] | undefined) {
    const place = async (record: T, ms: number) => {
      const frames = await monitors.resolve(record, ms);
      const top = topFrame(frames);
      const { revision: _revision, display: _display, ...fields } = record as T & Pick<MessageRecord, 'display'>;
      return mask({ ...fields, location: top && positionOf(top), code: top?.code, stack: foldedStack(frames) });
    };
    const result = [];
    for await (const record of inBatches(records ?? [], BATCH_SIZE.stacks, signal, place)) result.push(record);
    return records && result;
  }
  const network = await placed(chosen.network);
  const addBodies = async ([index, record]: [number, RequestRecord], ms: number) => {
    const messages = bodies.messages(record);
    const content = {
      requestBody: bodies.request(record),
      responseBody: await bodies.response(record, ms),
      messages: messages.length ? messages : undefined,
    };
    return { ...network?.[index], ...mask(content) } as ReportRequest;
  };
  return {
    url: mask(chosen.url),
    time: Date.now(),
    dropped: chosen.dropped,
    leftOut: chosen.leftOut,
    errors: await placed(chosen.errors),
    console: await placed(chosen.console),
    network,
    observations: mask(chosen.observations.map(({ stack: _stack, revision: _revision, ...seen }) => seen)),
    withBodies: () => inBatches([...(chosen.network ?? []).entries()], BATCH_SIZE.bodies, signal, addBodies),
  };
}

/** Writes the file whole or not at all, with secrets masked. */
export async function writeExport(
  monitors: Monitors,
  chosen: Chosen,
  format: ExportFormat,
  file: string,
  signal: AbortSignal,
) {
  await writeFileAtomic(file, WRITERS[format](await reportOf(monitors, chosen, signal, monitors.environment.secrets)));
}

/** The same file in memory, and how many of the requests in it lack a body that they had. */
export async function exportBytes(
  monitors: Monitors,
  chosen: Chosen,
  format: ExportFormat,
  signal: AbortSignal,
  masker: Masker,
): Promise<{ bytes: Buffer; missingBodies: number }> {
  const report = await reportOf(monitors, chosen, signal, masker);
  let [size, missingBodies] = [0, 0];
  async function* withBodies() {
    for await (const request of report.withBodies()) {
      if (request.requestBody?.absent ?? request.responseBody?.absent) missingBodies++;
      yield request;
    }
  }
  const parts: Buffer[] = [];
  for await (const text of WRITERS[format]({ ...report, withBodies })) {
    parts.push(Buffer.from(text));
    size += parts.at(-1)?.length ?? 0;
    if (size > MAX_IN_MEMORY_BYTES)
      throw new ToolError('E_FILE', 'The export would be larger than 250 MB', 'Filter the list to fewer rows.');
  }
  return { bytes: Buffer.concat(parts), missingBodies };
}
