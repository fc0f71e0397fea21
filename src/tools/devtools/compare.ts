import fs from 'node:fs/promises';
import { ToolError, ignore, invalidArgs, messageOf } from '../../base/errors';
import { lines, plural } from '../../base/text';
import type { Difference } from '../../devtools/image-diff';
import { inWorker } from '../../base/in-worker';
import { nameOf } from '../../page/aim';
import { elementAtPoint } from '../../page/frame-geometry';
import { refOf } from '../../page/refs';
import { MAX_INLINE_SIDE, capture, type Picture, type Region } from '../../page/screenshot';
import type { Box } from '../../protocol/content-script';
import type { PageContext } from '../definition';

export interface Baseline {
  name: string;
  png: Buffer;
  width: number;
  height: number;
  /** A file holds device pixels, and an earlier result what the model was shown. */
  isFile: boolean;
}

const MAX_PIXELS = 40_000_000;
const MAX_FILE_SIZE = 64 * 1024 * 1024;
const MAX_REGIONS = 5;

/** Reads an earlier screenshot, by its number or its file. */
export async function readBaseline(given: string | number, { services, paths }: PageContext): Promise<Baseline> {
  const id = /^#?(\d+)$/.exec(String(given))?.[1];
  const name = id ? `#${id}` : String(given);
  let png: Buffer;
  if (id) {
    const earlier = services.gallery.captures.get(Number(id));
    if (!earlier)
      throw new ToolError(
        'E_NOT_FOUND',
        `There is no screenshot ${name}`,
        'It may have been dropped. Save a baseline with path.',
      );
    png = Buffer.from(earlier.data, 'base64');
  } else {
    const file = paths.existingFile(name);
    if ((await fs.stat(file)).size > MAX_FILE_SIZE)
      throw new ToolError('E_FILE', `${name} is larger than 64 MB`, 'Compare a smaller part.');
    png = await fs.readFile(file);
  }
  if (png.length < 24 || png.toString('latin1', 1, 4) !== 'PNG')
    throw invalidArgs(
      `${name} is not a PNG, and only that compares exactly`,
      'Save a baseline with a path that ends in .png.',
    );
  const [width, height] = [png.readUInt32BE(16), png.readUInt32BE(20)];
  if (width * height > MAX_PIXELS) throw invalidArgs(`${name} has over 40 million pixels`, 'Compare a smaller part.');
  return { name, png, width, height, isFile: !id };
}

/** Compares a region of the page with a baseline. `inline` is the picture of it that was just taken. */
export async function compareWith(baseline: Baseline, region: Region, inline: Picture, { op }: PageContext) {
  // The baseline's own scale, if it shows the same width. A taller page must not shrink the picture.
  const scales = [baseline.isFile ? region.pixelRatio : inline.width / region.width, 1, region.pixelRatio];
  const scale = scales.find((one) => Math.round(region.width * one) === baseline.width) ?? scales[0] ?? 1;
  if (region.width * region.height * scale ** 2 > MAX_PIXELS)
    throw invalidArgs('This picture has over 40 million pixels', 'Compare a smaller part.');
  const isReusable =
    inline.format === 'png' &&
    inline.width === Math.round(region.width * scale) &&
    inline.height === Math.round(region.height * scale);
  const now = isReusable ? inline : await capture(op, region, scale, 'png');
  const job = { before: baseline.png, after: Buffer.from(now.data, 'base64'), maxSide: MAX_INLINE_SIDE };
  const { changed, total, regions, png } = await inWorker<Omit<Difference, 'picture'> & { png: string }>(
    'image-diff',
    job,
    op.signal,
  ).catch((error: unknown) => {
    op.signal.throwIfAborted();
    throw new ToolError(
      'E_FILE',
      `${baseline.name} could not be read: ${messageOf(error)}`,
      'Save the baseline again.',
    );
  });
  const { cssVisualViewport: scroll } = await op.send('Page.getLayoutMetrics');
  const describe = async (box: Box) => {
    const [x, y, width, height] = [box.x, box.y, box.width, box.height].map((length) => Math.round(length / scale)) as [
      number,
      number,
      number,
      number,
    ];
    const middle = { x: region.x + x + width / 2 - scroll.pageX, y: region.y + y + height / 2 - scroll.pageY };
    const element = await elementAtPoint(op, middle).catch(ignore);
    const summary = await element?.doc.call(op, 'summarize', element.id).catch(ignore);
    const isPage = !element || !summary || ['html', 'body'].includes(summary.tag);
    return { x, y, width, height, element: isPage ? undefined : `${nameOf(summary)} [${refOf(op.tab, element)}]` };
  };
  const comparison = {
    baseline: baseline.name,
    changed_pixels: changed,
    changed_percent: Number(((100 * changed) / total).toPrecision(2)),
    resized:
      now.width === baseline.width && now.height === baseline.height
        ? undefined
        : `${baseline.width}x${baseline.height} to ${now.width}x${now.height}`,
    region_count: regions.length,
    regions: await Promise.all(regions.slice(0, MAX_REGIONS).map(describe)),
  };
  return { comparison, png };
}

export function comparisonLines({
  baseline,
  changed_pixels,
  changed_percent,
  resized,
  region_count,
  regions,
}: Awaited<ReturnType<typeof compareWith>>['comparison']): string {
  if (!changed_pixels) return `It is the same as ${baseline}.`;
  return lines(
    `${changed_percent}% differs from ${baseline}, in ${plural(region_count, 'region')}, red in the second image.`,
    resized && `The size went from ${resized}.`,
    ...regions.map(
      ({ x, y, width, height, element }) => `  ${width}x${height} at ${x},${y}${element ? `: ${element}` : ''}`,
    ),
  );
}
