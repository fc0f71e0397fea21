import { signal } from '@preact/signals';
import type { RequestRow } from '../../src/protocol/network-panel';
import type { ServerEntry } from '../../src/protocol/panels';
import { Value } from '../console/value';
import { Button, Icon, ServerTag } from '../ui/controls';
import { act, request } from '../ui/host';
import { isRevealed, withMasks } from '../ui/reveal';
import { Source, Stack } from '../ui/stack';
import { classes, countText, t } from '../ui/text';
import { useRequest } from '../ui/use-request';

/** Counts the changes to the servers and their log. */
export const serverChanges = signal(0);

function Entry({ entry: { id, level, text, count, server = '', hasStack, locals, byTime } }: { entry: ServerEntry }) {
  const isError = level === 'error';
  return (
    <li class={classes('server-entry', level)}>
      <span class="gutter">
        {isError && <Icon name="error" label={t('Error')} />}
        {level === 'warn' && <Icon name="warning" label={t('Warning')} />}
      </span>
      <div class="message">
        <span class="line-source">{hasStack && !isError && <Source id={id} />}</span>
        {count > 1 && <span class="badge">{countText(count)}</span>}
        <ServerTag name={server} />
        {byTime && (
          <span class="tag" title={t('It was printed while this request ran, and may belong to another.')}>
            {t('by time')}
          </span>
        )}
        <span class={classes('message-text', isError && 'error-text')}>{withMasks(text)}</span>
        {locals.map((node) => (
          <Value key={node.name} node={node} path={`${id}/${node.name}/`} />
        ))}
        {hasStack && isError && <Stack id={id} />}
      </div>
    </li>
  );
}

/** What the servers logged and threw for one request. */
export function ServerPart({ row: { id, state } }: { row: RequestRow }) {
  const reveal = isRevealed(id);
  const { value, error } = useRequest(
    () => request('serverEntries', { id, reveal }),
    id,
    [state, serverChanges.value, reveal].join(),
  );
  if (!value) return error ? <p class="note">{error}</p> : null;
  const { entries, omitted, connected } = value;
  if (entries.length === 0 && connected) return <p class="note">{t('Nothing was recorded for this request.')}</p>;
  if (entries.length === 0)
    return (
      <div class="note">
        <p>
          {t(
            "Attach to a Node.js server, then send the request again to see the server's errors and logs. A server in another language is read when it is started in this window's terminal.",
          )}
        </p>
        <Button primary label={t('Attach to Server')} onClick={() => act('command', { name: 'attachServer' })} />
      </div>
    );
  return (
    <>
      <ol class="server-entries">
        {entries.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ol>
      {omitted > 0 && <p class="note">{t('{0} more lines are in the Console.', countText(omitted))}</p>}
    </>
  );
}
