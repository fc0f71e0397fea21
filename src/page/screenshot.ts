import type { Protocol } from 'devtools-protocol';
import { within } from '../base/async';
import { ToolError, ignore, invalidArgs } from '../base/errors';
import type { Box, InnerScroller } from '../protocol/content-script';
import { mainDocument, type PageElement } from './document';
import { toPageBox, withPageBoxes } from './frame-geometry';
import type { Operation } from './operation';
import { flatten, snapshot } from './outline/snapshot';
import { refOf } from './refs';
import { setCssViewport } from './zoom';

export type Format = 'png' | 'jpeg';

export interface Picture {
  data: string;
  format: Format;
  width: number;
  height: number;
}

/** A part of the page, in CSS pixels from the corner of the document. */
export interface Region extends Box {
  /** Part of it lies outside the viewport. */
  beyondViewport: boolean;
  /** Device pixels for each CSS pixel, the page zoom included. */
  pixelRatio: number;
  zoom: number;
}

export const MAX_INLINE_SIDE = 2000;
const MAX_INLINE_BASE64_SIZE = 1_000_000;
// JPEG comes back empty beyond 65,000 pixels, and memory runs short sooner.
export const MAX_SAVED_SIDE = 32_000;
const JPEG_QUALITIES = [80, 55, 30];
const STALL_MS = 400;
const CAPTURE_TIMEOUT_MS = 15_000;
const MAX_MARKS = 300;
const MAX_UNROLLED_HEIGHT = 16_000;

/** `part` is the whole page, an element, a box of the viewport, or the viewport itself. */
export async function regionOf(op: Operation, part: 'page' | PageElement | Box | undefined): Promise<Region> {
  let box = typeof part === 'object' && !('doc' in part) ? part : undefined;
  if (typeof part === 'object' && 'doc' in part) {
    await part.doc.call(op, 'scrollIntoView', part.id, false);
    if (part.doc.frame.parent && !op.tab.pause) await mainDocument(op).call(op, 'nextFrames', 3);
    const [own, toPage] = await Promise.all([part.doc.call(op, 'shownBox', part.id), toPageBox(op, part.doc.frame)]);
    box = toPage(own);
  }
  const [{ cssVisualViewport, cssContentSize }, view] = await Promise.all([
    op.send('Page.getLayoutMetrics'),
    mainDocument(op).call(op, 'viewport'),
  ]);
  const { pageX, pageY, scale, zoom = 1 } = cssVisualViewport;
  const [width, height] = [view.width / Math.max(1, scale), view.height / Math.max(1, scale)];
  if (part === 'page')
    box = {
      x: -pageX,
      y: -pageY,
      width: Math.max(cssContentSize.width, cssVisualViewport.clientWidth),
      height: Math.max(cssContentSize.height, height),
    };
  box ??= { x: 0, y: 0, width, height };
  if (
    box.x + pageX >= Math.max(cssContentSize.width, width) ||
    box.y + pageY >= Math.max(cssContentSize.height, height)
  ) {
    throw invalidArgs(
      'That part lies outside the page',
      `The page is ${cssContentSize.width}x${cssContentSize.height}, and the viewport is at ${pageX},${pageY}.`,
    );
  }
  return {
    x: Math.max(0, Math.floor(box.x + pageX)),
    y: Math.max(0, Math.floor(box.y + pageY)),
    width: Math.max(1, Math.ceil(box.width)),
    height: Math.max(1, Math.ceil(box.height)),
    beyondViewport: box.x < 0 || box.y < 0 || box.x + box.width > width + 1 || box.y + box.height > height + 1,
    pixelRatio: view.pixelRatio,
    zoom,
  };
}

/** A background tab in the user's browser paints no frames until a screencast is running. */
async function captureEvenIfHidden(op: Operation, request: Protocol.Page.CaptureScreenshotRequest): Promise<string> {
  const { session } = op.tab;
  const capture = op.send('Page.captureScreenshot', request);
  let reply = await within(STALL_MS, capture);
  if (!reply) {
    const watching = !op.tab.streaming;
    if (watching) session.post('Page.startScreencast', { maxWidth: 16, maxHeight: 16 });
    reply = await within(CAPTURE_TIMEOUT_MS, capture).finally(
      () => watching && !op.tab.streaming && session.post('Page.stopScreencast'),
    );
  }
  if (reply?.data) return reply.data;
  throw new ToolError(
    'E_TIMEOUT',
    'The browser drew no picture of the tab',
    'If its window is minimised or the screen is locked, bring it back. Or capture a smaller part.',
  );
}

