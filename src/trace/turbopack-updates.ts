import { SerialQueue } from '../base/async';
import { ignore } from '../base/errors';
import { Disposables, type Disposable } from '../base/events';
import type { Tab } from '../browser/tab';
import { callScript } from '../cdp/injected';
import { NEXT_CHANNEL, isTurbopackUpdate } from '../protocol/next-channel';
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

/** Turbopack sends changed modules through its socket, where no response can be rewritten. The page waits for these instead. */
export function traceTurbopackUpdates(tab: Tab, rewriter: ScriptRewriter): Disposable {
  const { session, frames } = tab;
  const channels = new Set<string>();
  const queue = new SerialQueue();
  const owned = new Disposables();
  owned.add(
    session.on('Network.webSocketCreated', ({ requestId, url }) => NEXT_CHANNEL.test(url) && channels.add(requestId)),
    session.on('Network.webSocketClosed', ({ requestId }) => channels.delete(requestId)),
    session.on('Network.webSocketFrameReceived', ({ requestId, response: { payloadData: message } }) => {
      if (!channels.has(requestId) || !isTurbopackUpdate(message)) return;
      const deliver = async () => {
        const text = await rewriteUpdate(message, tab, rewriter).catch(() => message);
        const worlds = frames.main.subtree().flatMap((frame) => (frame.session === session && frame.context) || []);
        for (const { id } of worlds)
          await callScript(session, { executionContextId: id }, 'turbopack-updates.deliver', [message.length, text]);
      };
      queue.run(deliver).catch(ignore);
    }),
  );
  return owned;
}
