import type { Headers, RequestRecord } from '../../src/protocol/monitor';
import { Icon, IconButton } from '../ui/controls';
import { Fields, Section } from '../ui/split';
import { sizeText, t } from '../ui/text';
import { transferText } from './columns';
import { copyRequest } from './hand-over';
import { Highlighted } from './highlight';

type Pair = [name: string, value: string];

/** Chrome joins the values of a repeated header with line breaks. */
const byName = (headers: Headers) =>
  Object.entries(headers)
    .sort(([a], [b]) => a.localeCompare(b))
    .flatMap(([name, values]) => values.split('\n').map((value): Pair => [name, value]));

function HeaderList({
  title,
  record,
  side,
}: {
  title: string;
  record: RequestRecord;
  side: 'requestHeaders' | 'responseHeaders';
}) {
  const fields = byName(record[side]);
  if (fields.length === 0) return null;
  return (
    <Section title={`${title} (${fields.length})`}>
      <span class="section-action">
        <IconButton icon="copy" label={t('Copy {0}', title)} onClick={() => copyRequest(record.id, side)} />
      </span>
      <Fields fields={fields} />
    </Section>
  );
}

export function HeadersPart({ record }: { record: RequestRecord }) {
  const { url, method, status, statusText = '', failure, servedBy, redirectUrl, remoteAddress, protocol } = record;
  const hasSizes = record.transferBytes !== undefined;
  const general: [string, string | undefined][] = [
    ['URL', url],
    [t('Method'), method || undefined],
    [t('Status'), status ? `${status} ${statusText}` : undefined],
    [t('Failure'), failure],
    [t('Served by'), servedBy],
    [t('Redirects to'), redirectUrl],
    [t('Remote address'), remoteAddress && `${remoteAddress} (${protocol})`],
    [
      t('Size'),
      hasSizes ? t('{0} transferred, {1} decoded', transferText(record), sizeText(record.responseBytes)) : undefined,
    ],
    [t('Sent by'), record.context],
  ];
  return (
    <Highlighted content={record}>
      {record.partial && <p class="note">{t('Only part of this request was seen.')}</p>}
      <Section title={t('General')}>
        <Fields fields={general} />
      </Section>
      <HeaderList title={t('Response Headers')} record={record} side="responseHeaders" />
      <HeaderList title={t('Request Headers')} record={record} side="requestHeaders" />
    </Highlighted>
  );
}

function pairOf(cookie: string): Pair {
  const equals = cookie.split(';', 1).join().indexOf('=');
  return [cookie.slice(0, Math.max(0, equals)).trim(), cookie.slice(equals + 1).trim()];
}

export const hasCookies = ({ cookies, requestHeaders, responseHeaders }: RequestRecord) =>
  Boolean(cookies ?? requestHeaders.cookie ?? responseHeaders['set-cookie']);

export function CookiesPart({ record: { cookies = [], requestHeaders, responseHeaders } }: { record: RequestRecord }) {
  const sent = requestHeaders.cookie?.split(';').map(pairOf) ?? [];
  // The attributes go on a line of their own.
  const set =
    responseHeaders['set-cookie']
      ?.split('\n')
      .map((line) => pairOf(line).map((part) => part.replace(/;\s*/, '\n')) as Pair) ?? [];
  return (
    <>
      {cookies.map(({ name, problem, reason }) => (
        <p class="note cookie-problem warn">
          <Icon name="warning" label={t('Warning')} />
          {problem === 'rejected'
            ? t('{0} was not stored: {1}', name, reason)
            : t('{0} was not sent: {1}', name, reason)}
        </p>
      ))}
      {sent.length > 0 && (
        <Section title={t('Request Cookies')}>
          <Fields fields={sent} />
        </Section>
      )}
      {set.length > 0 && (
        <Section title={t('Response Cookies')}>
          <Fields fields={set} />
        </Section>
      )}
    </>
  );
}
