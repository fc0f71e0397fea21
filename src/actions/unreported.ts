import type { ActionContext } from './context';
import { watchProblems, type Problems } from './problems';

/** Marks every problem so far as reported. */
export function markReported({ op, services }: ActionContext): void {
  op.tab.state.actionHistory.sinceLastReport = watchProblems(services, op.tab);
}

/** The errors and failed requests that came after the tab's last report, as from a late timer or a slow request. */
export async function takeUnreported(context: ActionContext): Promise<Problems | undefined> {
  const gathering = context.op.tab.state.actionHistory.sinceLastReport?.(context.signal);
  markReported(context);
  const { errors, failed_requests, origin } = (await gathering) ?? {};
  return errors || failed_requests ? { errors, failed_requests, origin } : undefined;
}
