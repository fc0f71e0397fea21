import { GIFEncoder, applyPalette, quantize } from 'gifenc';
import { ArrayBufferTarget, Muxer } from 'webm-muxer';

const BITRATE = 2_000_000;
const KEY_FRAME_MS = 3000;
/** Browsers show a GIF's frame for 100 ms if it asks for less than this. */
const MIN_GIF_DELAY_MS = 20;

export interface Writer {
  /** Adds what the canvas shows. */
  add(time: number, duration: number): Promise<void> | void;
  finish(): Promise<Blob> | Blob;
}

export function webmWriter({ canvas }: OffscreenCanvasRenderingContext2D): Writer {
  const { width, height } = canvas;
  const muxer = new Muxer({ target: new ArrayBufferTarget(), video: { codec: 'V_VP8', width, height } });
  let failure: Error | undefined;
  const encoder = new VideoEncoder({
    output: (chunk, metadata) => muxer.addVideoChunk(chunk, metadata),
    error: (error) => (failure = error),
  });
  encoder.configure({ codec: 'vp8', width, height, bitrate: BITRATE });
  let keyFrameAt = -Infinity;
  return {
    async add(time, duration) {
      if (failure) throw failure;
      const keyFrame = time - keyFrameAt >= KEY_FRAME_MS;
      if (keyFrame) keyFrameAt = time;
      const frame = new VideoFrame(canvas, { timestamp: time * 1000, duration: duration * 1000 });
      encoder.encode(frame, { keyFrame });
      frame.close();
      if (encoder.encodeQueueSize > 4)
        await new Promise((resolve) => encoder.addEventListener('dequeue', resolve, { once: true }));
    },
    async finish() {
      await encoder.flush();
      muxer.finalize();
      return new Blob([muxer.target.buffer]);
    },
  };
}

export function gifWriter(context: OffscreenCanvasRenderingContext2D): Writer {
  const { width, height } = context.canvas;
  const encoder = GIFEncoder();
  return {
    add(_time, duration) {
      const { data } = context.getImageData(0, 0, width, height);
      const palette = quantize(data, 256);
      encoder.writeFrame(applyPalette(data, palette), width, height, {
        palette,
        delay: Math.max(MIN_GIF_DELAY_MS, duration),
      });
    },
    finish() {
      encoder.finish();
      return new Blob([encoder.bytes()]);
    },
  };
}
