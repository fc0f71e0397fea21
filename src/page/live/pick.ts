import { deferred } from '../../base/async';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import { clip, lines, quote } from '../../base/text';
import type { Tab } from '../../browser/tab';
import { Handle } from '../../cdp/injected';
import type { CdpSession } from '../../cdp/session';
import type { ElementPick, PickedElement } from '../../protocol/live';
import { callHelper } from './helpers';

export const highlightConfig = {
  showInfo: true,
  contentColor: { r: 59, g: 142, b: 234, a: 0.35 },
  paddingColor: { r: 110, g: 190, b: 110, a: 0.35 },
  marginColor: { r: 240, g: 170, b: 90, a: 0.35 },
};

/** Lets the user point at an element, in the browser's window or through forwarded input. Undefined if they cancel. */
export async function pickElement(tab: Tab, signal: AbortSignal): Promise<PickedElement | undefined> {
  const picked = deferred<{ session: CdpSession; backendNodeId: number } | undefined>();
  const cancel = () => picked.resolve(undefined);
  const owned = new Disposables();
  signal.addEventListener('abort', cancel, { once: true });
  owned.add(
    tab.session.closed.on(cancel),
    tab.frames.navigated.on(({ frame, newDocument }) => newDocument && !frame.parent && cancel()),
    tab.eachTarget(({ session, type }) => {
      if (type !== 'page' && type !== 'iframe') return;
      owned.add(
        session.on('Overlay.inspectNodeRequested', ({ backendNodeId }) => picked.resolve({ session, backendNodeId })),
        session.on('Overlay.inspectModeCanceled', cancel),
        {
          dispose() {
            session.post('Overlay.setInspectMode', { mode: 'none', highlightConfig });
            session.post('Overlay.disable');
          },
        },
      );
      session.post('DOM.enable');
      session.post('Overlay.enable');
      session.post('Overlay.setInspectMode', { mode: 'searchForNode', highlightConfig });
    }),
  );
  const node = await picked.promise;
  owned.dispose();
  if (!node) return undefined;

  const { session, backendNodeId } = node;
  // The page may have navigated since the click.
  const objectId = (await session.send('DOM.resolveNode', { backendNodeId }).catch(ignore))?.object.objectId;
  if (!objectId) return undefined;
  const object = new Handle(objectId);
  const element = await callHelper({ session, object }, 'live.describeElement', object);
  session.post('Runtime.releaseObject', { objectId });
  return element;
}

/** Picks as an agent reads them. */
export function picksText(picks: Omit<ElementPick, 'id'>[], pageUrl: string): string {
  const entry = ({ selector, comment, source, component, html, url }: (typeof picks)[number], at: number) =>
    lines(
      `${at + 1}. selector: ${clip(selector, 500)}`,
      comment.trim() && `   the user's comment: ${quote(comment.trim(), comment.length + 1)}`,
      `   source: ${source ?? 'not known'}`,
      component && `   component: ${component}`,
      url !== pageUrl && `   picked at: ${clip(url, 200)}`,
      `   html: ${html}`,
    );
  return lines(...picks.map(entry));
}
