import { computed, effect, signal } from '@preact/signals';
import { PANELS, type HostMessage, type PanelKind, type PanelRequest } from '../../src/protocol/panels';
import { IconButton, Tabs } from '../ui/controls';
import { drag } from '../ui/drag';
import { saved } from '../ui/host';
import { classes, t } from '../ui/text';
import { link, send } from './connection';
import { TextView, WhyView, shownText, whyAnswer } from './views';

type View = PanelKind | 'text' | 'why';

const MIN_SIDE_BY_SIDE_WIDTH = 1000;

/** `?panel=network` gives a panel the whole tab. */
const only = PANELS.find((kind) => kind === new URLSearchParams(location.search).get('panel'));
const group = (name: string, first: View, ...others: View[]) => ({
  views: [first, ...others],
  front: only ? signal(first) : saved(name, first),
});
const groups = only
  ? [group('only', only, 'text', 'why')]
  : [group('pictures', 'live', 'screenshots', 'text'), group('logs', 'console', 'network', 'activity', 'why')];
type Group = (typeof groups)[number];

const isNarrow = signal(innerWidth < MIN_SIDE_BY_SIDE_WIDTH);
const isHidden = signal(document.hidden);
const prefersStacked = saved('stacked', false);
const isStacked = computed(() => isNarrow.value || prefersStacked.value);
const share = saved('share', 0.55);
/** Counts the connections to an engine. Each has its own records, so the panels load again. */
export const generation = signal(0);

const exists = (view: View) => Boolean(view === 'text' ? shownText.value : view === 'why' ? whyAnswer.value : true);
const frontOf = ({ views, front }: Group) => (exists(front.value) ? front.value : (views[0] as View));
const panelOf = (view: View) => PANELS.find((kind) => kind === view);
const frameOf = (panel: PanelKind) => document.querySelector<HTMLIFrameElement>(`iframe[name="${panel}"]`);

const titleOf = (view: View): string =>
  ({
    console: t('Console'),
    network: t('Network'),
    live: t('Live View'),
    screenshots: t('Screenshots'),
    activity: t('Activity'),
    text: shownText.value?.name ?? '',
    why: t('Why?'),
  })[view];

export function show(view: View): void {
  for (const { views, front } of groups) if (views.includes(view)) front.value = view;
}

export function deliver(panel: PanelKind, message: HostMessage): void {
  frameOf(panel)?.contentWindow?.postMessage(message, location.origin);
}

export function startLayout(): void {
  addEventListener('resize', () => (isNarrow.value = innerWidth < MIN_SIDE_BY_SIDE_WIDTH));
  document.addEventListener('visibilitychange', () => (isHidden.value = document.hidden));
  addEventListener('message', ({ source, data: message }: MessageEvent<PanelRequest>) => {
    const panel = PANELS.find((kind) => source && frameOf(kind)?.contentWindow === source);
    if (panel && link.value?.connected) send({ type: 'panel', panel, message });
    else if (panel) deliver(panel, { id: message.id, error: t('Web Debug is not connected.') });
  });
  effect(() => {
    const panels = isHidden.value ? [] : groups.flatMap((one) => panelOf(frontOf(one)) ?? []);
    if (generation.value) send({ type: 'visible', panels });
  });
}

function Pane({ of, basis }: { of: Group; basis?: string }) {
  const front = frontOf(of);
  const views = of.views.filter(exists);
  const panel = panelOf(front);
  return (
    <section class="pane" style={basis && { flex: `0 0 ${basis}` }} aria-label={titleOf(front)}>
      {views.length > 1 && (
        <div class="pane-bar">
          <Tabs names={views.map((view) => [view, titleOf(view)])} current={front} onChange={show} />
          {panel ? (
            <IconButton icon="link-external" label={t('Open in a New Tab')} onClick={() => open(`/?panel=${panel}`)} />
          ) : (
            <IconButton
              icon="close"
              label={t('Close')}
              onClick={() => ((front === 'text' ? shownText : whyAnswer).value = undefined)}
            />
          )}
        </div>
      )}
      <div class="pane-body">
        {views.map((view) => (
          // Hidden by visibility, so that a panel keeps its size and its scroll position.
          <div key={`${view}-${generation.value}`} class={classes('view', view !== front && 'behind')}>
            {view === 'text' && <TextView />}
            {view === 'why' && <WhyView />}
            {panelOf(view) && <iframe name={view} title={titleOf(view)} src={`/panel/${view}`} />}
          </div>
        ))}
      </div>
    </section>
  );
}

export function LayoutButton() {
  if (only || isNarrow.value) return null;
  const stacked = prefersStacked.value;
  return (
    <IconButton
      icon={stacked ? 'layout-sidebar-right' : 'layout-panel'}
      label={stacked ? t('Side by side') : t('One above the other')}
      onClick={() => (prefersStacked.value = !stacked)}
    />
  );
}

export function Panes() {
  const [first, second] = groups as [Group, Group?];
  const resize = (event: PointerEvent) => {
    const [from, { width, height }] = [share.value, document.body.getBoundingClientRect()];
    drag(
      event,
      (x, y) => (share.value = Math.min(0.85, Math.max(0.15, from + (isStacked.value ? y / height : x / width)))),
    );
  };
  return (
    <div class={classes('panes', isStacked.value && 'stacked')}>
      <Pane of={first} basis={second && `${share.value * 100}%`} />
      {second && [<div class="pane-sash" onPointerDown={resize} />, <Pane of={second} />]}
    </div>
  );
}
