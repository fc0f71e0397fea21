import type { PageContext } from '../tools/definition';
import { renderProblems, watchProblems, type Problems } from './problems';

/** Everything up to now has been told. */
export function markReported({ op, services }: PageContext): void {
  op.tab.state.actionHistory.sinceLastReport = watchProblems(services, op.tab);
}

/** The errors and failed requests that came after the tab's last report, as from a late timer or a slow request. */
export async function takeUnreported(context: PageContext): Promise<Problems | undefined> {
  const gathering = context.op.tab.state.actionHistory.sinceLastReport?.(context.signal);
  markReported(context);
  const { errors, failed_requests, origin } = (await gathering) ?? {};
  return errors || failed_requests ? { errors, failed_requests, origin } : undefined;
}

export function renderUnreported(problems: Problems | undefined): string[] {
  return problems ? ['Since the last report:', ...renderProblems(problems)] : [];
}
