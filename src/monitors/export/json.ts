import { isoTime, jsonEndingInList, type Report } from './report';

const FORMAT_VERSION = 1;

function plain(record: { time: number }): object {
  const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const fields = Object.entries({ ...record, time: isoTime(record.time) });
  return Object.fromEntries(fields.map(([name, value]) => [snakeCase(name), value]));
}

export async function* toJson(report: Report): AsyncGenerator<string> {
  const observed = (monitor: string) =>
    monitor in report.dropped ? report.observations.filter((seen) => seen.monitor === monitor).map(plain) : undefined;
  const head = {
    format: 'web-debug-monitors',
    version: FORMAT_VERSION,
    url: report.url,
    time: isoTime(report.time),
    dropped: report.dropped,
    left_out: report.leftOut,
    errors: report.errors?.map(plain),
    console: report.console?.map(plain),
    performance: observed('performance'),
    resources: observed('resources'),
    elements: observed('elements'),
  };
  if (report.network) yield* jsonEndingInList(head, 'network', report.withBodies(), plain);
  else yield JSON.stringify(head, null, 1);
}
