import { Disposables, type Disposable } from '../../base/events';
import type { Tab } from '../../browser/tab';
import type { LiveFrame } from '../../protocol/live';

const QUALITY = 80;

/** Streams the page, scaled down to fit `size`, until disposed. A page that does not change sends one frame. */
export function streamPage(
  tab: Tab,
  size: { width: number; height: number },
  onFrame: (frame: LiveFrame) => void,
): Disposable {
  const { session } = tab;
  const start = () =>
    session.post('Page.startScreencast', {
      format: 'jpeg',
      quality: QUALITY,
      maxWidth: size.width,
      maxHeight: size.height,
    });
  const owned = new Disposables();
  owned.add(
    { dispose: () => (tab.streaming = false) },
    { dispose: () => session.post('Page.stopScreencast') },
    session.on('Page.screencastFrame', ({ data, metadata, sessionId }) => {
      // At once: Chrome drops frames while it waits, and the dropped one may be the last.
      session.post('Page.screencastFrameAck', { sessionId });
      const { deviceWidth, deviceHeight, pageScaleFactor } = metadata;
      onFrame({ data, width: deviceWidth / pageScaleFactor, height: deviceHeight / pageScaleFactor });
    }),
    session.on('Inspector.targetReloadedAfterCrash', start),
  );
  tab.streaming = true;
  start();
  return owned;
}
