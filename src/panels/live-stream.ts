import { deferred } from '../base/async';
import { ignore } from '../base/errors';
import { Disposables, type Disposable } from '../base/events';
import type { Tab, Viewport } from '../browser/tab';
import type { ParamsOf, ResultOf } from '../protocol/panels';

type Size = ParamsOf<'resize'>;

/** Gives the page the panel's size, and its own back afterwards unless an agent has set another since. */
function fitPage(tab: Tab, { width, height, scale }: Size): Disposable {
  const before = tab.viewport;
  const fitted: Viewport = { width, height, deviceScaleFactor: scale, mobile: false };
  tab.setViewport(fitted).catch(ignore);
  return { dispose: () => void (tab.viewport === fitted && tab.setViewport(before).catch(ignore)) };
}

const emulatesSize = ({ state: { emulation } }: Tab) => Boolean(emulation.state.device ?? emulation.state.viewport);

/** The frames of the tab that Live View shows, at the panel's size. */
export class LiveStream implements Disposable {
  private readonly following = new Disposables();
  private readonly fitting = new Disposables();
  private readonly streaming = new Disposables();
  private tab: Tab | undefined;
  private size: Size | undefined;
  private newest: ResultOf<'frame'> | undefined;
  private arrived = deferred();

  constructor(private readonly isVisible: () => boolean) {}

  show(tab: Tab | undefined): void {
    this.following.dispose();
    this.tab = tab;
    this.newest = undefined;
    let wasEmulated = tab && emulatesSize(tab);
    const refit = (changed: Tab) => {
      if (wasEmulated === emulatesSize(changed)) return;
      wasEmulated = !wasEmulated;
      this.layOut();
    };
    if (tab) this.following.add(tab.changed.on(() => refit(tab)));
    this.layOut();
  }

  resize(size: Size): void {
    this.size = size;
    this.layOut();
  }

  async nextFrame(): Promise<ResultOf<'frame'>> {
    while (!this.newest) await (this.arrived = deferred()).promise;
    const frame = this.newest;
    this.newest = undefined;
    return frame;
  }

  /** Streams only while the panel is visible. */
  update(): void {
    const { tab, size } = this;
    this.streaming.dispose();
    if (!tab || !size || !this.isVisible()) return;
    const pixels = { width: Math.ceil(size.width * size.scale), height: Math.ceil(size.height * size.scale) };
    this.streaming.add(
      tab.state.screencast.watch(pixels, (frame) => {
        this.newest = { ...frame, tabId: tab.id };
        this.arrived.resolve();
      }),
    );
  }

  dispose(): void {
    this.show(undefined);
  }

  private layOut(): void {
    const { tab, size } = this;
    this.fitting.dispose();
    if (tab && size?.fit && !emulatesSize(tab)) this.fitting.add(fitPage(tab, size));
    this.update();
  }
}
