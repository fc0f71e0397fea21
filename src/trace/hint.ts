import { within } from '../base/async';
import { isReloadChannel } from '../monitors/build-errors';
import type { Monitors } from '../monitors/monitors';
import type { Operation } from '../page/operation';
import { isLibrary, isLocal } from '../sources/names';

const MAX_CHECKED_SCRIPTS = 3;
const TIMEOUT_MS = 1000;

export const TRACE_HINT = 'To see what stopped it, call trace with action=calls.';

/** A quick guess, without any source map, that a page runs the workspace's code: it has a dev server, or a script that is a file there. */
export async function looksTraceable(op: Operation, monitors: Monitors): Promise<boolean> {
  const { tab } = op;
  const history = monitors.history(tab.id);
  if (!history || !isLocal(tab.url)) return false;
  const requests = history.requests(history.pageStart);
  if (requests.some(({ url }) => isReloadChannel(url))) return true;
  const scripts = requests.filter(({ resourceType, url }) => resourceType === 'script' && !isLibrary(url));
  const files = scripts
    .slice(0, MAX_CHECKED_SCRIPTS)
    .map(({ url }) => monitors.sources.workspace.locate(new URL(url).pathname, undefined, true));
  return (await within(Math.min(TIMEOUT_MS, op.remaining() / 2), Promise.all(files)))?.some(Boolean) ?? false;
}
