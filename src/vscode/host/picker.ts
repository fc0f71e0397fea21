import * as vscode from 'vscode';
import { ignore } from '../../base/errors';
import { Emitter } from '../../base/events';
import { clip, lines } from '../../base/text';
import type { FrameDocument } from '../../browser/frames';
import type { Tab } from '../../browser/tab';
import type { ElementReport } from '../../devtools/inspect/report';
import { pickElement } from '../../page/live/pick';
import type { LiveState, PickedElement } from '../../protocol/live';
import type { Runtime } from '../../runtime/runtime';
import { positionOf } from '../../sources/stack';
import type { Panels } from '../panels/panels';
import { askChat } from './chat';
import { openSource } from './files';
import type { Focus } from './focus';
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
    private readonly panels: Panels,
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
  async pick(tab: Tab, purpose: Purpose): Promise<PickedElement | undefined> {
    if (this.active) return void this.active.abort.abort();
    const { panels, focus } = this;
    this.active = { tab, abort: new AbortController(), purpose };
    this.picked = undefined;
    const picking = pickElement(tab, this.active.abort.signal);
    focus.follow(tab.id);
    panels.show('live');
    this.changed.emit();
    return picking.finally(() => {
      this.active = undefined;
      this.changed.emit();
    });
  }

  async toggle(tab: Tab): Promise<void> {
    const { panels, runtime } = this;
    const element = await this.pick(tab, 'chat');
    if (!element) return;
    this.picked = { document: tab.frames.main.document, selector: element.selector };
    this.changed.emit();
    const { written, component } = (await this.inspect(tab, element.selector).catch(ignore)) ?? {};
    const file = written?.source.file;
    if (file)
      await openSource({ ...written.source, file }, { viewColumn: panels.columnForCode(), preview: true }).catch(
        ignore,
      );
    const source = written && (written.file_only ? written.source.path : positionOf(written.source));
    const about = lines(
      vscode.l10n.t('This element is in Web Debug tab {0} ({1}).', tab.id, clip(tab.url, 200)),
      `selector: ${clip(element.selector, 500)}`,
      source ? `source: ${clip(source, 200)}` : vscode.l10n.t('Its source is not known.'),
      component?.names[0] && `component: ${clip(component.names.join(' < '), 200)}`,
      `html: ${clip(element.html, 700)}`,
    );
    await askChat(`${runtime.secrets.maskText(about)}\n\n`);
  }

  private async inspect(tab: Tab, selector: string): Promise<ElementReport | undefined> {
    const target = { selector, tab_id: tab.id, timeout: SOURCE_TIMEOUT_MS };
    // Tools look into every frame and shadow root, where the selector may match another element.
    if ((await this.tools.call('query_dom', { ...target, limit: 1 })).data.count !== 1) return undefined;
    return (await this.tools.call('inspect', target)).data as ElementReport;
  }
}
