import { untilAborted } from '../base/async';
import { clip } from '../base/text';
import { outcomeOf } from '../network/request-fields';
import type { RequestRecord } from '../protocol/monitor';
import type { ServerRecord } from '../protocol/server';
import { keysOf, reachedLocalServer, wasOpenAt, type Tie } from '../server/correlation';
import { gistOf } from '../server/node/recorder';
import { serverView, type ServerView } from '../server/views';
import { positionOf, topFrame } from '../sources/stack';
import type { ActionContext } from './context';

export interface ServerEntry extends ServerView {
  /** The browser's request that it belongs to, and how that ended. */
  request_id?: number;
  outcome?: string;
  /** Only its time ties it to that request. */
  by_time?: true;
  /** It came after the last report, and before this action. */
  earlier?: true;
}

/** What the workspace's servers did during an action. These fields become part of the action's `effects`. */
export interface ServerEffects {
  server?: ServerEntry[];
  server_omitted?: number;
  /** A local server failed, and nothing of it is attached or followed. */
  server_unattached?: true;
}

interface Found {
  record: ServerRecord;
  tie: Tie | undefined;
}

const MAX_SHOWN = { errors: 4, logs: 4 };
const MAX_MESSAGE_LENGTH = { error: 500, log: 200 };
/** Access logs and build notices say nothing that the report does not. */
const ROUTINE =
  /\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b.*\s[1-5]\d\d\b|\b[1-5]\d\d +[A-Z]+ \/|└─ ƒ |\[[1-5]\d\d\]: |\bCompil(ing|ed)\b|\[vite\]|:\d+ (Accepted|Closing)$/;

const isError = ({ record }: Found) => record.level === 'error';

/** An exception that the user's code caught matters if it was logged, or if nothing else explains a failure. */
function isNoise({ record, tie }: Found, all: Found[]): boolean {
  if (record.level !== 'error')
    return !tie || record.level === 'debug' || (!record.frames.length && ROUTINE.test(record.text));
  const isPrintOf = ({ record: other }: Found) =>
    other.type === 'exception' && !other.handled && record.text.includes(gistOf(other.text));
  // A framework may print an exception from another thread or process, outside its request.
  if (record.type === 'output' && all.some((other) => (!tie || other.tie?.request === tie.request) && isPrintOf(other)))
    return true;
  if (!record.handled) return false;
  const siblings = all.filter(
    (other) => tie && other.tie?.request === tie.request && other.record !== record && isError(other),
  );
  if (siblings.some((other) => other.record.type === 'console' && other.record.text.includes(gistOf(record.text))))
    return false;
  return !tie?.request.failed || siblings.some((other) => other.record.type === 'exception' && !other.record.handled);
}

/** Frameworks render a failing component twice, and some servers print a trace twice. */
function withoutRepeats(found: Found[]): Found[] {
  const seen = new Set<string>();
  return found.filter(({ record, tie }) => {
    const top = topFrame(record.frames);
    const key = `${tie?.request.id} ${record.type === 'exception' ? gistOf(record.text) : record.text} ${top && positionOf(top)}`;
    return !seen.has(key) && seen.add(key);
  });
}

/** Leaves out other clients' requests, unless one may be behind a failure that has no other explanation. */
function ofThisTab(found: Found[], requests: RequestRecord[]): Found[] {
  const unexplained = requests.filter(
    (one) => one.failed && !found.some((entry) => entry.tie?.request === one && isError(entry)),
  );
  return found.filter(
    ({ record, tie }) => tie ?? (!record.request || unexplained.some((one) => wasOpenAt(one, record.time))),
  );
}

export function watchServers({ services, op, signal }: ActionContext): () => Promise<ServerEffects> {
  const { servers, monitors, secrets } = services;
  const { actionHistory } = op.tab.state;
  const history = monitors.history(op.tab.id);
  const start = monitors.counters.id;
  const startTime = Date.now();
  const since = actionHistory.lastServerRecord ?? start;
  const isResumed = actionHistory.interrupted !== undefined;
  servers.log.mark();

  const describe = ({ record, tie }: Found): ServerEntry => ({
    ...serverView(record, 'code'),
    message: clip(secrets.maskText(record.text), MAX_MESSAGE_LENGTH[record.level === 'error' ? 'error' : 'log']),
    request_id: tie?.request.id,
    ...(tie && {
      request: `${tie.request.method} ${tie.request.url.replace(/^https?:\/\/[^/]+/, '')}`,
      outcome: outcomeOf(tie.request),
    }),
    by_time: tie?.byTime,
    earlier: (record.id <= start && !isResumed) || undefined,
  });

  return async () => {
    const requests = (history?.requests(start) ?? []).filter(reachedLocalServer);
    await untilAborted(servers.sync(requests), signal);
    const records = servers.log.records(since);
    actionHistory.lastServerRecord = monitors.counters.id;
    const known = records.length ? (history?.requests() ?? []) : [];
    const tieAmongAll = servers.tiesAmong(known);
    const tieAmongCurrent = servers.tiesAmong(known.filter((one) => one.id > start || wasOpenAt(one, startTime, 0)));
    // A request that ended just before this action would make what was printed during it look ambiguous.
    const tieOf = (record: ServerRecord) =>
      tieAmongAll(record) ?? (record.id > start && record.level !== 'error' ? tieAmongCurrent(record) : undefined);
    const all = ofThisTab(
      records.map((record) => ({ record, tie: tieOf(record) })),
      requests,
    );
    const isCurrent = (one: Found) => isResumed || one.record.id > start || (one.tie && isError(one));
    const found = withoutRepeats(all.filter((one) => isCurrent(one) && !isNoise(one, all)));
    const thrownFirst = found
      .filter(isError)
      .sort((a, b) => Number(b.record.type === 'exception') - Number(a.record.type === 'exception'));
    const shown = [
      ...thrownFirst.slice(0, MAX_SHOWN.errors),
      ...found.filter((one) => !isError(one)).slice(0, MAX_SHOWN.logs),
    ];
    const isFollowed = servers.current().some(({ kind }) => kind !== 'process');
    const isUnseen = (one: RequestRecord) => (one.status ?? 0) >= 500 && !keysOf(one).length && !isFollowed;
    return {
      ...(shown.length > 0 && { server: shown.sort((a, b) => a.record.id - b.record.id).map(describe) }),
      ...(found.length > shown.length && { server_omitted: found.length - shown.length }),
      ...(!found.length && requests.some(isUnseen) && { server_unattached: true as const }),
    };
  };
}
