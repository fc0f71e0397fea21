import { Disposables, type Disposable } from '../../base/events';
import type { Tab } from '../../browser/tab';
import type { LiveFrame } from '../../protocol/live';

const QUALITY = 80;
const RETRY_MS = 700;

/** Streams the page, scaled down to fit `size`, until disposed. A page that does not change sends one frame. */
export function streamPage(
  tab: Tab,
  size: { width: number; height: number },
  onFrame: (frame: LiveFrame) => void,
): Disposable {
  const { session } = tab;
  const options = { format: 'jpeg', quality: QUALITY, maxWidth: size.width, maxHeight: size.height } as const;
  let awaitsFrame = true;
  // A stream that starts while a navigation commits is refused, or stays silent.
  const retry = setInterval(() => {
    if (!awaitsFrame || tab.dialog || tab.pause || tab.crashed) return;
    session.post('Page.stopScreencast');
    session.post('Page.startScreencast', options);
  }, RETRY_MS);
  const stop = () => {
    clearInterval(retry);
    tab.streaming = false;
    session.post('Page.stopScreencast');
  };
  const owned = new Disposables();
  owned.add(
    { dispose: stop },
    session.closed.on(stop),
    session.on('Page.screencastFrame', ({ data, metadata, sessionId }) => {
      awaitsFrame = false;
      // Acknowledge at once: Chrome drops frames until then, and a dropped frame may be the last.
      session.post('Page.screencastFrameAck', { sessionId });
      const { deviceWidth, deviceHeight, pageScaleFactor } = metadata;
      onFrame({ data, width: deviceWidth / pageScaleFactor, height: deviceHeight / pageScaleFactor });
    }),
    tab.frames.navigated.on(({ frame, newDocument }) => (awaitsFrame ||= newDocument && !frame.parent)),
  );
  tab.streaming = true;
  session.post('Page.startScreencast', options);
  return owned;
}
