import type { Emitter } from '../base/events';
import type { Tab } from '../browser/tab';
import type { Monitors } from '../monitors/monitors';
import { LoggedObjects } from './console/logged-objects';
import { Prompt } from './console/prompt';
import { ValueTree } from './console/value-tree';

/** Live objects of the page, for the Console to expand: those that were logged, and what its prompt returns. */
export class PageValues {
  readonly logged = new LoggedObjects();
  readonly tree = new ValueTree();
  private readonly prompts = new WeakMap<Tab, Prompt>();

  constructor(tabAttached: Pick<Emitter<Tab>, 'on'>, monitors: Monitors) {
    tabAttached.on((tab) => {
      tab.eachTarget(({ session }) => this.logged.watch(session, () => monitors.history(tab.id)));
      // Made now, so that it knows of an element that is picked before the Console opens.
      this.promptOf(tab);
    });
  }

  promptOf(tab: Tab): Prompt {
    const prompt = this.prompts.get(tab) ?? new Prompt(tab);
    this.prompts.set(tab, prompt);
    return prompt;
  }
}
