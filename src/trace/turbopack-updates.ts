import { ignore } from '../base/errors';
import type { Disposable } from '../base/events';
import type { Tab } from '../browser/tab';
import { callScript } from '../cdp/injected';
import type { CdpSession } from '../cdp/session';
import { UPDATE_BINDING, type HeldUpdate } from '../protocol/next-channel';
import { isLibrary } from '../sources/names';
import type { ScriptRewriter } from './script-rewriter';

/** A module in an update, which the page evaluates. */
interface ModuleEntry {
  code: string;
  url: string;
  map: string;
}

const isEntry = (value: unknown): value is ModuleEntry =>
  ['code', 'url', 'map'].every((key) => typeof (value as Record<string, unknown> | null)?.[key] === 'string');

async function rewriteUpdate(message: string, tab: Tab, rewriter: ScriptRewriter): Promise<string> {
  const entries: ModuleEntry[] = [];
  const update: unknown = JSON.parse(message, (_key, value: unknown) => (isEntry(value) && entries.push(value), value));
  for (const entry of entries) {
    const url = new URL(`/_next/${entry.url}`, tab.url).href;
    if (isLibrary(url)) continue;
    const mapUrl = `data:application/json;base64,${Buffer.from(entry.map).toString('base64')}`;
    entry.code = (await rewriter.rewrite({ url, text: entry.code, mapUrl }, tab.state.sources)).text ?? entry.code;
  }
  return JSON.stringify(update);
}

/**
 * Turbopack sends changed modules through its socket, where no response can be rewritten. The page holds each update back
 * and hands it over. `onUntraced` is told of one that ran as it came.
 */
export function traceTurbopackUpdates(
  session: CdpSession,
  tab: Tab,
  rewriter: ScriptRewriter,
  onUntraced: () => void,
): Disposable {
  session.post('Runtime.addBinding', { name: UPDATE_BINDING });
  return session.on('Runtime.bindingCalled', ({ name, payload, executionContextId }) => {
    if (name !== UPDATE_BINDING) return;
    const deliver = async () => {
      const { id, message } = JSON.parse(payload) as HeldUpdate;
      const text = await rewriteUpdate(message, tab, rewriter).catch(ignore);
      const args: [number, string] = [id, text ?? message];
      if (!(await callScript(session, { executionContextId }, 'turbopack-updates.deliver', args)) || !text)
        onUntraced();
    };
    deliver().catch(ignore);
  });
}
