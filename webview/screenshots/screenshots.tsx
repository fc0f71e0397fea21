import { computed, signal } from '@preact/signals';
import type { CaptureRow } from '../../src/protocol/panels';
import { Button, Empty, Icon, IconButton, NoPage, Toggle } from '../ui/controls';
import { act, browser, report, request, saved } from '../ui/host';
import { Rows } from '../ui/rows';
import { t } from '../ui/text';
import { copyImage, keepOnly, useImage } from './images';
import { Stage, zoom, zoomBy, type Comparison } from './stage';
import { Verdict, takenText } from './verdict';

const captures = new Rows<CaptureRow>(() => request('captureRows', {}));
const chosen = signal<number | undefined>(undefined);
const chosenOther = signal<number | undefined>(undefined);
const comparing = signal(false);
const mode = saved<Comparison>('comparison', 'swipe');

const newestId = computed(() => captures.all.value.at(-1)?.id);
const current = computed(
  () => captures.all.value.find(({ id }) => id === (chosen.value ?? newestId.value)) ?? captures.all.value.at(-1),
);
const others = computed(() => captures.all.value.filter((capture) => capture !== current.value));
/** What the current one is compared with. Unless another is chosen, the one before. */
const other = computed(() => {
  const earlier = others.value.findLast(({ id }) => id < (current.value?.id ?? 0));
  return comparing.value
    ? (others.value.find(({ id }) => id === chosenOther.value) ?? earlier ?? others.value[0])
    : undefined;
});

const take = () => act('command', { name: 'takeScreenshot' });

/** The ids that Undo can bring back, the latest last. */
const deleted = signal<number[]>([]);

function remove(id: number): void {
  act('deleteCapture', { id });
  deleted.value = [...deleted.value.filter((earlier) => earlier !== id), id];
}

function undo(): void {
  const id = deleted.value.at(-1);
  if (id === undefined) return;
  deleted.value = deleted.value.slice(0, -1);
  chosen.value = id;
  act('undoDeleteCapture', { id });
}

function UndoBanner() {
  const id = deleted.value.at(-1);
  if (id === undefined) return null;
  return (
    <div class="banner" role="status">
      <Icon name="trash" />
      <span class="banner-text">{t('Deleted #{0}.', id)}</span>
      <Button label={t('Undo')} onClick={undo} />
      <IconButton icon="close" label={t('Dismiss')} onClick={() => (deleted.value = [])} />
    </div>
  );
}

function CompareControls({ base }: { base: CaptureRow }) {
  return (
    <>
      <select
        aria-label={t('Compare with')}
        value={base.id}
        onChange={(event) => (chosenOther.value = Number(event.currentTarget.value))}
      >
        {others.value.map(({ id, time }) => (
          <option value={id}>{`#${id} ${takenText(time)}`}</option>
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
      {other.value && <CompareControls base={other.value} />}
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
        <IconButton icon="trash" label={t('Delete')} onClick={() => remove(id)} />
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
      <span>{`#${id} ${caller} · ${takenText(time).slice(0, -3)}`}</span>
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

function Gallery() {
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
  // The older one is Before, whichever was chosen first.
  const [before, after] = other.value && other.value.id > capture.id ? [capture, other.value] : [other.value, capture];
  return (
    <>
      <Toolbar capture={capture} />
      <div class="gallery">
        <div class="shown">
          {before && <Verdict {...{ before, after }} />}
          <Stage {...{ before, after }} mode={mode.value} />
        </div>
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
  addEventListener('keydown', (event) => event.key === 'z' && (event.ctrlKey || event.metaKey) && undo());
  captures.all.subscribe(keepOnly);
  captures.start();
  return () => (
    <>
      <Gallery />
      <UndoBanner />
    </>
  );
}
