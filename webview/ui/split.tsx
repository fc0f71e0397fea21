import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { IconButton } from './controls';
import { drag } from './drag';
import { saved } from './host';
import { withMasks } from './reveal';
import { classes, t } from './text';

const MIN_SIDE_BY_SIDE_WIDTH = 560;

const size = signal({ width: innerWidth, height: innerHeight });
addEventListener('resize', () => (size.value = { width: innerWidth, height: innerHeight }));
/** The list's share of the room while a detail is open. */
const share = saved('split', 0.32);

/** A list, with the detail of its selected row beside it, or below it in a narrow panel. */
export function Split({ list, detail }: { list(width: number): ComponentChildren; detail: ComponentChildren }) {
  const { width, height } = size.value;
  const beside = width >= MIN_SIDE_BY_SIDE_WIDTH;
  const resize = (event: PointerEvent) => {
    const from = share.value;
    drag(event, (x, y) => (share.value = Math.min(0.85, Math.max(0.15, from + (beside ? x / width : y / height)))));
  };
  return (
    <div class={classes('split', !beside && 'stacked')}>
      <div class="split-list" style={{ flexBasis: detail ? `${share.value * 100}%` : '100%' }}>
        {list(detail && beside ? width * share.value : width)}
      </div>
      {detail && <div class="sash" onPointerDown={resize} />}
      {detail}
    </div>
  );
}

export function Detail({
  bar,
  onClose,
  children,
}: {
  bar: ComponentChildren;
  onClose(): void;
  children: ComponentChildren;
}) {
  const close = () => {
    onClose();
    document.querySelector<HTMLElement>('.grid')?.focus();
  };
  return (
    <section class="detail" aria-label={t('Details')} onKeyDown={(event) => event.key === 'Escape' && close()}>
      <div class="detail-bar">
        <IconButton icon="close" label={t('Close')} onClick={close} />
        {bar}
      </div>
      <div class="detail-body" tabIndex={0}>
        {children}
      </div>
    </section>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <details class="section" open>
      <summary>{title}</summary>
      {children}
    </details>
  );
}

/** Names and values. Those without a value are left out. */
export function Fields({ fields }: { fields: [name: string, value: string | undefined][] }) {
  return (
    <dl class="fields">
      {fields.flatMap(([name, value]) => (value === undefined ? [] : [<dt>{name}</dt>, <dd>{withMasks(value)}</dd>]))}
    </dl>
  );
}
