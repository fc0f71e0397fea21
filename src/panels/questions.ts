import { clip, lines, quote } from '../base/text';
import { outcomeOf } from '../network/request-fields';
import type { MessageRecord, RequestRecord, SourceFrame } from '../protocol/monitor';
import type { ServerRecord } from '../protocol/server';
import { positionOf } from '../sources/stack';
import { t } from './text';

// Each names the record, so that the agent can read the rest with one call. What the page wrote is quoted.

export function questionAboutMessage(record: MessageRecord, frame: SourceFrame | undefined): string {
  const isError = record.level === 'error';
  return lines(
    isError
      ? t('Find the cause of this error in my page, fix it, and check the fix.')
      : t('Explain this console message.'),
    quote(record.text, 500),
    frame && `at ${clip(positionOf(frame), 200)}`,
    `(Web Debug: ${isError ? 'page_errors' : 'page_log'} id=${record.id} tab_id=${record.tabId})`,
  );
}

export function questionAboutServer(record: ServerRecord, frame: SourceFrame | undefined): string {
  return lines(
    record.level === 'error'
      ? t('Find the cause of this error in my server, fix it, and check the fix.')
      : t('Explain this line of my server.'),
    quote(record.text, 500),
    frame && `at ${clip(positionOf(frame), 200)}`,
    `(Web Debug: server action=log id=${record.id})`,
  );
}

export function questionAboutRequest(record: RequestRecord, frame: SourceFrame | undefined): string {
  return lines(
    record.failed
      ? t('Find out why this request of my page failed, and fix it.')
      : t('Explain this request of my page.'),
    quote(`${record.method} ${clip(record.url, 300)} ${outcomeOf(record)}`, 500),
    frame && `at ${clip(positionOf(frame), 200)}`,
    `(Web Debug: page_network id=${record.id} tab_id=${record.tabId})`,
  );
}
