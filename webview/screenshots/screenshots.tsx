import { computed, signal } from '@preact/signals';
import type { CaptureRow } from '../../src/protocol/panels';
import { Button, Empty, IconButton, NoPage, Toggle } from '../ui/controls';
import { act, browser, report, request, saved } from '../ui/host';
import { Rows } from '../ui/rows';
import { clockText, t } from '../ui/text';
import { copyImage, keepOnly, useImage } from './images';
import { Stage, zoom, zoomBy, type Comparison } from './stage';

const captures = new Rows<CaptureRow>(() => request('captureRows', {}));
const chosen = signal<number | undefined>(undefined);
const chosenBefore = signal<number | undefined>(undefined);
const comparing = signal(false);
const mode = saved<Comparison>('comparison', 'swipe');

const newestId = computed(() => captures.all.value.at(-1)?.id);
const current = computed(
  () => captures.all.value.find(({ id }) => id === (chosen.value ?? newestId.value)) ?? captures.all.value.at(-1),
);
const others = computed(() => captures.all.value.filter((capture) => capture !== current.value));
/** Unless another is chosen, the one before. */
const before = computed(() => {
  const earlier = others.value.findLast(({ id }) => id < (current.value?.id ?? 0));
  return comparing.value
    ? (others.value.find(({ id }) => id === chosenBefore.value) ?? earlier ?? others.value[0])
    : undefined;
});

const take = () => act('command', { name: 'takeScreenshot' });

function CompareControls({ base }: { base: CaptureRow }) {
  return (
    <>
      <select
        aria-label={t('Before')}
        value={base.id}
        onChange={(event) => (chosenBefore.value = Number(event.currentTarget.value))}
      >
        {others.value.map(({ id, time }) => (
          <option value={id}>{`#${id} ${clockText(time)}`}</option>
        ))}
      </select>
      <select
        aria-label={t('Comparison')}
        value={mode.value}
        onChange={(event) => (mode.value = event.currentTarget.value as Comparison)}
      >
        <option value="swipe">{t('Swipe')}</option>
        <option value="beside">{t('Side by side')}</option>
        <option value="difference">{t('Difference')}</option>
      </select>
    </>
  );
}

function Toolbar({ capture }: { capture: CaptureRow }) {
  const { id, width, height, url, title } = capture;
  return (
    <div class="toolbar">
      <IconButton icon="device-camera" label={t('Take Screenshot')} onClick={take} />
      {others.value.length > 0 && <Toggle state={comparing} icon="diff" label={t('Compare')} />}
      {before.value && <CompareControls base={before.value} />}
      <span class="caption muted" title={url}>{`${title || url} · ${width}×${height}`}</span>
      <div class="chips">
        <IconButton icon="zoom-out" label={t('Zoom Out')} onClick={() => zoomBy(1 / 1.25, capture)} />
        <button
          type="button"
          class="chip"
          title={t('Switch between fitted and actual size')}
          onClick={() => (zoom.value = zoom.value ? undefined : 1)}
        >
          {zoom.value ? `${Math.round(zoom.value * 100)}%` : t('Fit')}
        </button>
        <IconButton icon="zoom-in" label={t('Zoom In')} onClick={() => zoomBy(1.25, capture)} />
        <IconButton icon="copy" label={t('Copy')} onClick={() => void copyImage(capture).catch(report)} />
        <IconButton icon="save" label={t('Save…')} onClick={() => act('saveCapture', { id })} />
        <IconButton icon="trash" label={t('Delete')} onClick={() => act('deleteCapture', { id })} />
      </div>
    </div>
  );
}

function Thumbnail({ capture }: { capture: CaptureRow }) {
  const { id, caller, time, url } = capture;
  const isCurrent = capture === current.value;
  return (
    <button
      type="button"
      class="thumbnail"
      role="option"
      title={url}
      aria-selected={isCurrent}
      tabIndex={isCurrent ? 0 : -1}
      onClick={() => (chosen.value = id)}
    >
      <img src={useImage(capture)} alt="" />
      <span>{`#${id} ${caller} · ${clockText(time).slice(0, 5)}`}</span>
    </button>
  );
}

function step(event: KeyboardEvent): void {
  const from = event.target as HTMLElement;
  const to = /Right|Down/.test(event.key)
    ? from.nextElementSibling
    : /Left|Up/.test(event.key)
      ? from.previousElementSibling
      : null;
  if (!(to instanceof HTMLElement)) return;
  event.preventDefault();
  to.focus();
  to.click();
}

function Screenshots() {
  const capture = current.value;
  if (!capture) {
    const about = t('Screenshots by you and by agents collect here, to zoom, save and compare.');
    if (browser.value.tabs.every(({ closed }) => closed)) return <NoPage icon="file-media" about={about} />;
    return (
      <Empty icon="file-media" title={t('There are no screenshots yet.')}>
        <p>{about}</p>
        <Button primary label={t('Take Screenshot')} onClick={take} />
      </Empty>
    );
  }
  return (
    <>
      <Toolbar capture={capture} />
      <div class="gallery">
        <Stage after={capture} before={before.value} mode={mode.value} />
        <div class="thumbnails" role="listbox" aria-label={t('Screenshots')} onKeyDown={step}>
          {captures.all.value.toReversed().map((one) => (
            <Thumbnail key={one.id} capture={one} />
          ))}
        </div>
      </div>
    </>
  );
}

export function startScreenshots() {
  newestId.subscribe(() => (chosen.value = undefined));
  captures.all.subscribe(keepOnly);
  captures.start();
  return Screenshots;
}
