import { computed, effect, signal, type Signal } from '@preact/signals';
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
const isNarrow = signal(innerWidth < MIN_SIDE_BY_SIDE_WIDTH);
const isHidden = signal(document.hidden);
const prefersStacked = saved('stacked', false);
const isStacked = computed(() => isNarrow.value || prefersStacked.value);
/** The first column's share of the width, and the pictures' share of its height. */
const shares = { x: saved('width', 0.58), y: saved('height', 0.64) };

interface Group {
  name: string;
  views: View[];
  front: Signal<View>;
}

const alone: Group[] | undefined = only && [{ name: 'only', views: [only, 'text', 'why'], front: signal(only) }];
const pictures: Group = {
  name: 'pictures',
  views: ['live', 'screenshots', 'text'],
  front: saved<View>('pictures', 'live'),
};
const logs: Group = { name: 'logs', views: ['console', 'network', 'why'], front: saved<View>('logs', 'console') };
const calls: Group = { name: 'calls', views: ['activity'], front: signal('activity') };
/** A page is wider than it is high, which leaves room for Activity below it. */
const groups = computed(
  (): Group[] =>
    alone ??
    (isStacked.value
      ? [pictures, { ...logs, views: logs.views.toSpliced(2, 0, 'activity') }]
      : [pictures, logs, calls]),
);
/** Counts the connections to an engine. Each has its own records, so the panels load again. */
export const generation = signal(0);

const exists = (view: View) => Boolean(view === 'text' ? shownText.value : view === 'why' ? whyAnswer.value : true);
const frontOf = ({ views, front }: Group) =>
  views.filter(exists).find((view) => view === front.value) ?? (views[0] as View);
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
  for (const { views, front } of groups.value) if (views.includes(view)) front.value = view;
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
    const panels = isHidden.value ? [] : groups.value.flatMap((one) => panelOf(frontOf(one)) ?? []);
    if (generation.value) send({ type: 'visible', panels });
  });
}

function Pane({ of }: { of: Group }) {
  const front = frontOf(of);
  const views = of.views.filter(exists);
  const panel = panelOf(front);
  return (
    <section class="pane" style={{ gridArea: of.name }} aria-label={titleOf(front)}>
      {(!only || views.length > 1) && (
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

function Sash({ axis }: { axis: 'x' | 'y' }) {
  const resize = (event: PointerEvent) => {
    const from = shares[axis].value;
    drag(event, (x, y) => {
      const moved = axis === 'x' ? x / innerWidth : y / innerHeight;
      shares[axis].value = Math.min(0.85, Math.max(0.15, from + moved));
    });
  };
  return <div class={`pane-sash ${axis}`} onPointerDown={resize} />;
}

export function Panes() {
  const style = { '--x': `${shares.x.value * 100}%`, '--y': `${shares.y.value * 100}%` };
  return (
    <div class={classes('panes', only ? 'alone' : isStacked.value ? 'stacked' : 'beside')} style={style}>
      {groups.value.map((group) => (
        <Pane key={group.name} of={group} />
      ))}
      {!only && <Sash axis="y" />}
      {!only && !isStacked.value && <Sash axis="x" />}
    </div>
  );
}
