import { MASK } from '../base/secrets';
import { clip, head } from '../base/text';
import type { MockResponse } from '../network/mocks';
import { outcomeOf } from '../network/request-fields';
import type { Body, RequestRecord } from '../protocol/monitor';
import type { RequestRow } from '../protocol/panels';
import { isLocal } from '../sources/names';
import { activeMocks, intercept } from './mocks';
import { questionAboutRequest } from './questions';
import { throttled } from './throttle';
import type { PanelBackend } from './context';
import { asCurl, asFetch } from './copy-request';
import { RecordList } from './records';
import { resend } from './resend';
import { serverEntry } from './server-entries';
import { t } from './text';

// In characters. A binary body is Base64, so the limits are multiples of four.
const MAX_LENGTH = { text: 200_000, image: 4_000_000, binary: 4096, message: 2000, url: 1000, copied: 1_000_000 };
const MAX_SERVER_ENTRIES = 200;

function bounded(body: Body | undefined, mimeType = ''): Body | undefined {
  if (body?.text === undefined) return body;
  const isWholeImage = mimeType.startsWith('image/') && body.text.length <= MAX_LENGTH.image;
  const limit = !body.base64 ? MAX_LENGTH.text : isWholeImage ? MAX_LENGTH.image : MAX_LENGTH.binary;
  return body.text.length > limit ? { ...body, text: head(body.text, limit), cut: true } : body;
}

export const networkBackend: PanelBackend = (context) => {
  const { runtime, focus, host } = context;
  const { secrets, monitors, network, servers } = runtime;
  const requests = new RecordList<RequestRecord, RequestRow>(context, {
    monitor: 'network',
    list: (history) => history.requests(),
    bytes: ({ url }) => 1000 + url.length,
    row(record) {
      const { id, time, method, url, resourceType, state, status, failed, servedBy, durationMs, timings } = record;
      return {
        ...{ id, time, method, resourceType, state, status, failed, servedBy, durationMs },
        url: secrets.maskText(clip(url, MAX_LENGTH.url)),
        outcome: secrets.maskText(clip(outcomeOf(record), 200)),
        bytes: record.responseBytes || (record.transferBytes ?? 0),
        waitMs: timings && durationMs !== undefined ? durationMs - timings.receive : undefined,
        hasStack: record.stack.length > 0,
        local: url.startsWith('http') && isLocal(url),
      };
    },
    question: questionAboutRequest,
  });
  const masked = (body: Body | undefined) => (body?.base64 ? body : secrets.mask(body));
  const interceptRequest = (id: number, response?: MockResponse) => {
    const request = requests.get(id);
    return intercept(runtime, focus.requireTab(request.tabId), request, response);
  };
  const showMocks = () => context.post('mocks', activeMocks(runtime));
  const announceServers = throttled(250, () => context.post('servers', null));
  context.owned.add(
    network.changed.on(showMocks),
    servers.changed.on(announceServers),
    servers.log.changed.on(announceServers),
  );

  return {
    ...requests.handlers(),
    watch({ tabId }) {
      requests.watch(tabId);
      showMocks();
    },
    resend({ id }) {
      const request = requests.get(id);
      return resend(focus.requireTab(request.tabId), request, monitors.bodies.requestBytes(request));
    },
    block: ({ id }) => interceptRequest(id),
    mock: ({ id, contentType, ...response }) =>
      interceptRequest(id, { ...response, headers: contentType ? { 'content-type': contentType } : {} }),
    removeMock: ({ id }) => network.remove(id),
    requestRows: () => requests.next(),
    async requestDetail({ id }) {
      const { request, initiator, requestBody, responseBody, messages } = await monitors.detail(requests.get(id));
      const cutMessages = messages.map((message) => ({ ...message, data: clip(message.data, MAX_LENGTH.message) }));
      return {
        ...secrets.mask({ request, initiator, messages: cutMessages }),
        requestBody: masked(bounded(requestBody)),
        responseBody: masked(bounded(responseBody, request.mimeType)),
      };
    },
    serverEntries({ id }) {
      const request = requests.get(id);
      const records = servers.recordsOf(request);
      const tieOf = servers.tiesAmong([request]);
      const errorsFirst = records.toSorted((a, b) => Number(b.level === 'error') - Number(a.level === 'error'));
      const shown = errorsFirst.slice(0, MAX_SERVER_ENTRIES).sort((a, b) => a.id - b.id);
      return {
        entries: shown.map((record) => serverEntry(record, Boolean(tieOf(record)?.byTime), secrets)),
        omitted: records.length - shown.length,
        connected: servers.current().length > 0,
      };
    },
    async copyRequest({ id, as }) {
      const request = secrets.mask(requests.get(id));
      const body = as === 'url' ? undefined : monitors.bodies.request(requests.get(id));
      if (body?.absent || (body?.text?.length ?? 0) > MAX_LENGTH.copied) {
        throw new Error(t("This request's body is too large to copy, or was not kept."));
      }
      const text = as === 'url' ? request.url : (as === 'curl' ? asCurl : asFetch)(request, masked(body));
      await host.copy(text);
      if (text.includes(MASK)) {
        host.notify(t('Copied with secrets masked. The webDebug.showSecrets setting shows them.'));
      }
    },
  };
};
