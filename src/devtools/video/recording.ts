import { deferred, within } from '../../base/async';
import { Disposables, type Disposable } from '../../base/events';
import type { Browser } from '../../browser/browser';
import type { Tab } from '../../browser/tab';
import { callScript, installScript } from '../../cdp/injected';
import { inBlankPage } from '../../page/blank-page';
import { PageDocument } from '../../page/document';
import type { Operation, SiteAccess } from '../../page/operation';
import type { EncodedVideo, VideoFormat, VideoFrame } from '../../protocol/capture';

export const VIDEO_LIMITS = { minutes: 5, frames: 2000, megabytes: 150 };
const SIZE = { width: 1440, height: 960 };
const FRAMES_PER_MESSAGE = 40;
const LAST_FRAME_TIMEOUT_MS = 1500;
/** WebCodecs needs a secure context. The page is made up, and no server is asked for it. */
const ENCODING_ORIGIN = 'http://video.web-debug.localhost';

/** The frames of one tab, from its start until it is stopped or reaches a limit. */
export class VideoRecording implements Disposable {
  /** The limit that ended it. */
  endedBy: string | undefined;
  readonly firstFrame = deferred<true>();
  private readonly frames: VideoFrame[] = [];
  private readonly running = new Disposables();
  private startedAt: number | undefined;
  private bytes = 0;
  private view = SIZE;
  private pointer: VideoFrame['pointer'];
  private isRunning = true;
  private restarts = false;

  constructor(
    private readonly tab: Tab,
    sites: SiteAccess,
    readonly callerId: string,
    /** The file that `start` named. */
    readonly path: string | undefined,
  ) {
    const { screencast } = tab.state;
    const timer = setTimeout(() => this.end(`${VIDEO_LIMITS.minutes} minutes`), VIDEO_LIMITS.minutes * 60_000).unref();
    this.running.add(
      { dispose: () => clearTimeout(timer) },
      screencast.watch(SIZE, ({ data, width, height }) => {
        this.view = { width, height };
        if (sites.mayRead(tab.frames.main.siteUrl)) this.add(data);
      }),
      screencast.pointer.on(({ x, y, type }) => {
        // The ring of a press stays until the pointer moves on, or it would last no time at all.
        this.pointer = {
          x: x / this.view.width,
          y: y / this.view.height,
          pressed: type === 'mousePressed' || type === 'mouseReleased',
        };
        if (this.frames.length) this.add();
      }),
    );
  }

  get durationMs(): number {
    return this.frames.at(-1)?.time ?? 0;
  }

  /** Forgets what it has, as soon as there is a new picture to begin with. */
  restart(): void {
    this.restarts = true;
  }

  /** Ends on what the page shows now. Each new viewer gets a frame, but the first may have been on its way already. */
  async finish(): Promise<void> {
    const { tab } = this;
    for (let left = 2; left && this.isRunning && !(tab.dialog ?? tab.pause ?? tab.crashed); left--) {
      const arrived = deferred();
      const viewer = tab.state.screencast.watch(SIZE, () => arrived.resolve());
      await within(LAST_FRAME_TIMEOUT_MS, arrived.promise);
      viewer.dispose();
    }
    this.dispose();
  }

  /** Stops taking frames, and keeps those that it has. */
  dispose(): void {
    if (this.isRunning && this.frames.length) this.push();
    this.isRunning = false;
    this.running.dispose();
  }

  encode(op: Operation, browser: Browser, format: VideoFormat): Promise<EncodedVideo> {
    return inBlankPage(op, browser, ENCODING_ORIGIN, async (own, frame) => {
      const doc = PageDocument.of(frame);
      const sender = doc.sender(own);
      const script = await installScript(sender, { executionContextId: (await doc.mainContext(own)).id }, 'video');
      for (let at = 0; at < this.frames.length; at += FRAMES_PER_MESSAGE)
        await callScript(sender, script, 'video.add', [this.frames.slice(at, at + FRAMES_PER_MESSAGE)]);
      return callScript(sender, script, 'video.encode', [format], { awaitPromise: true });
    });
  }

  private push(data?: string): void {
    const elapsed = Math.round(performance.now() - (this.startedAt ??= performance.now()));
    this.frames.push({
      time: this.frames.length ? Math.max(elapsed, this.durationMs + 1) : 0,
      data,
      pointer: this.pointer,
    });
  }

  private add(data?: string): void {
    if (this.restarts && data) {
      this.frames.length = this.bytes = 0;
      this.startedAt = this.pointer = undefined;
      this.restarts = false;
    }
    this.push(data);
    this.firstFrame.resolve(true);
    this.bytes += data?.length ?? 0;
    if (this.frames.length >= VIDEO_LIMITS.frames) this.end(`${VIDEO_LIMITS.frames} frames`);
    else if (this.bytes >= VIDEO_LIMITS.megabytes * 1024 * 1024) this.end(`${VIDEO_LIMITS.megabytes} MB of frames`);
  }

  private end(limit: string): void {
    this.endedBy = limit;
    this.dispose();
  }
}
