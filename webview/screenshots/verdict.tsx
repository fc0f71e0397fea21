import type { CaptureRow } from '../../src/protocol/panels';
import { Icon } from '../ui/controls';
import { clockText, countText, t } from '../ui/text';
import { useRequest } from '../ui/use-request';
import { canvasOf } from './images';

/** With its date, unless it is of today. */
export function takenText(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday
    ? clockText(time)
    : `${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })} ${clockText(time)}`;
}

async function pixelsOf(capture: CaptureRow): Promise<Uint32Array> {
  const canvas = await canvasOf(capture);
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
  return new Uint32Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
}

async function compare(before: CaptureRow, after: CaptureRow): Promise<{ same: boolean; text: string }> {
  const [was, is] = [before, after].map(({ width, height }) => `${width}×${height}`) as [string, string];
  if (was !== is) return { same: false, text: t('The size changed from {0} to {1}', was, is) };
  const [a, b] = await Promise.all([pixelsOf(before), pixelsOf(after)]);
  let changed = 0;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) changed++;
  if (changed === 0) return { same: true, text: t('Identical') };
  const percent = (100 * changed) / a.length;
  const share = percent < 0.1 ? '<0.1%' : `${Math.floor(percent * 10) / 10}%`;
  return { same: false, text: t('Changed pixels: {0} ({1})', countText(changed), share) };
}

function Side({ label, capture: { id, caller, time, url } }: { label: string; capture: CaptureRow }) {
  return (
    <span class="side" title={url}>
      <strong>{label}</strong> {`#${id}`}
      <span class="muted wide-only">{` ${caller} · ${takenText(time)}`}</span>
    </span>
  );
}

/** Names the two pictures of a comparison, and says whether they differ. */
export function Verdict({ before, after }: { before: CaptureRow; after: CaptureRow }) {
  const { value, error } = useRequest(() => compare(before, after), `${before.id} ${after.id}`);
  return (
    <div class="verdict">
      <Side label={t('Before')} capture={before} />
      <span role="status">
        {value?.same && <Icon name="check" />}
        {value?.text ?? error}
      </span>
      <Side label={t('After')} capture={after} />
    </div>
  );
}