/** `scale` is image pixels for each CSS pixel. */
export async function capture(
  op: Operation,
  region: Region,
  scale: number,
  format: Format,
  quality = JPEG_QUALITIES[0],
): Promise<Picture> {
  const { beyondViewport, pixelRatio, zoom } = region;
  // A clip is in device-independent pixels, and Chrome truncates its size.
  const whole = (length: number) => Math.max(1, Math.round(length * zoom));
  const [x, y, width, height] = [region.x * zoom, region.y * zoom, whole(region.width), whole(region.height)];
  const data = await captureEvenIfHidden(op, {
    format,
    quality: format === 'jpeg' ? quality : undefined,
    optimizeForSpeed: true,
    captureBeyondViewport: beyondViewport,
    clip: { x, y, width, height, scale: scale / pixelRatio },
  });
  return {
    data,
    format,
    width: Math.max(1, Math.round((width * scale) / zoom)),
    height: Math.max(1, Math.round((height * scale) / zoom)),
  };
}

/** A picture that every model accepts: in CSS pixels or smaller, and JPEG if PNG is too heavy. */
export async function captureInline(op: Operation, region: Region, format: Format): Promise<Picture> {
  const scale = Math.min(1, MAX_INLINE_SIDE / Math.max(region.width, region.height));
  let picture = await capture(op, region, scale, format);
  for (const quality of JPEG_QUALITIES.slice(format === 'jpeg' ? 1 : 0)) {
    if (picture.data.length > MAX_INLINE_BASE64_SIZE) picture = await capture(op, region, scale, 'jpeg', quality);
  }
  return picture;
}

/** Runs a step at another viewport size, and puts back the one that was in force. */
export async function atViewport<T>(
  op: Operation,
  size: { width: number; height: number },
  step: () => Promise<T>,
): Promise<T> {
  const { tab } = op;
  const earlier = tab.viewport;
  try {
    await op.wait(setCssViewport(tab, { deviceScaleFactor: 0, mobile: false, ...earlier, ...size }));
    await mainDocument(op).call(op, 'nextFrames', 2);
    return await step();
  } finally {
    await within(STALL_MS, tab.setViewport(earlier).catch(ignore));
  }
}

/** An element that scrolls, and whose hidden part a picture lacks. */
export interface HiddenContent {
  ref: string;
  label: string;
  hidden_height: number;
}

/**
 * Runs a step with all of the page laid out. An app shell is as tall as the viewport and scrolls a pane, so the
 * viewport is made taller by what that pane hides.
 */
export async function withPaneUnrolled<T>(
  op: Operation,
  step: () => Promise<T>,
): Promise<T & { scroller?: HiddenContent }> {
  const doc = mainDocument(op);
  const look = () => doc.throughClosedRoots(op, () => doc.call(op, 'innerScroller'));
  const take = async (pane: InnerScroller | undefined) => ({
    ...(await step()),
    scroller: pane && {
      ref: refOf(op.tab, { doc, id: pane.id }),
      label: pane.label,
      hidden_height: pane.position.max_y,
    },
  });
  const pane = await look();
  if (!pane?.isMain || op.tab.pause || op.tab.takenOver) return take(pane);
  const view = await doc.call(op, 'viewport');
  // Under a mobile layout, a CSS pixel is not a pixel of the emulated screen.
  const zoom = op.tab.viewport?.mobile ? op.tab.viewport.width / view.width : 1;
  const height = Math.min((view.height + pane.position.max_y) * zoom, MAX_UNROLLED_HEIGHT / view.pixelRatio);
  const size = { width: Math.round(view.width * zoom), height: Math.ceil(height) };
  const unrolled = await atViewport(op, size, async () => {
    const left = await look();
    return left?.id === pane.id && left.position.max_y >= pane.position.max_y ? undefined : take(left);
  }).finally(async () => {
    await doc.call(op, 'nextFrames', 2).catch(ignore);
    doc.cleanUp('scrollTo', pane.id, pane.position);
  });
  return unrolled ?? take(pane);
}

/** Runs a step with each control in the region framed and labelled by its ref. */
export async function withRefsDrawn<T>(op: Operation, region: Region, step: () => Promise<T>): Promise<T> {
  const main = mainDocument(op);
  const [outline, { cssVisualViewport: scroll }] = await Promise.all([
    snapshot(op, { hints: true }),
    op.send('Page.getLayoutMetrics'),
  ]);
  const controls = flatten(outline, { cells: true }).filter((line) => line.interactive);
  const marks: (Box & { label: string })[] = [];
  for (const [line, box] of await withPageBoxes(op, controls)) {
    if (marks.length >= MAX_MARKS) break;
    const [x, y] = [box.x + scroll.pageX, box.y + scroll.pageY];
    const inside =
      x < region.x + region.width &&
      y < region.y + region.height &&
      x + box.width > region.x &&
      y + box.height > region.y;
    if (inside) marks.push({ ...box, x, y, label: refOf(op.tab, line) });
  }
  try {
    await main.call(op, 'annotate', marks);
    return await step();
  } finally {
    main.cleanUp('annotate', []);
  }
}
