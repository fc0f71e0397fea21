import type { Box } from '../protocol/content-script';

export interface Pixels {
  width: number;
  height: number;
  /** RGBA. */
  data: Uint8Array;
}

export interface Difference {
  changed: number;
  total: number;
  /** The changed areas, largest first. */
  regions: Box[];
  /** The later picture faded, with what changed in red. */
  picture: Pixels;
}

// Smaller differences in a channel are rounding, which nobody can see.
const TOLERANCE = 6;
// Changes in neighbouring cells of this size are one region.
const CELL = 16;

/** Compares two pictures from their top left corners. What only one of them covers counts as changed. */
export function compareImages(before: Pixels, after: Pixels): Difference {
  const [width, height] = [Math.max(before.width, after.width), Math.max(before.height, after.height)];
  const data = new Uint8Array(width * height * 4).fill(255);
  const across = Math.ceil(width / CELL) + 1;
  const cells = new Map<number, [left: number, top: number, right: number, bottom: number]>();
  const offsetIn = (image: Pixels, x: number, y: number) =>
    x < image.width && y < image.height ? (y * image.width + x) * 4 : -1;
  let changed = 0;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const [a, b, out] = [offsetIn(before, x, y), offsetIn(after, x, y), (y * width + x) * 4];
      let differs = a < 0 || b < 0;
      for (let channel = 0; channel < 3 && !differs; channel++)
        differs = Math.abs((before.data[a + channel] ?? 0) - (after.data[b + channel] ?? 0)) > TOLERANCE;
      if (!differs) {
        data.fill(191 + ((after.data[b + 1] ?? 0) >> 2), out, out + 3);
        continue;
      }
      changed++;
      data[out + 1] = data[out + 2] = 0;
      const key = Math.floor(y / CELL) * across + Math.floor(x / CELL);
      const cell = cells.get(key);
      if (cell) [cell[0], cell[2], cell[3]] = [Math.min(cell[0], x), Math.max(cell[2], x), y];
      else cells.set(key, [x, y, x, y]);
    }
  }

  const regions: Box[] = [];
  for (const first of cells.keys()) {
    let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
    for (const pending = [first]; pending.length;) {
      const key = pending.pop() ?? 0;
      const cell = cells.get(key);
      if (!cell) continue;
      cells.delete(key);
      [left, top, right, bottom] = [
        Math.min(left, cell[0]),
        Math.min(top, cell[1]),
        Math.max(right, cell[2]),
        Math.max(bottom, cell[3]),
      ];
      for (const down of [-across, 0, across]) pending.push(key + down - 1, key + down, key + down + 1);
    }
    regions.push({ x: left, y: top, width: right - left + 1, height: bottom - top + 1 });
  }
  regions.sort((a, b) => b.width * b.height - a.width * a.height);
  return { changed, total: width * height, regions, picture: { width, height, data } };
}

/** The picture at a whole fraction of its size, keeping the reddest pixel of each block so that no change is lost. */
export function shrink({ width, height, data }: Pixels, maxSide: number): Pixels {
  const factor = Math.ceil(Math.max(width, height) / maxSide);
  if (factor === 1) return { width, height, data };
  const small = { width: Math.ceil(width / factor), height: Math.ceil(height / factor) };
  const result = new Uint8Array(small.width * small.height * 4).fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const [from, to] = [(y * width + x) * 4, (Math.floor(y / factor) * small.width + Math.floor(x / factor)) * 4];
      if ((data[from + 1] ?? 0) < (result[to + 1] ?? 0)) result.set(data.subarray(from, from + 3), to);
    }
  }
  return { ...small, data: result };
}
