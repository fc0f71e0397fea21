import { BoundedBuffer } from '../base/bounded-buffer';
import { Emitter } from '../base/events';
import type { Capture } from '../protocol/capture';

const LIMITS = { count: 100, bytes: 48 * 1024 * 1024 };

/** Recent screenshots, whoever took them. */
export class Gallery {
  readonly added = new Emitter<Capture>();
  readonly captures = new BoundedBuffer<Capture>(LIMITS);
  private lastId = 0;

  add(image: Omit<Capture, 'id' | 'time'>): Capture {
    const capture = { ...image, id: ++this.lastId, time: Date.now() };
    this.captures.put(capture, capture.data.length + (capture.video?.data.length ?? 0));
    this.added.emit(capture);
    return capture;
  }
}
