import type { EncodedVideo, VideoFormat, VideoFrame } from '../../protocol/capture';
import { Filmstrip } from './filmstrip';
import { gifWriter, webmWriter } from './writers';

/** Encodes a recording with the browser's own codecs, in a blank page. */

const MAX_WIDTH = { webm: 1920, gif: 800 };
const LAST_FRAME_MS = 500;
const ARROW = 'M0 0 V17 L4.5 13 L7.5 20 L10.5 18.5 L7.5 12 H13 Z';

const frames: VideoFrame[] = [];

function drawPointer(
  context: OffscreenCanvasRenderingContext2D,
  { x, y, pressed }: NonNullable<VideoFrame['pointer']>,
): void {
  context.save();
  context.translate(x * context.canvas.width, y * context.canvas.height);
  if (pressed) {
    context.fillStyle = '#f33a';
    context.beginPath();
    context.arc(0, 0, 14, 0, 2 * Math.PI);
    context.fill();
  }
  Object.assign(context, { fillStyle: '#000', strokeStyle: '#fff', lineWidth: 1.5 });
  context.fill(new Path2D(ARROW));
  context.stroke(new Path2D(ARROW));
  context.restore();
}

const jpegOf = async (base64: string) => (await fetch(`data:image/jpeg;base64,${base64}`)).blob();

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,/, ''));
    reader.readAsDataURL(blob);
  });
}

/** A long recording is too large for one message. */
export function add(more: VideoFrame[]): void {
  frames.push(...more);
}

export async function encode(format: VideoFormat): Promise<EncodedVideo> {
  let image = await createImageBitmap(await jpegOf(frames[0]?.data ?? ''));
  const scale = Math.min(1, MAX_WIDTH[format] / image.width);
  // Video codecs want even sides.
  const [width = 2, height = 2] = [image.width, image.height].map((side) => 2 * Math.ceil((side * scale) / 2));
  const context = new OffscreenCanvas(width, height).getContext('2d', {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;
  const writer = (format === 'gif' ? gifWriter : webmWriter)(context);
  const filmstrip = new Filmstrip(width / height);
  for (const [at, { time, data, pointer }] of frames.entries()) {
    if (data) {
      const source = await jpegOf(data);
      image.close();
      image = await createImageBitmap(source);
      filmstrip.add(time, source, image);
    }
    context.drawImage(image, 0, 0, width, height);
    if (pointer) drawPointer(context, pointer);
    await writer.add(time, (frames[at + 1]?.time ?? time + LAST_FRAME_MS) - time);
  }
  const { picture, times, changed } = await filmstrip.draw();
  return {
    video: await base64Of(await writer.finish()),
    filmstrip: await base64Of(await picture.convertToBlob({ type: 'image/jpeg', quality: 0.85 })),
    width: picture.width,
    height: picture.height,
    times,
    changed,
  };
}
