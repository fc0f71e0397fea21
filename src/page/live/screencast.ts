import { ignore } from '../../base/errors';
import { Disposables, Emitter, type Disposable } from '../../base/events';
import type { Tab } from '../../browser/tab';
import type { LiveFrame } from '../../protocol/live';

const QUALITY = 80;
const RETRY_MS = 700;

interface Viewer {
  size: { width: number; height: number };
  onFrame(frame: LiveFrame): void;
}

/** A tab has one screencast, which Live View and a video recording share. It is as large as the largest of them wants. */
export class Screencast implements Disposable {
  /** A mouse event was sent to the page. Frames do not show the pointer. */
  readonly pointer = new Emitter<{ x: number; y: number; type: string }>();
  private readonly viewers = new Set<Viewer>();
  private readonly running = new Disposables();
  private awaitsFrame = true;
  /** The browser's zoom of the page. A frame's size is given without it, and input is measured with it. */
  private zoom = 1;

  constructor(private readonly tab: Tab) {}

  /** Streams the page, scaled down to fit `size`, until disposed. A page that does not change sends one frame. */
  watch(size: Viewer['size'], onFrame: Viewer['onFrame']): Disposable {
    const viewer = { size, onFrame };
    if (!this.viewers.size) this.listen();
    this.viewers.add(viewer);
    this.restart();
    return { dispose: () => this.viewers.delete(viewer) && !this.viewers.size && this.dispose() };
  }

  dispose(): void {
    this.viewers.clear();
    this.running.dispose();
  }

  private restart(): void {
    const { session } = this.tab;
    const largest = (side: 'width' | 'height') => Math.max(...[...this.viewers].map(({ size }) => size[side]));
    this.awaitsFrame = true;
    session.post('Page.stopScreencast');
    session.post('Page.startScreencast', {
      format: 'jpeg',
      quality: QUALITY,
      maxWidth: largest('width'),
      maxHeight: largest('height'),
    });
  }

  private async readZoom(): Promise<void> {
    const metrics = await this.tab.session.send('Page.getLayoutMetrics').catch(ignore);
    const zoom = metrics?.cssVisualViewport.zoom ?? this.zoom;
    if (zoom === this.zoom) return;
    this.zoom = zoom;
    if (this.viewers.size) this.restart();
  }

  private listen(): void {
    const { tab } = this;
    const { session } = tab;
    // A stream that starts while a navigation commits is refused, or stays silent.
    const retry = setInterval(
      () => this.awaitsFrame && !(tab.dialog ?? tab.pause ?? tab.crashed) && this.restart(),
      RETRY_MS,
    );
    const stop = () => {
      clearInterval(retry);
      tab.streaming = false;
      session.post('Page.stopScreencast');
    };
    this.running.add(
      { dispose: stop },
      session.on('Page.screencastFrame', ({ data, metadata, sessionId }) => {
        this.awaitsFrame = false;
        // Acknowledge at once: Chrome drops frames until then, and a dropped frame may be the last.
        session.post('Page.screencastFrameAck', { sessionId });
        const { deviceWidth, deviceHeight, pageScaleFactor } = metadata;
        const scale = pageScaleFactor * this.zoom;
        for (const viewer of this.viewers)
          viewer.onFrame({ data, width: deviceWidth / scale, height: deviceHeight / scale });
      }),
      // Zooming resizes the frame, and each site has its own zoom.
      session.on('Page.frameResized', () => void this.readZoom()),
      session.on('Page.domContentEventFired', () => void this.readZoom()),
      tab.frames.navigated.on(({ frame, newDocument }) => (this.awaitsFrame ||= newDocument && !frame.parent)),
    );
    tab.streaming = true;
    void this.readZoom();
  }
}
