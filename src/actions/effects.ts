import type { ActionContext, ChangedState } from './context';
import type { PageEffects } from './observer';
import { watchProblems, type Problems } from './problems';
import { watchServers, type ServerEffects } from './server-effects';

/** The data of an action's report, which a JSON result has as `effects`. `report.ts` renders it. */
export interface Effects extends PageEffects, Problems, ServerEffects {
  /** What went wrong after the last report was made, and before this action. */
  earlier?: Problems;
  /** Why a navigation that the page started was stopped. */
  refused_navigation?: string;
  /** The app's state that changed, when the outline did not. */
  state_changes?: ChangedState[];
  /** The names of the WebMCP tools that the page began to offer. */
  offered_tools?: string[];
}

/**
 * Called before the input, to note where things stand. The function that it returns is called after the page has
 * settled, and gives its fields of the report. That needs a short timeout: the page may be paused, or show a dialog.
 */
type Watcher = (context: ActionContext) => () => Promise<Effects>;

const problems: Watcher = ({ services, op, signal }) => {
  const gather = watchProblems(services, op.tab);
  return () => gather(signal);
};

const refusals: Watcher = ({ op, signal }) => {
  const effects: Effects = {};
  const watch = op.tab.state.navigationGuard.refused.on(({ error }) => (effects.refused_navigation = error.problem));
  signal.addEventListener('abort', () => watch.dispose());
  return () => Promise.resolve(effects);
};

const offeredTools: Watcher = ({ op }) => {
  const names = () => op.tab.state.pageTools.list(op).map(({ name }) => name);
  const before = new Set(names());
  return () => {
    const added = names().filter((name) => !before.has(name));
    return Promise.resolve(added.length ? { offered_tools: added } : {});
  };
};

/** The sources of a report, beside the page changes from `ActionObserver`. A new section adds its watcher here. */
const WATCHERS: Watcher[] = [problems, offeredTools, watchServers, refusals];

export function watchEffects(context: ActionContext): () => Promise<Effects> {
  const watches = WATCHERS.map((watch) => watch(context));
  return async () => Object.assign({}, ...(await Promise.all(watches.map((gather) => gather())))) as Effects;
}
