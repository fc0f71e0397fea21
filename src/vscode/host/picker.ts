import * as vscode from 'vscode';
import { Emitter } from '../../base/events';
import { clip, lines } from '../../base/text';
import type { Tab } from '../../browser/tab';
import { pickElement } from '../../page/live/pick';
import { askChat } from './chat';
import type { Host } from './host';

/** Pick Element: one pick at a time, whose element goes to chat. */
export class Picker {
  readonly changed = new Emitter();
  private active: { tab: Tab; abort: AbortController } | undefined;

  constructor(private readonly host: Host) {}

  isPicking(tab: Tab): boolean {
    return this.active?.tab === tab;
  }

  /** Starts picking, or gives up the pick that is under way. */
  async toggle(tab: Tab): Promise<void> {
    if (this.active) return this.active.abort.abort();
    const { panels, focus, runtime } = this.host;
    this.active = { tab, abort: new AbortController() };
    const picking = pickElement(tab, this.active.abort.signal);
    focus.follow(tab.id);
    panels.show('live');
    this.changed.emit();
    const element = await picking.finally(() => {
      this.active = undefined;
      this.changed.emit();
    });
    if (!element) return;
    const about = lines(
      vscode.l10n.t('This element is in Web Debug tab {0} ({1}).', tab.id, clip(tab.url, 200)),
      `selector: ${clip(element.selector, 500)}`,
      `html: ${clip(element.html, 700)}`,
    );
    await askChat(`${runtime.secrets.maskText(about)}\n\n`);
  }
}
