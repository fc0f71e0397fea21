import type { Tab } from '../../browser/tab';
import { Operation } from '../../page/operation';
import type { PageContext, ToolContext } from '../definition';
import { DEFAULT_TIMEOUT_MS } from '../execution';

/** For a tool that finds its own tab, because only some of its actions need one. */
export function inTab(context: ToolContext, tab: Tab, args: object, timeout = DEFAULT_TIMEOUT_MS): PageContext {
  const { signal, sites } = context;
  const deadline = performance.now() + ((args as { timeout?: number }).timeout ?? timeout);
  return { ...context, op: new Operation(tab, { signal, sites, deadline }) };
}

/** The tab that a call names, else the caller's current one, opening one if need be. */
export async function tabOrNew({ services, caller }: ToolContext, id: number | undefined): Promise<Tab> {
  return id === undefined ? services.tabs.ensure(caller) : services.tabs.resolve(caller, id);
}
