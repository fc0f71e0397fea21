import { ToolError, invalidArgs } from '../base/errors';
import { plural } from '../base/text';
import { originOf } from '../monitors/views';
import { emulateArguments } from './conditions';
import { MAX_STEPS, isSetup, type Step } from './format';
import { opensPage, type Action, type Recording } from './recording';

/** The actions that make one flow, after those that set its conditions. */
export interface Selection {
  actions: Action[];
  /** What the flow calls each of its tabs. The first has no name. */
  tabNames: Map<number, string | undefined>;
  /** What came before, and may matter. */
  notes: string[];
}

const stepIn = ({ raw }: Action) => ('step' in raw ? raw.step : undefined);
const needsPage = (action: Action) => {
  const step = stepIn(action);
  return step !== undefined && !isSetup(step) && step.tool !== 'tabs';
};
const writesStorage = (action: Action | undefined) => action && stepIn(action)?.tool === 'storage' && needsPage(action);

function rootOf(recording: Recording, tabId: number): number {
  const { parent } = recording.tabs.get(tabId) ?? {};
  return parent !== undefined && recording.lastIn(parent) ? rootOf(recording, parent) : tabId;
}

/** Where the page was last opened, in the tab and in every other that has been used since. */
function defaultStart(recording: Recording, tabId: number): number {
  const { actions } = recording;
  const openingIn = (id: number, before: number) =>
    actions.findLastIndex((action, at) => at <= before && action.tabId === id && opensPage(action));
  const root = rootOf(recording, tabId);
  let start = openingIn(root, Infinity);
  if (start < 0 && recording.dropped) {
    const problem = `More than ${MAX_STEPS} actions were done since the page was opened, and the first ${recording.dropped} are no longer held`;
    throw invalidArgs(problem, `Give from, ${recording.dropped + 1} or later, to save the rest. Nothing was saved.`);
  }
  if (start < 0) start = actions.findIndex((action) => rootOf(recording, action.tabId) === root);
  for (let at = actions.length - 1; at > start && start >= 0; at--) {
    const action = actions[at];
    const opening = action && needsPage(action) ? openingIn(rootOf(recording, action.tabId), at) : -1;
    if (opening >= 0) start = Math.min(start, opening);
  }
  // Storage is set or cleared for the load that follows.
  while (writesStorage(actions[start - 1])) start--;
  return start;
}

function nameTabs(recording: Recording, actions: Action[], first: Action): Selection['tabNames'] {
  const names: Selection['tabNames'] = new Map([[first.tabId, undefined]]);
  const used = new Set(actions.filter(needsPage).map(({ tabId }) => tabId));
  let [popups, own] = [0, 1];
  for (const [id, { parent = NaN, popupAt = 0 }] of recording.tabs)
    if (id !== first.tabId && popupAt >= first.startedAt && (names.has(parent) || used.has(parent)))
      names.set(id, `popup ${++popups}`);
  for (const id of used) if (!names.has(id)) names.set(id, `tab ${++own}`);
  return names;
}

/** The steps that bring a tab to where the flow first finds it. */
function preparation(action: Action, isFirst: boolean): Action[] {
  const { emulated, rules, login } = action.conditions;
  const step = (one: Step) => ({ step: one, secrets: [] });
  const own = stepIn(action);
  const url = (own?.tool === 'navigate' && own.arguments?.url) || action.startUrl;
  const origin = originOf(url.includes('://') ? url : `http://${url}`);
  const raws = [
    ...(isFirst ? rules : []),
    isFirst &&
      login &&
      (login.origin ?? origin) === origin &&
      step({ tool: 'storage', arguments: { action: 'load', path: login.path } }),
    Object.keys(emulated).length > 0 && step({ tool: 'emulate', arguments: emulateArguments(emulated) }),
    !opensPage(action) &&
      action.startUrl !== 'about:blank' &&
      step({ tool: 'navigate', arguments: { url: action.startUrl } }),
  ];
  return raws.flatMap((raw) =>
    raw ? { ...action, raw, observed: [], page: undefined, endedAt: action.startedAt } : [],
  );
}

/** The actions since number `from`, or since the tab's page was last opened. */
export function selectActions(recording: Recording, tabId: number, from?: number): Selection {
  const { actions: all } = recording;
  const start = from === undefined ? defaultStart(recording, tabId) : all.findIndex(({ number }) => number === from);
  const first = all[start];
  if (!first && (from === undefined || !all.length))
    throw new ToolError('E_NOT_FOUND', `Nothing has been done in tab ${tabId}`, 'Navigate and act first.');
  if (!first) {
    const remedy = `Give one from ${all[0]?.number} to ${all.at(-1)?.number}. action=list shows them.`;
    throw invalidArgs(`There is no action ${from}`, remedy);
  }
  // The page that the flow leaves behind will not be there to ask.
  const taken = all
    .slice(start)
    .filter(({ dialog }, at) => !(at === 1 && dialog === 'beforeunload' && opensPage(first)));
  const tabNames = nameTabs(recording, taken, first);
  const prepared = new Set<number>();
  const actions = taken.flatMap((action): Action[] => {
    const name = tabNames.get(action.tabId);
    if (stepIn(action)?.tool === 'page_monitor' && action !== first) return [{ ...action, tabId: first.tabId }];
    if (!tabNames.has(action.tabId)) return [];
    if (prepared.has(action.tabId) || name?.startsWith('popup')) return [action];
    prepared.add(action.tabId);
    return [...preparation(action, action === first), action];
  });

  const other = all[start - 1];
  const opening = other && all.slice(0, start).findLast((one) => one.tabId === other.tabId && opensPage(one));
  const earlier =
    opening && !tabNames.has(opening.tabId) ? all.slice(all.indexOf(opening) + 1, start).filter(needsPage) : [];
  const notes =
    earlier.length && from === undefined
      ? [
          `${plural(earlier.length, 'earlier action')} in tab ${other?.tabId}; from=${opening?.number} includes that tab`,
        ]
      : [];
  return { actions, tabNames, notes };
}
