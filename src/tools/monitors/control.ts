import { invalidArgs } from '../../base/errors';
import { lines } from '../../base/text';
import { checkNotHeld } from '../../browser/takeover';
import {
  DEFAULT_MONITORS,
  MONITORS,
  REQUEST_TYPES,
  isObserved,
  type MonitorName,
  type MonitorState,
} from '../../monitors/settings';
import type { SideEffect, ToolContext } from '../definition';
import { historyFor } from './listing';
import { ruleLines } from './rules';
import type { MonitorArguments } from './schemas';

/** The state of each monitor, what is captured, and the rules. */
export function statusOf(context: ToolContext, tabId: number | undefined) {
  const scope = context.services.network.scope(context.caller);
  const history = historyFor(context, tabId);
  const settings = history?.settings ?? context.services.monitors.settingsOf(context.caller);
  const stateOf = (name: MonitorName) => ({
    state: settings.states[name],
    count: history?.size(name, context.caller) ?? 0,
    dropped: history?.dropped(name, context.caller) ?? 0,
  });
  return {
    monitors: Object.fromEntries(MONITORS.map((name) => [name, stateOf(name)])),
    config: {
      types: settings.types,
      resource_types: settings.resourceTypes,
      capture_body: settings.captureBody,
      capture_headers: settings.captureHeaders,
      selector: settings.states.elements === 'stopped' ? undefined : settings.selector,
      bypass_service_worker: scope.bypassServiceWorker,
      cache_disabled: context.services.monitors.environment.debugMode() || scope.mocks.list().length > 0,
    },
    rules: scope.mocks.list(),
  };
}

export type Status = ReturnType<typeof statusOf> & { matched?: number };

function affected(
  { command, monitors }: MonitorArguments,
  states: Record<MonitorName, MonitorState>,
): readonly MonitorName[] {
  if (command === 'config') return [];
  if (command === 'start') return monitors ?? DEFAULT_MONITORS;
  // A monitor that never started has nothing to pause or resume.
  return monitors ?? MONITORS.filter((name) => states[name] !== 'stopped');
}

/** Whether a call would leave gaps in what the user's panels show. */
export function sideEffectsOf({ command, monitors, types, resource_types }: MonitorArguments): SideEffect[] {
  const stops = (command === 'stop' || command === 'pause') && !monitors?.every(isObserved);
  const narrows = REQUEST_TYPES.some((type) => types?.length && !types.includes(type)) || resource_types?.length;
  return stops || narrows ? ['stops-recording'] : [];
}

/** `start`, `stop`, `pause`, `resume` and `config`. */
export async function control(args: MonitorArguments, context: ToolContext): Promise<Status> {
  const { command, selector, tab_id } = args;
  const { monitors, network, tabs } = context.services;
  const scope = network.scope(context.caller);
  const settings = monitors.settingsOf(context.caller);
  const tab = tab_id === undefined ? tabs.current(context.caller) : tabs.resolve(context.caller, tab_id);
  if (tab) context.sites.checkRead(tab.url);
  if (args.bypass_service_worker !== undefined || sideEffectsOf(args).length) checkNotHeld(tab, context.caller);
  if (selector !== undefined && /^(e\d+$|text=|\s*$)/.test(selector)) {
    throw invalidArgs(
      'The elements monitor needs a selector that outlasts the page',
      'Give CSS, or XPath that starts with / or (.',
    );
  }
  const matched = selector === undefined ? undefined : await monitors.monitor(tab?.id)?.observers.count(selector);
  await monitors.monitor(tab?.id)?.observers.flush();

  const state = command === 'stop' ? 'stopped' : command === 'pause' ? 'paused' : 'running';
  for (const name of affected(args, settings.states)) {
    settings.states[name] = state;
    if (state === 'stopped') settings.wasStopped.add(name);
  }
  if (selector !== undefined && state === 'running') settings.states.elements = 'running';
  if (command === 'resume' && Object.values(settings.states).every((one) => one === 'stopped')) {
    throw invalidArgs('Every monitor is stopped, so there is none to resume', 'Use command=start.');
  }
  settings.selector = selector ?? settings.selector;
  settings.types = args.types?.length ? args.types : args.types ? REQUEST_TYPES : settings.types;
  if (args.resource_types) settings.resourceTypes = args.resource_types.length ? args.resource_types : undefined;
  settings.captureBody = args.capture_body ?? settings.captureBody;
  settings.captureHeaders = args.capture_headers ?? settings.captureHeaders;
  scope.bypassServiceWorker = args.bypass_service_worker ?? scope.bypassServiceWorker;
  if (tab) scope.addTab(tab);
  await Promise.all([tab && monitors.claim(settings, tab), monitors.reconfigure(settings), scope.apply()]);
  return { ...statusOf(context, tab_id), matched };
}

export function renderStatus({ monitors, config, rules, matched }: Status): string {
  const states = Object.entries(monitors).map(
    ([name, { state, count, dropped }]) =>
      `${name} ${state}${count ? ` (${count}${dropped ? `, ${dropped} dropped` : ''})` : ''}`,
  );
  const narrowed = [
    config.types.length < REQUEST_TYPES.length && `only ${config.types.join(', ')}`,
    config.resource_types && `only ${config.resource_types.join(', ')}`,
    !config.capture_body && 'no bodies',
    !config.capture_headers && 'no headers',
    config.bypass_service_worker && 'service workers bypassed',
    config.cache_disabled && 'cache off',
  ].filter(Boolean);
  return lines(
    `Monitors: ${states.join(', ')}.`,
    narrowed.length > 0 && `Network: ${narrowed.join('; ')}.`,
    config.selector && `Watching ${config.selector}${matched === undefined ? '' : ` (${matched} matching now)`}.`,
    ...ruleLines(rules),
  );
}
