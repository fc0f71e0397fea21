import { ignore } from '../base/errors';
import { Emitter } from '../base/events';
import { clip, lines } from '../base/text';
import type { FrameDocument } from '../browser/frames';
import type { Tab } from '../browser/tab';
import type { ElementReport } from '../devtools/inspect/report';
import { pickElement } from '../page/live/pick';
import type { LiveState, PickedElement } from '../protocol/live';
import type { Runtime } from '../runtime/runtime';
import { positionOf } from '../sources/stack';
import type { Focus } from './focus';
import { askAgent, type PanelHost } from './host';
import { t } from './text';
import type { UserTools } from './user-tools';

type Purpose = NonNullable<LiveState['picking']>;

const SOURCE_TIMEOUT_MS = 10_000;

/** Pick Element: one pick at a time, whose element goes to chat. */
export class Picker {
  readonly changed = new Emitter();
  private active: { tab: Tab; abort: AbortController; purpose: Purpose } | undefined;
  private picked: { document: FrameDocument; selector: string } | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly focus: Focus,
    private readonly tools: UserTools,
  ) {}

  /** What the pick that is under way in a tab is for. */
  purposeIn(tab: Tab): Purpose | undefined {
    return this.active?.tab === tab ? this.active.purpose : undefined;
  }

  /** The selector of the element that was last sent to chat, while its page lasts. */
  pickedIn(tab: Tab): string | undefined {
    return this.picked?.document === tab.frames.main.document ? this.picked.selector : undefined;
  }

  /** Starts picking, or gives up the pick that is under way. */
  async pick(tab: Tab, purpose: Purpose, host: PanelHost): Promise<PickedElement | undefined> {
    if (this.active) return void this.active.abort.abort();
    this.active = { tab, abort: new AbortController(), purpose };
    this.picked = undefined;
    const picking = pickElement(tab, this.active.abort.signal);
    this.focus.follow(tab.id);
    host.showPanel('live');
    this.changed.emit();
    return picking.finally(() => {
      this.active = undefined;
      this.changed.emit();
    });
  }

  async toggle(tab: Tab, host: PanelHost): Promise<void> {
    const { runtime } = this;
    const element = await this.pick(tab, 'chat', host);
    if (!element) return;
    this.picked = { document: tab.frames.main.document, selector: element.selector };
    this.changed.emit();
    const { written, component } = (await this.inspect(tab, element.selector).catch(ignore)) ?? {};
    const file = written?.source.file;
    if (file) await host.openSource({ ...written.source, file }, { preview: true }).catch(ignore);
    const source = written && (written.file_only ? written.source.path : positionOf(written.source));
    const about = lines(
      t('This element is in Web Debug tab {0} ({1}).', tab.id, clip(tab.url, 200)),
      `selector: ${clip(element.selector, 500)}`,
      source ? `source: ${clip(source, 200)}` : t('Its source is not known.'),
      component?.names[0] && `component: ${clip(component.names.join(' < '), 200)}`,
      `html: ${clip(element.html, 700)}`,
    );
    await askAgent(host, `${runtime.secrets.maskText(about)}\n\n`);
  }

  private async inspect(tab: Tab, selector: string): Promise<ElementReport | undefined> {
    const target = { selector, tab_id: tab.id, timeout: SOURCE_TIMEOUT_MS };
    // Tools look into every frame and shadow root, where the selector may match another element.
    if ((await this.tools.call('query_dom', { ...target, limit: 1 })).data.count !== 1) return undefined;
    return (await this.tools.call('inspect', target)).data as ElementReport;
  }
}
