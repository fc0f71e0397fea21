import type { Tab } from '../browser/tab';
import type { Emulated } from '../devtools/emulation';
import type { Monitors } from '../monitors/monitors';
import { MAX_STEPS } from './format';
import type { PageText } from './pages';
import { distinct, problemsSince, type ObservedProblem } from './problems';
import type { RawStep, Unrepeatable } from './steps';

export interface Action {
  /** Counts up in its recording. */
  number: number;
  tabId: number;
  raw: RawStep | Unrepeatable;
  /** The page's address before it. */
  startUrl: string;
  /** Unix time in milliseconds. */
  startedAt: number;
  endedAt: number;
  observed: ObservedProblem[];
  /** What was in force, for a flow that starts here. */
  conditions: { emulated: Emulated; rules: (RawStep | Unrepeatable)[]; login?: SavedLogin };
  /** What the page showed after it. */
  page?: PageText;
  /** The element that a person used, so that typing becomes one step. */
  serial?: number;
  /** The type of the dialog that it answered. */
  dialog?: string;
}

/** The storage state that was last loaded, or saved from the page at `origin`. */
export interface SavedLogin {
  path?: string;
  origin?: string;
}

export interface RecordedTab {
  /** Its address at the end of its last action. */
  url: string;
  /** The tab in which a link or a script opened it. */
  parent?: number;
  /** A page opened it, at this time. */
  popupAt?: number;
}

const MAX_PROBLEMS = 20;
const MAX_TABS = 200;
/** How many of the latest actions keep their page. */
const MAX_PAGES = 200;

export const opensPage = ({ raw }: Action): boolean =>
  'step' in raw && raw.step.tool === 'navigate' && raw.step.arguments?.url !== undefined;

/** The recent actions in tabs that are used together: those of one `TabSet`, and their popups. */
export class Recording {
  readonly actions: Action[] = [];
  readonly tabs = new Map<number, RecordedTab>();
  /** Whose rules apply. */
  callerId: string | undefined;
  login: SavedLogin | undefined;
  /** The tabs that the last replay left open. */
  replayTabs: number[] = [];
  /** When an agent's action last ended, on the `performance.now()` clock. */
  reportedAt = 0;
  private mark = 0;

  constructor(private readonly monitors: Monitors) {}

  join(tab: Tab): this {
    const { opener } = tab;
    const popup = opener && { parent: opener.id, popupAt: Date.now() };
    this.tabs.set(tab.id, { url: tab.url, ...popup });
    if (this.tabs.size > MAX_TABS) this.tabs.delete(this.tabs.keys().next().value ?? 0);
    return (tab.state.recording = this);
  }

  /** How many actions are no longer held. */
  get dropped(): number {
    return (this.actions[0]?.number ?? 1) - 1;
  }

  lastIn(tabId: number): Action | undefined {
    return this.actions.findLast((action) => action.tabId === tabId);
  }

  /** What went wrong before `startedAt` belongs to the action before. */
  add(fields: Pick<Action, 'tabId' | 'raw' | 'startedAt' | 'conditions'>, url: string | undefined): Action {
    const { actions } = this;
    const previous = actions.at(-1);
    const tab = this.tabs.get(fields.tabId) ?? { url: 'about:blank' };
    const number = (previous?.number ?? 0) + 1;
    const action: Action = { ...fields, number, startUrl: tab.url, endedAt: Date.now(), observed: [] };
    this.collect(({ time }) => (time < action.startedAt ? previous : action));
    if (actions.push(action) > MAX_STEPS) actions.shift();
    delete actions.at(-1 - MAX_PAGES)?.page;
    tab.url = url ?? tab.url;
    return action;
  }

  /** Assigns each problem since the last collection to the action that caused it. */
  collect(ownerOf: (observation: ObservedProblem) => Action | undefined = () => this.actions.at(-1)): void {
    const histories = [...this.tabs.keys()].flatMap((id) => this.monitors.history(id) ?? []);
    for (const observation of histories.flatMap((history) => problemsSince(history, this.mark))) {
      const owner = ownerOf(observation);
      if (owner && owner.observed.length < MAX_PROBLEMS) owner.observed = distinct([...owner.observed, observation]);
    }
    this.mark = Math.max(this.mark, ...histories.map((history) => history.mark()));
  }
}
