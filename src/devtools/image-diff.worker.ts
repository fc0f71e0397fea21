import { parentPort, workerData } from 'node:worker_threads';
import { PNG } from 'pngjs';
import { compareImages, shrink } from './image-diff';

const { before, after, maxSide } = workerData as { before: Uint8Array; after: Uint8Array; maxSide: number };
const { picture, ...difference } = compareImages(PNG.sync.read(Buffer.from(before)), PNG.sync.read(Buffer.from(after)));
const { width, height, data } = shrink(picture, maxSide);
const png = Object.assign(new PNG({ width, height }), { data: Buffer.from(data) });
parentPort?.postMessage({
  ...difference,
  png: PNG.sync.write(png, { filterType: 0, deflateLevel: 3 }).toString('base64'),
});
