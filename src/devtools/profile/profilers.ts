import type { FrameDocument } from '../../browser/frames';
import type { Tab } from '../../browser/tab';
import type { Emitter } from '../../base/events';
import type { Caller } from '../../browser/ownership';
import type { Coverage } from './coverage';
import type { HeapSummary } from './heap-graph';
import type { Recording } from './recording';

export const MAX_MEASUREMENT_MINUTES = 10;

/** What is being measured in one tab. */
export class Measurements {
  recording: Recording | undefined;
  coverage: Coverage | undefined;
  heap: { summary: HeapSummary; document: FrameDocument } | undefined;
  callerId = '';
  private timer: NodeJS.Timeout | undefined;

  /** Measuring slows the page, so it ends by itself if it is forgotten. */
  touch(callerId: string): void {
    this.callerId = callerId;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.end(), MAX_MEASUREMENT_MINUTES * 60_000).unref();
  }

  end(): void {
    this.recording?.cancel();
    this.coverage?.dispose();
    this.recording = this.coverage = undefined;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.end();
  }
}

/** Every tab's measurements. None outlives its caller. */
export class Profilers {
  private readonly tabs = new Map<Tab, Measurements>();

  constructor({ calls }: { calls: { callerLeft: Emitter<Caller> } }) {
    calls.callerLeft.on(({ id }) =>
      this.tabs.forEach((measurements) => measurements.callerId === id && measurements.dispose()),
    );
  }

  of(tab: Tab, callerId: string): Measurements {
    const measurements = this.tabs.get(tab) ?? new Measurements();
    if (!this.tabs.has(tab)) tab.session.closed.on(() => this.tabs.delete(tab) && measurements.dispose());
    this.tabs.set(tab, measurements);
    measurements.touch(callerId);
    return measurements;
  }

  dispose(): void {
    this.tabs.forEach((measurements) => measurements.dispose());
  }
}
