import { clip, plural } from '../base/text';
import { serverLabel, serverLines } from '../server/views';
import type { Effects } from './effects';
import type { ServerEntry } from './server-effects';

const timing = ({ by_time, earlier }: ServerEntry) =>
  earlier ? ' (before this action)' : by_time ? ' (going by its time)' : '';

/** The lines that go under a failed request. */
export function serverLinesOf(requestId: number, { server = [] }: Pick<Effects, 'server'>): string[] {
  return server
    .filter((entry) => entry.request_id === requestId)
    .flatMap((entry) => serverLines(`${serverLabel(entry)}${timing(entry)}: `, entry))
    .map((line) => `  ${line}`);
}

/** The server's entries that no failed request shows. */
export function renderServerEffects(effects: Effects): string[] {
  const { server = [], failed_requests: failed = [], server_omitted: omitted, server_unattached: unattached } = effects;
  const where = ({ request, request_id: id, outcome, level }: ServerEntry) => {
    if (!request) return '';
    if (!id) return ` in another client's or server's ${clip(request, 100)}`;
    return level === 'error' ? ` in #${id} ${clip(request, 100)} ${outcome}` : ` in #${id}`;
  };
  return [
    ...server
      .filter((entry) => !failed.some(({ id }) => id === entry.request_id))
      .flatMap((entry) => serverLines(`${serverLabel(entry)}${where(entry)}${timing(entry)}: `, entry)),
    ...(omitted ? [`${plural(omitted, 'more server entry', 'more server entries')}: see server log`] : []),
    ...(unattached ? ["For the server's own error and line, call server attach and act again."] : []),
  ];
}
