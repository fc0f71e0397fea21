import { clip } from '../../base/text';
import type { Body, Headers } from '../../protocol/monitor';
import { outcomeOf } from '../../network/request-fields';
import { isoTime, leftOutText, type Report, type ReportMessage, type ReportRequest } from './report';

const MAX_BODY_LENGTH = 20_000;
/** A pause longer than this is shortened in the waterfall, which would otherwise be all gaps. */
const MAX_GAP_MS = 200;
export const STYLE = `
:root{color-scheme:light dark;font:14px/1.45 system-ui,sans-serif}
body{max-width:90rem;margin:2rem auto;padding:0 1rem}
h1{font-size:1.4rem;overflow-wrap:anywhere}h2{font-size:1.1rem;margin-top:2rem}h3{font-size:1em;margin:.6rem 0 0}
pre{margin:0;font:12px/1.5 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere}
table{border-collapse:collapse;width:100%}th{text-align:left}
th,td{padding:.25rem .5rem;border-bottom:1px solid #8884;vertical-align:top;overflow-wrap:anywhere}
th,.short{white-space:nowrap}summary{cursor:pointer}.note{opacity:.75}
.error{color:light-dark(#b3261e,#ff8a80)}.warn{color:light-dark(#7a5900,#ffd54f)}
.waterfall{width:28%}.bar{height:.8rem;margin-top:.2rem;min-width:2px;display:flex;background:#2f7de1}
.bar i{background:#9cc3f5}.error .bar{background:#d93025}.error .bar i{background:#f2aaa5}`;

export const escape = (value: string | number | undefined) =>
  String(value ?? '').replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const cells = (...values: (string | number | undefined)[]) =>
  values.map((value) => `<td class="short">${escape(value)}</td>`).join('');
const clock = (time: number) => isoTime(time).slice(11, 23);
const percent = (part: number, whole: number) => `${((100 * part) / (whole || 1)).toFixed(2)}%`;

function tableStart(title: string, count: number, dropped: number | undefined, columns: string[]): string {
  const note = dropped ? `<p class="note">${dropped} older ones were dropped.</p>` : '';
  return `<h2>${title} (${count})</h2>${note}<table><tr>${count ? columns.map((name) => `<th>${name}</th>`).join('') : ''}</tr>\n`;
}

function messageRow({ id, time, level, type, text, count, location, code, stack }: ReportMessage): string {
  const place = level === 'error' ? [code, ...stack].filter(Boolean).join('\n') : location;
  const repeats = count > 1 ? ` (×${count})` : '';
  return `<tr>${cells(id, clock(time), type === 'console' ? level : type)}<td><pre class="${level}">${escape(text + repeats)}</pre><pre class="note">${escape(place)}</pre></td></tr>\n`;
}

function requestDetails(request: ReportRequest): string {
  const headers = (all: Headers) =>
    Object.entries(all)
      .map(([name, value]) => `${name}: ${value}`)
      .join('\n');
  const body = (given?: Body) =>
    given?.absent
      ? `Not available, because ${given.absent}.`
      : given?.base64
        ? `${given.bytes} bytes, binary`
        : given?.text;
  const parts = {
    'Called from': request.stack.join('\n'),
    'Request headers': headers(request.requestHeaders),
    'Request body': body(request.requestBody),
    'Response headers': headers(request.responseHeaders),
    'Response body': body(request.responseBody),
    Messages: request.messages?.map(({ time, direction, data }) => `${clock(time)} ${direction} ${data}`).join('\n'),
  };
  return Object.entries(parts)
    .map(([title, text]) => (text ? `<h3>${title}</h3><pre>${escape(clip(text, MAX_BODY_LENGTH))}</pre>` : ''))
    .join('');
}

/** Where each request starts on the waterfall, and its whole width, in milliseconds. */
function layOut(requests: ReportRequest[]): { starts: Map<number, number>; width: number } {
  const starts = new Map<number, number>();
  let [skipped, end] = [0, 0];
  for (const request of requests.toSorted((a, b) => a.time - b.time)) {
    skipped += Math.max(0, request.time - skipped - end - (starts.size ? MAX_GAP_MS : 0));
    starts.set(request.id, request.time - skipped);
    end = Math.max(end, request.time - skipped + lengthOf(request));
  }
  return { starts, width: end };
}

/** A socket lasts as long as its page, which says nothing about loading. */
const lengthOf = ({ durationMs = 0, resourceType }: ReportRequest) =>
  /websocket|eventsource/.test(resourceType) ? 0 : durationMs;

function requestRow(request: ReportRequest, { starts, width }: ReturnType<typeof layOut>): string {
  const { id, method, url, resourceType, responseBytes, durationMs, timings } = request;
  const length = lengthOf(request);
  const waiting = percent(Math.max(0, length - (timings?.receive ?? 0)), length);
  const bar = `<div class="bar" style="margin-left:${percent(starts.get(id) ?? 0, width)};width:${percent(length, width)}"><i style="width:${waiting}"></i></div>`;
  return (
    `<tr${request.failed ? ' class="error"' : ''}>${cells(id, method)}` +
    `<td><details><summary>${escape(clip(url, 300))}</summary>${requestDetails(request)}</details></td><td>${escape(outcomeOf(request))}</td>` +
    `${cells(resourceType, responseBytes, durationMs && Math.round(durationMs))}<td class="waterfall">${bar}</td></tr>\n`
  );
}

/** One file that loads nothing and runs nothing. */
export async function* toHtml(report: Report): AsyncGenerator<string> {
  const { dropped, network } = report;
  yield `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Web Debug report</title><style>${STYLE}</style>
<h1>${escape(report.url)}</h1><p class="note">Exported ${isoTime(report.time)}. Times are UTC. ${leftOutText(report) ?? ''}</p>\n`;
  const messageTable = (title: string, messages: ReportMessage[] | undefined, lost?: number) =>
    messages
      ? `${tableStart(title, messages.length, lost, ['#', 'Time', 'Kind', 'Message'])}${messages.map(messageRow).join('')}</table>`
      : '';
  yield messageTable('Errors', report.errors, dropped.errors);
  if (network) {
    const layout = layOut(network);
    yield tableStart('Network', network.length, dropped.network, [
      '#',
      'Method',
      'Address',
      'Status',
      'Type',
      'Bytes',
      'ms',
      'Waterfall (pauses shortened)',
    ]);
    for await (const request of report.withBodies()) yield requestRow(request, layout);
    yield '</table>';
  }
  yield messageTable('Console', report.console, dropped.console);
  for (const [monitor, title] of Object.entries({
    performance: 'Performance',
    resources: 'Resources',
    elements: 'Elements',
  })) {
    if (!(monitor in dropped)) continue;
    const seen = report.observations.filter((one) => one.monitor === monitor);
    yield tableStart(title, seen.length, dropped[monitor], ['#', 'Time', 'Kind', 'ms', 'Bytes', 'Detail']);
    for (const { id, time, kind, ms, bytes, target, detail, score } of seen) {
      yield `<tr>${cells(id, clock(time), kind, ms, bytes)}<td>${escape([target, detail, score].filter(Boolean).join(' '))}</td></tr>\n`;
    }
    yield '</table>';
  }
}
