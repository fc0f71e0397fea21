import type { Entry } from 'har-format';
import { PRODUCT_NAME, productVersion } from '../../base/product';
import type { Headers } from '../../protocol/monitor';
import { round } from '../../network/request-fields';
import { isoTime, jsonEndingInList, leftOutText, type Report, type ReportRequest } from './report';

const HTTP_VERSIONS: Record<string, string> = { h2: 'HTTP/2', h3: 'HTTP/3' };

const headerList = (headers: Headers) =>
  Object.entries(headers).flatMap(([name, values]) => values.split('\n').map((value) => ({ name, value })));

function cookies(pairs: string[]) {
  return pairs.flatMap((pair) => {
    const [, name, value = ''] = /^\s*([^=;]+)=([^;]*)/.exec(pair) ?? [];
    return name ? [{ name, value }] : [];
  });
}

/** Browsers leave some characters in an address that a strict URI may not hold, and so does a mask. */
function strictUri(url: string): string {
  const [, start = '', rest = ''] = /^([a-z]+:\/\/(?:\[[\da-f:.]+\])?)?(.*)/is.exec(url) ?? [];
  return (
    start +
    rest.replace(/[^\w.~:/?@!$&'()*+,;=%-]+|%(?![\da-f]{2})/gi, (text) => encodeURIComponent(text.toWellFormed()))
  );
}

function entryOf(request: ReportRequest): Entry {
  const { url, requestHeaders, responseHeaders, requestBody, responseBody, protocol = 'http/1.1' } = request;
  const httpVersion = HTTP_VERSIONS[protocol] ?? protocol.toUpperCase();
  const timings = request.timings ?? {
    blocked: -1,
    dns: -1,
    connect: -1,
    ssl: -1,
    send: 0,
    wait: request.durationMs ?? 0,
    receive: 0,
  };
  const { ssl: _partOfConnect, ...phases } = timings;
  const noteOn = (body = responseBody) =>
    body?.absent ? `Not available, because ${body.absent}.` : body?.cut ? 'Only the start.' : undefined;
  return {
    startedDateTime: isoTime(request.time),
    time: round(Object.values(phases).reduce((sum, ms) => sum + Math.max(0, ms), 0)),
    request: {
      method: request.method || 'GET',
      url: strictUri(url),
      httpVersion,
      cookies: cookies(requestHeaders.cookie?.split(';') ?? []),
      headers: headerList(requestHeaders),
      queryString: [...new URLSearchParams(/\?(.*)/s.exec(url)?.[1])].map(([name, value]) => ({ name, value })),
      postData: requestBody && {
        mimeType: requestHeaders['content-type'] ?? '',
        text: requestBody.text ?? '',
        comment:
          [
            requestBody.base64 && 'Binary, as Base64.',
            noteOn(requestBody),
            requestBody.omitted && 'Without the contents of its files.',
          ]
            .filter(Boolean)
            .join(' ') || undefined,
      },
      headersSize: -1,
      bodySize: request.requestBytes,
    },
    response: {
      status: request.failure ? 0 : (request.status ?? 0),
      statusText: request.statusText ?? '',
      httpVersion,
      cookies: cookies(responseHeaders['set-cookie']?.split('\n') ?? []),
      headers: headerList(responseHeaders),
      content: {
        size: responseBody?.bytes ?? request.responseBytes,
        mimeType: responseHeaders['content-type'] ?? request.mimeType ?? 'x-unknown',
        text: responseBody?.text,
        encoding: responseBody?.base64 ? 'base64' : undefined,
        comment: noteOn(),
      },
      redirectURL: request.redirectUrl ?? '',
      headersSize: -1,
      bodySize: -1,
      ...{ _transferSize: request.transferBytes, _error: request.failure },
    },
    cache: {},
    timings,
    serverIPAddress: request.remoteAddress?.replace(/[[\]]/g, ''),
    comment: request.partial ? 'Only part of this request was seen.' : undefined,
    // Chrome's DevTools reads these.
    ...({
      _resourceType: request.resourceType,
      _priority: request.priority,
      _source: request.location,
      _webSocketMessages:
        request.resourceType === 'websocket'
          ? request.messages?.map(({ direction, time, binary, data }) => ({
              type: direction === 'sent' ? 'send' : 'receive',
              time: time / 1000,
              opcode: binary ? 2 : 1,
              data,
            }))
          : undefined,
      _eventSourceMessages:
        request.resourceType === 'websocket'
          ? undefined
          : request.messages?.map(({ time, event, data }) => ({
              time: time / 1000,
              eventName: event,
              eventId: '',
              data,
            })),
    } as object),
  };
}

export async function* toHar(report: Report): AsyncGenerator<string> {
  const head = {
    version: '1.2',
    creator: { name: PRODUCT_NAME, version: productVersion() },
    comment: leftOutText(report),
  };
  yield '{"log": ';
  yield* jsonEndingInList(head, 'entries', report.withBodies(), entryOf);
  yield '}\n';
}
