import * as z from 'zod';
import { invalidArgs } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import { lines } from '../../base/text';
import { checkNotHeld } from '../../browser/takeover';
import { emulationOf } from '../../devtools/emulation';
import { locate } from '../../page/locate';
import {
  MAX_SAVED_SIDE,
  atViewport,
  capture,
  captureInline,
  regionOf,
  withPaneUnrolled,
  withRefsDrawn,
  type HiddenContent,
  type Format,
  type Region,
} from '../../page/screenshot';
import { mainDocument } from '../../page/document';
import { definePageTool, type PageContext } from '../definition';
import { compareWith, comparisonLines, readBaseline } from '../devtools/compare';
import { abridged } from '../schema';
import { optionalTarget } from './arguments';

const side = z.int().min(50).optional();
const box = z.object({
  x: z.number(),
  y: z.number(),
  width: z.number().min(1).max(MAX_SAVED_SIDE),
  height: z.number().min(1).max(MAX_SAVED_SIDE),
});
const schema = z.object({
  full_page: z.boolean().default(false),
  width: side.describe('Viewport size for this picture'),
  height: side,
  ...optionalTarget,
  clip: abridged(box.optional(), 'In the viewport', 'x', 'y', 'width', 'height'),
  format: z.enum(['png', 'jpeg']).optional(),
  path: z.string().min(1).optional().describe('Also save here'),
  annotate: z.boolean().optional().describe('Draw refs'),
  compare_to: z
    .union([z.string().min(1), z.int()])
    .optional()
    .describe('Earlier #id or PNG'),
});
type Args = z.output<typeof schema>;

const EXTENSIONS = { png: ['.png'], jpeg: ['.jpg', '.jpeg'] };
// Scaled to fit, a page taller than this many times its width could no longer be read.
const MAX_INLINE_ASPECT_RATIO = 5;

const formatOf = ({ format, path = '' }: Args): Format => format ?? (/\.jpe?g$/i.test(path) ? 'jpeg' : 'png');

async function takePictures(args: Args, file: string | undefined, context: PageContext) {
  const { op } = context;
  const { selector, compare_to } = args;
  // These scroll the page, draw in it, or resize it for a moment.
  const checkUndisturbed = () =>
    checkNotHeld(op.tab, context.caller, 'A plain screenshot of the viewport still works.');
  if (selector !== undefined || args.annotate) checkUndisturbed();
  const baseline = compare_to === undefined ? undefined : await readBaseline(compare_to, context);
  const format = formatOf(args);
  const part = selector === undefined ? (args.full_page ? 'page' : args.clip) : await locate(op, { ...args, selector });
  const region = await regionOf(op, part);
  if (region.beyondViewport) checkUndisturbed();
  const top = (height: number): Region => ({
    ...region,
    width: Math.min(region.width, MAX_SAVED_SIDE),
    height: Math.min(region.height, Math.floor(height)),
  });
  const shown = top(Math.max(region.width, 1280) * MAX_INLINE_ASPECT_RATIO);
  const take = async () => {
    const inline = await captureInline(op, shown, format);
    const kept = top(MAX_SAVED_SIDE / region.pixelRatio);
    const isOriginal =
      inline.format === format &&
      inline.width === Math.round(kept.width * region.pixelRatio) &&
      shown.height === kept.height;
    return {
      inline,
      diff: baseline && (await compareWith(baseline, baseline.isFile ? kept : shown, inline, context)),
      saved: file === undefined ? undefined : isOriginal ? inline : await capture(op, kept, region.pixelRatio, format),
    };
  };
  return { region, shown, ...(await (args.annotate ? withRefsDrawn(op, region, take) : take())) };
}

export const screenshot = definePageTool({
  name: 'screenshot',
  title: 'Take Screenshot',
  toolset: 'core',
  description: 'Picture of the viewport, the full page or an element. To read or act, read_page is cheaper.',
  schema,
  // Resizing the viewport must not happen under another action.
  tab: ({ width, height }) => (width === undefined && height === undefined ? 'read' : 'act'),
  check({ full_page, selector, clip }) {
    if ([full_page, selector, clip].filter(Boolean).length > 1)
      throw invalidArgs('full_page, selector and clip are alternatives', 'Give at most one.');
  },
  announce: ({ selector, full_page }) =>
    `Taking a screenshot${selector ? ` of ${selector}` : full_page ? ' of the whole page' : ''}`,
  needs: ({ path }) => ({ actsInTab: false, writes: path === undefined ? [] : [path] }),
  async run(args, context) {
    const { op, paths, services, caller } = context;
    const file = args.path === undefined ? undefined : paths.writable(args.path, EXTENSIONS[formatOf(args)]);
    const max = services.settings().maxResolution;
    const takeAsItIs = () => takePictures(args, file, context);
    const take = (): Promise<Awaited<ReturnType<typeof takePictures>> & { scroller?: HiddenContent }> =>
      args.full_page ? withPaneUnrolled(op, takeAsItIs) : takeAsItIs();
    const resize = async () => {
      const view = await mainDocument(op).call(op, 'viewport');
      const size = {
        width: Math.min(args.width ?? view.width, max.width),
        height: Math.min(args.height ?? view.height, max.height),
      };
      return atViewport(op, size, take);
    };

    const [{ title }, { inline, saved, region, shown, diff, scroller }] = await Promise.all([
      mainDocument(op).call(op, 'status'),
      (args.width ?? args.height) ? resize() : take(),
    ]);
    if (file && saved) await writeFileAtomic(file, Buffer.from(saved.data, 'base64'));

    const { width, height, format } = inline;
    const image = { mimeType: `image/${format}` as const, data: inline.data };
    const { id } = services.gallery.add({
      ...image,
      width,
      height,
      title,
      tabId: op.tab.id,
      url: services.secrets.maskText(op.tab.url),
      caller: caller.label,
    });
    context.attachImage(image);
    if (diff?.comparison.changed_pixels) context.attachImage({ mimeType: 'image/png', data: diff.png });
    return {
      url: op.tab.url,
      id,
      format,
      width,
      height,
      full_page: args.full_page,
      /** Image pixels for each CSS pixel. */
      scale: Number((width / shown.width).toFixed(3)),
      /** In CSS pixels: how much was captured, and how much there is. */
      shown_height: shown.height,
      total_height: region.height,
      scroller,
      capped:
        (args.width ?? 0) > max.width || (args.height ?? 0) > max.height ? `${max.width}x${max.height}` : undefined,
      path: file,
      comparison: diff?.comparison,
      emulation: emulationOf(op.tab),
      saved: saved && { width: saved.width, height: saved.height },
    };
  },
  render: ({
    id,
    format,
    width,
    height,
    scale,
    shown_height,
    total_height,
    scroller,
    path,
    saved,
    comparison,
    emulation,
    capped,
  }) =>
    lines(
      `Screenshot #${id}, ${width}x${height} ${format.toUpperCase()}${scale === 1 ? '' : `, at ${scale} of the page's CSS pixels`}.`,
      shown_height < total_height &&
        `It shows the top ${shown_height} of ${total_height} px. For the rest give clip, selector or path.`,
      scroller &&
        `${scroller.label} [${scroller.ref}] scrolls by itself, and ${scroller.hidden_height} px of it are not shown. Scroll it with mouse_action.`,
      capped && `The size asked for was cut to the maximum resolution, ${capped}.`,
      emulation && `Emulating ${emulation}.`,
      comparison && comparisonLines(comparison),
      saved && `Saved ${saved.width}x${saved.height} to ${path}`,
    ),
});
