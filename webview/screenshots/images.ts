import type { CaptureRow } from '../../src/protocol/panels';
import { request } from '../ui/host';
import { useRequest } from '../ui/use-request';

const addresses = new Map<number, Promise<string>>();
// One at a time, so that a full gallery does not hold up the extension host.
let queue: Promise<unknown> = Promise.resolve();

function addressOf({ id, mimeType }: CaptureRow): Promise<string> {
  const address =
    addresses.get(id) ??
    queue.then(() => request('captureImage', { id })).then((data) => `data:${mimeType};base64,${data}`);
  if (!addresses.has(id)) queue = address.catch(() => undefined);
  addresses.set(id, address);
  return address;
}

export const useImage = (capture: CaptureRow) => useRequest(() => addressOf(capture), capture.id).value;

export function keepOnly(captures: readonly CaptureRow[]): void {
  for (const id of addresses.keys()) if (!captures.some((capture) => capture.id === id)) addresses.delete(id);
}

export async function canvasOf(capture: CaptureRow): Promise<OffscreenCanvas> {
  const image = new Image();
  image.src = await addressOf(capture);
  await image.decode();
  const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight);
  canvas.getContext('2d')?.drawImage(image, 0, 0);
  return canvas;
}

/** The clipboard takes only PNG. */
export async function copyImage(capture: CaptureRow): Promise<void> {
  const png = canvasOf(capture).then((canvas) => canvas.convertToBlob());
  await navigator.clipboard.write([new ClipboardItem({ 'image/png': png })]);
}
