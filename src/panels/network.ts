import { MASK, type Secrets } from '../base/secrets';
import { clip } from '../base/text';
import { outcomeOf } from '../network/request-fields';
import type { Body, RequestRecord } from '../protocol/monitor';
import type { CopyFormat, RequestRow } from '../protocol/network-panel';
import { isLocal } from '../sources/names';
import type { PanelBackend } from './context';
import { asCmdCurl, asCurl, asFetch, asPowerShellCurl, headerLines } from './copy-request';
import { exportHandler } from './export';
import { activeMocks, mockHandlers } from './mocks';
import { bodyHandlers } from './network-bodies';
import { searchRequests } from './network-search';
import { questionAboutRequest } from './questions';
import { RecordList } from './records';
import { resend, resendDraft } from './resend';
import { serverEntry } from './server-entries';
import { t } from './text';
import { throttled } from './throttle';

const MAX_URL_LENGTH = 1000;
const MAX_SERVER_ENTRIES = 200;

function rowOf(record: RequestRecord, secrets: Secrets): RequestRow {
  const { id, time, method, resourceType, state, idle, status, failed, servedBy, durationMs, timings } = record;
  const { mimeType, protocol, priority, remoteAddress, transferBytes, messageCount, domContentLoadedMs, loadMs } =
    record;
  const realUrl = clip(record.url, MAX_URL_LENGTH);
  const url = secrets.maskText(realUrl);
  return {
    ...{ id, time, method, url, resourceType, state, idle, status, failed, servedBy, durationMs, timings },
    revalidated: record.revalidated,
    ...{ mimeType, protocol, priority, remoteAddress, transferBytes, messageCount, domContentLoadedMs, loadMs },
    realUrl: url === realUrl ? undefined : realUrl,
    outcome: secrets.maskText(clip(outcomeOf(record), 200)),
    parentId: record.parentId,
    bytes: record.responseBytes,
    hasStack: record.stack.length > 0,
    local: url.startsWith('http') && isLocal(record.url),
    nested: record.context !== undefined,
  };
}

function copiedText(format: CopyFormat, request: RequestRecord, body: Body | undefined): string {
  if (format === 'url') return request.url;
  if (format === 'requestHeaders' || format === 'responseHeaders') return headerLines(Object.entries(request[format]));
  if (body?.absent ?? body?.cut) throw new Error(t("This request's body was not kept."));
  const text = { curl: asCurl, powershell: asPowerShellCurl, cmd: asCmdCurl, fetch: asFetch }[format](request, body);
  if (text !== undefined) return text;
  throw new Error(
    t('cmd takes only one line of ASCII, up to 8,191 characters, and this request needs more. Copy it for PowerShell.'),
  );
}

export const networkBackend: PanelBackend = (context) => {
  const { runtime, focus, host, tools } = context;
  const { secrets, monitors, network, servers, calls } = runtime;
  const requests = new RecordList<RequestRecord, RequestRow>(context, {
    monitor: 'network',
    list: (history) => history.requests(),
    bytes: ({ url }) => 1000 + url.length,
    row: (record) => rowOf(record, secrets),
    question: questionAboutRequest,
  });
  const showMocks = () => context.post('mocks', activeMocks(runtime));
  const showConditions = () => {
    const { network = 'none', cache = true } = focus.openTab(requests.tabId)?.state.emulation.state ?? {};
    context.post('conditions', { network, cache });
  };
  const announceServers = throttled(250, () => context.post('servers', null));
  context.owned.add(
    network.changed.on(showMocks),
    calls.recorded.on(showConditions),
    focus.changed.on(showConditions),
    servers.changed.on(announceServers),
    servers.log.changed.on(announceServers),
  );

  return {
    ...requests.handlers(),
    ...bodyHandlers(context, (id) => requests.get(id)),
    ...mockHandlers(context, requests),
    ...exportHandler(context, { monitor: 'network', list: requests }),
    watch({ tabId }) {
      requests.watch(tabId);
      showMocks();
      showConditions();
    },
    requestRows: () => requests.next(),
    requestDetail: ({ id, reveal }) => secrets.unless(reveal).mask(requests.get(id)),
    searchRequests: ({ ids, ...query }) =>
      searchRequests(
        monitors,
        ids.flatMap((id) => requests.find(id) ?? []),
        query,
      ),
    resendDraft: ({ id }) => resendDraft(requests.get(id), monitors.bodies),
    resend({ id, edited }) {
      const request = requests.get(id);
      return resend(focus.requireTab(request.tabId), request, monitors.bodies, edited);
    },
    async setConditions(conditions) {
      await tools
        .call('emulate', { ...conditions, tab_id: focus.requireTab(requests.tabId).id })
        .finally(showConditions);
    },
    serverEntries({ id, reveal }) {
      const request = requests.get(id);
      const records = servers.recordsOf(request);
      const tieOf = servers.tiesAmong([request]);
      const errorsFirst = records.toSorted((a, b) => Number(b.level === 'error') - Number(a.level === 'error'));
      const shown = errorsFirst.slice(0, MAX_SERVER_ENTRIES).sort((a, b) => a.id - b.id);
      return {
        entries: shown.map((record) => serverEntry(record, Boolean(tieOf(record)?.byTime), secrets.unless(reveal))),
        omitted: records.length - shown.length,
        connected: servers.current().length > 0,
      };
    },
    async copyRequest({ id, as, reveal }) {
      const [request, masker] = [requests.get(id), secrets.unless(reveal)];
      const body = monitors.bodies.request(request);
      const shownBody = masker.mask(body);
      const text = copiedText(as, masker.mask(request), shownBody);
      await host.copy(text);
      const hasBody = as !== 'url' && !as.endsWith('Headers');
      if (hasBody && body?.omitted)
        host.notify(t('The copy has empty files: the browser does not report their contents.'));
      // A command may hold its body as Base64.
      const hasMask = text.includes(MASK) || (hasBody && shownBody?.text !== body?.text);
      return { masked: !reveal && hasMask };
    },
  };
};
