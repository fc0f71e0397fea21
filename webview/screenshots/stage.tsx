import { signal } from '@preact/signals';
import type { CaptureRow } from '../../src/protocol/panels';
import { request } from '../ui/host';
import { classes, t } from '../ui/text';
import { useRequest } from '../ui/use-request';
import { useImage } from './images';

export type Comparison = 'swipe' | 'beside' | 'difference';

/** Without a value, the picture is as wide as fits. */
export const zoom = signal<number | undefined>(undefined);
const divider = signal(50);

export function zoomBy(factor: number, capture: CaptureRow): void {
  const shown = (document.querySelector('.picture')?.clientWidth ?? capture.width) / capture.width;
  zoom.value = Math.min(8, Math.max(0.1, (zoom.value ?? shown) * factor));
}

function Layer({ capture, width, style }: { capture: CaptureRow; width: number; style?: Record<string, string> }) {
  const alt = t('Screenshot {0} of {1}', capture.id, capture.title || capture.url);
  return <img src={useImage(capture)} alt={alt} style={{ width: `${(100 * capture.width) / width}%`, ...style }} />;
}

function Picture(props: { after: CaptureRow; before?: CaptureRow; mode?: Comparison; label?: string }) {
  const { after, before, mode, label } = props;
  const [width, height] = [Math.max(after.width, before?.width ?? 0), Math.max(after.height, before?.height ?? 0)];
  const style = {
    '--width': `${width}px`,
    '--ratio': String(width / height),
    width: zoom.value ? `${width * zoom.value}px` : '',
  };
  const isSwipe = before && mode === 'swipe';
  return (
    <div
      class={classes('picture', !zoom.value && 'fitted', height > 2 * width && 'tall', before && mode)}
      style={style}
    >
      <Layer capture={after} width={width} />
      {before && (
        <Layer
          capture={before}
          width={width}
          style={{ clipPath: isSwipe ? `inset(0 ${100 - divider.value}% 0 0)` : '' }}
        />
      )}
      {label && <span class="badge before">{label}</span>}
      {isSwipe && (
        <>
          <input
            type="range"
            step={0.5}
            value={divider.value}
            aria-label={t('Divider')}
            onInput={(event) => (divider.value = event.currentTarget.valueAsNumber)}
          />
          <span class="divider" style={{ left: `${divider.value}%` }} />
          <span class="badge before">{t('Before')}</span>
          <span class="badge after">{t('After')}</span>
        </>
      )}
    </div>
  );
}

function Player({ capture: { id, video } }: { capture: CaptureRow }) {
  const data = useRequest(() => request('captureVideo', { id }), id).value;
  const label = t('Recording {0}', id);
  if (!data) return null;
  return video === 'gif' ? (
    <img class="player" src={`data:image/gif;base64,${data}`} alt={label} />
  ) : (
    <video class="player" src={`data:video/webm;base64,${data}`} aria-label={label} controls autoplay muted />
  );
}

export function Stage({ after, before, mode }: { after: CaptureRow; before?: CaptureRow; mode: Comparison }) {
  if (after.video && !before)
    return (
      <div class="stage">
        <Player capture={after} />
      </div>
    );
  // Pictures of different widths have nothing to lay over each other.
  const isPair = before && (mode === 'beside' || before.width !== after.width);
  const onWheel = (event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(event.deltaY < 0 ? 1.1 : 1 / 1.1, after);
  };
  return (
    <div
      class={classes('stage', isPair && 'pair')}
      role="group"
      aria-label={t('Screenshot')}
      tabIndex={0}
      onWheel={onWheel}
      onDblClick={() => (zoom.value = zoom.value ? undefined : 1)}
    >
      {isPair ? (
        [<Picture after={before} label={t('Before')} />, <Picture after={after} label={t('After')} />]
      ) : (
        <Picture {...{ after, before, mode }} />
      )}
    </div>
  );
}
