import { signal } from '@preact/signals';
import type { Headers, RequestDetail, RequestRecord, StreamMessage } from '../../src/protocol/monitor';
import type { RequestRow } from '../../src/protocol/panels';
import { Icon, Tabs } from '../ui/controls';
import { request, saved } from '../ui/host';
import { Detail, Fields, Section } from '../ui/split';
import { Stack } from '../ui/stack';
import { clockText, durationText, t } from '../ui/text';
import { useRequest } from '../ui/use-request';
import { ActionButtons } from './actions';
import { BodyView } from './body';
import { MockForm } from './mock-form';
import { ServerPart } from './server';

type Part = 'headers' | 'payload' | 'response' | 'messages' | 'server' | 'timing' | 'initiator';

const chosenPart = saved<Part>('part', 'headers');
/** The request whose response is being edited. */
export const mocking = signal<number | undefined>(undefined);

const byName = (headers: Headers) => Object.entries(headers).sort(([a], [b]) => a.localeCompare(b));
const queryOf = (url: string) => (URL.canParse(url) ? [...new URL(url).searchParams].slice(0, 500) : []);

function HeadersPart({ record }: { record: RequestRecord }) {
  const { url, method, status, statusText = '', failure, servedBy, redirectUrl, remoteAddress, protocol } = record;
  const general: [string, string | undefined][] = [
    ['URL', url],
    [t('Method'), method],
    [t('Status'), status ? `${status} ${statusText}` : undefined],
    [t('Failure'), failure],
    [t('Served by'), servedBy],
    [t('Redirects to'), redirectUrl],
    [t('Server'), remoteAddress && `${remoteAddress} (${protocol})`],
  ];
  return (
    <>
      <Section title={t('General')}>
        <Fields fields={general} />
      </Section>
      <Section title={t('Response Headers')}>
        <Fields fields={byName(record.responseHeaders)} />
      </Section>
      <Section title={t('Request Headers')}>
        <Fields fields={byName(record.requestHeaders)} />
      </Section>
    </>
  );
}

function Timing({ record: { timings, durationMs = 0, time } }: { record: RequestRecord }) {
  if (!timings) return <p class="note">{t('The browser gave no timing for this request.')}</p>;
  // As in HAR, `connect` includes `ssl`.
  const phases = [
    ['blocked', t('Queued'), timings.blocked],
    ['dns', t('DNS lookup'), timings.dns],
    ['connect', t('Connecting'), timings.connect - Math.max(0, timings.ssl)],
    ['ssl', 'TLS', timings.ssl],
    ['send', t('Sending'), timings.send],
    ['wait', t('Waiting for the server'), timings.wait],
    ['receive', t('Downloading'), timings.receive],
  ] as const;
  const used = phases.filter(([, , ms]) => ms >= 0);
  const before = (index: number) => used.slice(0, index).reduce((sum, [, , ms]) => sum + ms, 0);
  const share = (ms: number) => `${(100 * ms) / Math.max(0.1, before(used.length))}%`;
  return (
    <div class="timing">
      <span class="timing-start muted">{t('Started at {0}', clockText(time, true))}</span>
      {used.map(([name, label, ms], index) => [
        <span>{label}</span>,
        <div class="waterfall">
          <span style={{ width: share(before(index)) }} />
          <span class={`phase-${name}`} style={{ width: share(ms) }} />
        </div>,
        <span class="numeric">{durationText(ms)}</span>,
      ])}
      <strong>{t('Total')}</strong>
      <span />
      <strong class="numeric">{durationText(durationMs)}</strong>
    </div>
  );
}

function Messages({ messages }: { messages: StreamMessage[] }) {
  if (messages.length === 0) return <p class="note">{t('There are no messages yet.')}</p>;
  return (
    <ol class="stream">
      {messages.map(({ time, direction, data, binary, event }) => (
        <li class={direction}>
          <Icon
            name={direction === 'sent' ? 'arrow-up' : 'arrow-down'}
            label={direction === 'sent' ? t('Sent') : t('Received')}
          />
          {(binary || event) && <span class="tag">{binary ? 'base64' : event}</span>}
          <span class="stream-data">{data}</span>
          <span class="muted">{clockText(time, true)}</span>
        </li>
      ))}
    </ol>
  );
}

function PartView({ part, row, detail }: { part: Part; row: RequestRow; detail: RequestDetail }) {
  const { request: record, requestBody, responseBody } = detail;
  const query = queryOf(record.url);
  switch (part) {
    case 'headers':
      return <HeadersPart record={record} />;
    case 'payload':
      return (
        <>
          {query.length > 0 && (
            <Section title={t('Query')}>
              <Fields fields={query} />
            </Section>
          )}
          {(requestBody ?? query.length === 0) && (
            <BodyView body={requestBody} mimeType={record.requestHeaders['content-type']} />
          )}
        </>
      );
    case 'response':
      return record.failure ? (
        <p class="note">{record.failure}</p>
      ) : (
        <BodyView body={responseBody} mimeType={record.mimeType} />
      );
    case 'messages':
      return <Messages messages={detail.messages} />;
    case 'server':
      return <ServerPart row={row} />;
    case 'timing':
      return <Timing record={record} />;
    case 'initiator':
      return detail.initiator.length ? (
        <Stack id={record.id} />
      ) : (
        <p class="note">{t('No script made this request.')}</p>
      );
  }
}

export function RequestView({ row, onClose }: { row: RequestRow; onClose(): void }) {
  const { id } = row;
  const { value: detail, error } = useRequest(() => request('requestDetail', { id }), id, row);
  const isStream = /^(websocket|eventsource)$/.test(row.resourceType) || Boolean(detail?.messages.length);
  const content = isStream ? 'messages' : 'response';
  const names: [Part, string][] = [
    ['headers', t('Headers')],
    ['payload', t('Payload')],
    [content, isStream ? t('Messages') : t('Response')],
    ...(row.local ? [['server', t('Server')] satisfies [Part, string]] : []),
    ['timing', t('Timing')],
    ['initiator', t('Initiator')],
  ];
  const part = names.find(([name]) => name === chosenPart.value && mocking.value !== id)?.[0] ?? content;
  const choose = (name: Part) => ([chosenPart.value, mocking.value] = [name, undefined]);
  const bar = [
    <Tabs names={names} current={part} onChange={choose} />,
    <ActionButtons row={row} onMock={() => (mocking.value = id)} />,
  ];
  return (
    <Detail bar={bar} onClose={onClose}>
      {error && <p class="note">{error}</p>}
      {detail && mocking.value === id && (
        <MockForm key={id} detail={detail} onDone={() => (mocking.value = undefined)} />
      )}
      {detail && mocking.value !== id && <PartView key={id} {...{ part, row, detail }} />}
    </Detail>
  );
}
