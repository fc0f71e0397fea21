import type { Tab } from '../browser/tab';
import type { PageContext } from '../tools/definition';
import { renderProblems, watchProblems, type Problems } from './problems';

const sinceLastReport = new WeakMap<Tab, ReturnType<typeof watchProblems>>();

/** Everything up to now has been told. */
export function markReported({ op, services }: PageContext): void {
  sinceLastReport.set(op.tab, watchProblems(services, op.tab));
}

/** The errors and failed requests that came after the tab's last report, as from a late timer or a slow request. */
export async function takeUnreported(context: PageContext): Promise<Problems | undefined> {
  const gathering = sinceLastReport.get(context.op.tab)?.(context.signal);
  markReported(context);
  const { errors, failed_requests, origin } = (await gathering) ?? {};
  return errors || failed_requests ? { errors, failed_requests, origin } : undefined;
}

export function renderUnreported(problems: Problems | undefined): string[] {
  return problems ? ['Since the last report:', ...renderProblems(problems)] : [];
}
