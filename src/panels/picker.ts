import { ignore } from '../base/errors';
import { Emitter } from '../base/events';
import { clip, lines } from '../base/text';
import type { Tab } from '../browser/tab';
import type { ElementReport } from '../devtools/inspect/report';
import { pickElement, picksText } from '../page/live/pick';
import type { ElementPick, LiveState, PickedElement } from '../protocol/live';
import type { Runtime } from '../runtime/runtime';
import { positionOf } from '../sources/stack';
import type { Focus } from './focus';
import { askAgent, type PanelHost } from './host';
import { t } from './text';
import type { UserTools } from './user-tools';

type Purpose = NonNullable<LiveState['picking']>;

const SOURCE_TIMEOUT_MS = 10_000;
const MAX_PICKS = 12;

/** Pick Element: the elements gather in their tab, with comments, until they are sent to chat or removed. */
export class Picker {
  readonly changed = new Emitter();
  private active: { tab: Tab; abort: AbortController; purpose: Purpose } | undefined;
  private lastId = 0;
  /** Settles once the sources of the picks so far are known. */
  private located: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly runtime: Runtime,
    private readonly focus: Focus,
    private readonly tools: UserTools,
  ) {}

  /** What the pick that is under way in a tab is for. */
  purposeIn(tab: Tab): Purpose | undefined {
    return this.active?.tab === tab ? this.active.purpose : undefined;
  }

  /** The selector of the element that was picked last. */
  pickedIn(tab: Tab): string | undefined {
    return tab.state.picks.at(-1)?.selector;
  }

  /** Starts picking, or gives up the pick that is under way. */
  private async pick(tab: Tab, purpose: Purpose, host: PanelHost): Promise<PickedElement | undefined> {
    if (this.active) return void this.active.abort.abort();
    this.active = { tab, abort: new AbortController(), purpose };
    const picking = pickElement(tab, this.active.abort.signal);
    this.focus.show(tab.id);
    host.showPanel('live');
    this.changed.emit();
    return picking.finally(() => {
      this.active = undefined;
      this.changed.emit();
    });
  }

  async toggle(tab: Tab, host: PanelHost, purpose: Purpose = 'chat'): Promise<void> {
    if (!this.active && purpose === 'chat' && tab.state.picks.length >= MAX_PICKS)
      throw new Error(t('{0} elements are picked already. Send or remove some first.', MAX_PICKS));
    const element = await this.pick(tab, purpose, host);
    if (!element) return;
    if (purpose === 'why') return host.why(tab, { selector: element.selector });
    const { url } = tab;
    // Picking an element again moves it to the end, with its comment.
    const same = tab.state.picks.find((pick) => pick.selector === element.selector && pick.url === url);
    const pick: ElementPick = { ...element, id: ++this.lastId, url, comment: same?.comment ?? '' };
    tab.state.picks = [...tab.state.picks.filter((other) => other !== same), pick];
    this.changed.emit();
    const locating = this.locate(tab, pick, host);
    this.located = Promise.all([this.located, locating]).then(ignore);
    await locating;
  }

  comment(tab: Tab, id: number, comment: string): void {
    const pick = tab.state.picks.find((one) => one.id === id);
    if (pick) pick.comment = comment;
  }

  /** Without an id, all of the tab's. */
  remove(tab: Tab, id?: number): void {
    tab.state.picks = tab.state.picks.filter((pick) => pick.id !== (id ?? pick.id));
    this.changed.emit();
  }

  async send(tab: Tab, host: PanelHost): Promise<void> {
    await this.located;
    const { picks } = tab.state;
    if (!picks.length) return;
    const about = lines(
      t('I picked these in Web Debug tab {0} ({1}).', tab.id, clip(tab.url, 200)),
      picksText(picks, tab.url),
    );
    await askAgent(host, `${this.runtime.secrets.maskText(about)}\n\n`);
    for (const { id } of picks) this.remove(tab, id);
  }

  /** Finds where the element is written, and shows that line. */
  private async locate(tab: Tab, pick: ElementPick, host: PanelHost): Promise<void> {
    const { written, component } = (await this.inspect(tab, pick.selector).catch(ignore)) ?? {};
    pick.source = written && clip(written.file_only ? written.source.path : positionOf(written.source), 200);
    pick.component = component?.names[0] && clip(component.names.join(' < '), 200);
    this.changed.emit();
    const file = written?.source.file;
    // The user is typing a comment by now.
    if (file) await host.openSource({ ...written.source, file }, { preview: true, preserveFocus: true }).catch(ignore);
  }

  private async inspect(tab: Tab, selector: string): Promise<ElementReport | undefined> {
    const target = { selector, tab_id: tab.id, timeout: SOURCE_TIMEOUT_MS };
    // Tools look into every frame and shadow root, where the selector may match another element.
    if ((await this.tools.call('query_dom', { ...target, limit: 1 })).data.count !== 1) return undefined;
    return (await this.tools.call('inspect', target)).data as ElementReport;
  }
}
