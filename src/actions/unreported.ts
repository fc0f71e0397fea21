import type { ActionContext } from './context';
import { watchProblems, type Problems } from './problems';

const MAX_KEPT = 6;

/** Marks every problem so far as reported. */
export function markReported({ op, services }: ActionContext): void {
  op.tab.state.actionHistory.sinceLastReport = watchProblems(services, op.tab);
}

function joined(...parts: (Problems | undefined)[]): Problems | undefined {
  const [errors, failed] = [
    parts.flatMap((part) => part?.errors ?? []),
    parts.flatMap((part) => part?.failed_requests ?? []),
  ];
  if (!errors.length && !failed.length) return undefined;
  const omitted = (kind: 'errors' | 'failed_requests', count: number) =>
    parts.reduce((sum, part) => sum + (part?.omitted?.[kind] ?? 0), Math.max(0, count - MAX_KEPT)) || undefined;
  const counts = {
    errors: omitted('errors', errors.length),
    failed_requests: omitted('failed_requests', failed.length),
  };
  return {
    errors: errors.length ? errors.slice(0, MAX_KEPT) : undefined,
    failed_requests: failed.length ? failed.slice(0, MAX_KEPT) : undefined,
    omitted: (counts.errors ?? counts.failed_requests) ? counts : undefined,
    origin: parts.find((part) => part?.origin)?.origin,
  };
}

/** Keeps for the next report what an action took and could not tell. */
export function carryOver({ op }: ActionContext, problems: Problems | undefined): void {
  const history = op.tab.state.actionHistory;
  history.carried = joined(problems, history.carried);
}

/** The errors and failed requests that came after the tab's last report, as from a late timer or a slow request. */
export async function takeUnreported(context: ActionContext): Promise<Problems | undefined> {
  const history = context.op.tab.state.actionHistory;
  const { carried } = history;
  // Not the call's signal: what it takes is carried over even if the call is cancelled.
  const gathering = history.sinceLastReport?.(new AbortController().signal);
  history.carried = undefined;
  markReported(context);
  const late = await gathering;
  // The state of the build has its own notice, since by now it may have ended.
  return joined(carried, { ...late, errors: late?.errors?.filter(({ type }) => type !== 'build') });
}
