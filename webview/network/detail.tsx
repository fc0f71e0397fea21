import { useMemo } from 'preact/hooks';
import type { RequestRecord } from '../../src/protocol/monitor';
import type { RequestRow } from '../../src/protocol/network-panel';
import { Tabs } from '../ui/controls';
import { request, saved } from '../ui/host';
import { RevealedRecord, isRevealed } from '../ui/reveal';
import { Detail, Fields, Section } from '../ui/split';
import { t } from '../ui/text';
import { useRequest } from '../ui/use-request';
import { ActionButtons } from './actions';
import { BodyView, fieldsOf } from './body';
import { isStream } from './bursts';
import { CookiesPart, HeadersPart, hasCookies } from './headers';
import { InitiatorPart } from './initiator';
import { Messages } from './messages';
import { ServerPart } from './server';
import { Timing } from './timing';

type Part = 'headers' | 'payload' | 'preview' | 'response' | 'messages' | 'cookies' | 'server' | 'timing' | 'initiator';

const chosenPart = saved<Part>('part', 'headers');

function Payload({ row, record }: { row: RequestRow; record: RequestRecord }) {
  const query = fieldsOf(/\?(.*)/s.exec(record.url)?.[1] ?? '');
  return (
    <>
      {query.length > 0 && (
        <Section title={t('Query')}>
          <Fields fields={query} />
        </Section>
      )}
      {(record.requestBytes > 0 || query.length === 0) && (
        <BodyView row={row} side="request" mimeType={record.requestHeaders['content-type']} />
      )}
    </>
  );
}

function PartView({ part, row, record }: { part: Part; row: RequestRow; record: RequestRecord }) {
  switch (part) {
    case 'headers':
      return <HeadersPart record={record} />;
    case 'payload':
      return <Payload {...{ row, record }} />;
    case 'preview':
    case 'response':
      if (record.failure) return <p class="note">{record.failure}</p>;
      if (record.redirectUrl) return <Fields fields={[[t('Redirects to'), record.redirectUrl]]} />;
      return <BodyView row={row} side="response" mimeType={record.mimeType} preview={part === 'preview'} />;
    case 'messages':
      return <Messages row={row} />;
    case 'cookies':
      return <CookiesPart record={record} />;
    case 'server':
      return <ServerPart row={row} />;
    case 'timing':
      return <Timing record={record} />;
    case 'initiator':
      return <InitiatorPart row={row} />;
  }
}

export function RequestView({ row, onClose }: { row: RequestRow; onClose(): void }) {
  const { id, url, method, mimeType = '' } = row;
  const reveal = isRevealed(id);
  const read = () => request('requestDetail', { id, reveal });
  const version = useMemo(() => ({}), [row, reveal]);
  const { value: record, error } = useRequest(read, id, version);
  const content = isStream(row) ? 'messages' : 'response';
  const parts: [Part, string, boolean][] = [
    ['headers', t('Headers'), true],
    ['payload', t('Payload'), url.includes('?') || !['GET', 'HEAD', 'OPTIONS', ''].includes(method)],
    ['preview', t('Preview'), /json|html/.test(mimeType)],
    [content, isStream(row) ? t('Messages') : t('Response'), true],
    ['server', t('Server'), row.local],
    ['timing', t('Timing'), row.resourceType !== 'websocket'],
    ['initiator', t('Initiator'), true],
    ['cookies', t('Cookies'), record ? hasCookies(record) : chosenPart.value === 'cookies'],
  ];
  const names = parts.filter(([, , applies]) => applies).map(([name, label]): [Part, string] => [name, label]);
  const isContent = ['preview', 'response', 'messages'].includes(chosenPart.value);
  const part = names.find(([name]) => name === chosenPart.value)?.[0] ?? (isContent ? content : 'headers');
  const bar = [
    <Tabs names={names} current={part} onChange={(name) => (chosenPart.value = name)} />,
    <ActionButtons row={row} />,
  ];
  return (
    <Detail bar={bar} onClose={onClose}>
      {error && <p class="note">{error}</p>}
      <RevealedRecord.Provider value={id}>
        {record && <PartView key={`${id} ${part}`} {...{ part, row, record }} />}
      </RevealedRecord.Provider>
    </Detail>
  );
}
