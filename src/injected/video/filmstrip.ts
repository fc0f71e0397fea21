const MAX_FRAMES = 12;
const MAX_SIDE = 1800;
const MAX_CELL_WIDTH = 600;
const COMPARED_WIDTH = 320;
const LABEL_HEIGHT = 26;
const GAP = 6;
/** In the sum of a pixel's three channels. JPEG noise stays below it. */
const MIN_PIXEL_CHANGE = 40;
const FLICKER_MS = 250;

interface Still {
  time: number;
  source: Blob;
  /** The share of its pixels that differ from the frame before. */
  change: number;
}

/** The frames of a video that changed, as one picture. */
export class Filmstrip {
  private readonly stills: Still[] = [];
  private readonly small: OffscreenCanvasRenderingContext2D;
  private previous: Uint8ClampedArray | undefined;

  constructor(private readonly aspect: number) {
    const canvas = new OffscreenCanvas(COMPARED_WIDTH, Math.ceil(COMPARED_WIDTH / aspect));
    this.small = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  }

  add(time: number, source: Blob, image: ImageBitmap): void {
    const { small, previous } = this;
    const { width, height } = small.canvas;
    small.drawImage(image, 0, 0, width, height);
    const { data } = small.getImageData(0, 0, width, height);
    const distance = (at: number) => Math.abs((data[at] ?? 0) - (previous?.[at] ?? 0));
    let changed = 0;
    for (let at = 0; at < data.length; at += 4)
      changed += Number(distance(at) + distance(at + 1) + distance(at + 2) > MIN_PIXEL_CHANGE);
    if (previous && !changed) return;
    this.previous = data;
    this.stills.push({ time, source, change: changed / (width * height) });
  }

  async draw(): Promise<{ picture: OffscreenCanvas; times: number[]; changed: number }> {
    const { stills, aspect } = this;
    // A large change that is soon gone is the flicker that a person would ask about.
    const interest = (still: Still, at: number) => {
      const next = stills[at + 1];
      return !at || !next
        ? Infinity
        : still.change * (next.time - still.time < FLICKER_MS && next.change > still.change / 2 ? 2 : 1);
    };
    const ranked = stills
      .map((still, at) => ({ ...still, interest: interest(still, at) }))
      .sort((a, b) => (a.interest === b.interest ? 0 : b.interest - a.interest));
    const shown = ranked.slice(0, MAX_FRAMES).sort((a, b) => a.time - b.time);
    const columns = Math.min(shown.length, aspect < 1 ? 6 : 3);
    const rows = Math.ceil(shown.length / columns);
    const width = Math.floor(
      Math.min(MAX_CELL_WIDTH, MAX_SIDE / columns - GAP, (MAX_SIDE / rows - LABEL_HEIGHT - GAP) * aspect),
    );
    const height = Math.round(width / aspect);
    const picture = new OffscreenCanvas(columns * (width + GAP) + GAP, rows * (height + LABEL_HEIGHT + GAP));
    const context = picture.getContext('2d') as OffscreenCanvasRenderingContext2D;
    context.fillStyle = '#333';
    context.fillRect(0, 0, picture.width, picture.height);
    Object.assign(context, { fillStyle: '#fff', font: '16px sans-serif' });
    for (const [at, { time, source }] of shown.entries()) {
      const [x, y] = [GAP + (at % columns) * (width + GAP), Math.floor(at / columns) * (height + LABEL_HEIGHT + GAP)];
      context.fillText(`${at + 1}.  ${(time / 1000).toFixed(2)} s`, x, y + LABEL_HEIGHT - 7);
      context.drawImage(await createImageBitmap(source), x, y + LABEL_HEIGHT, width, height);
    }
    return { picture, times: shown.map(({ time }) => time), changed: stills.length - 1 };
  }
}
