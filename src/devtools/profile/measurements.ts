import type { FrameDocument } from '../../browser/frames';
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
