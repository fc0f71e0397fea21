import { ToolError, invalidArgs } from '../../base/errors';
import { MASK } from '../../base/secrets';
import { clip, lines, plural } from '../../base/text';
import { checkNotHeld } from '../../browser/takeover';
import { HarResponses } from '../../network/har-mocks';
import type { MockRule } from '../../protocol/monitor';
import type { ToolContext } from '../definition';
import type { MonitorArguments } from './schemas';

export interface RuleChange {
  added?: MockRule;
  removed?: MockRule[];
  rules: MockRule[];
  /** A service worker has answered requests of this page, and would do so before any rule. */
  service_worker?: boolean;
  /** What may keep the rule from working as expected. */
  warnings?: string[];
}

async function unmock({ url, method, id }: MonitorArguments, { services, caller }: ToolContext): Promise<RuleChange> {
  const scope = services.network.scope(caller);
  const { mocks } = scope;
  const isMeant = (rule: MockRule) =>
    (id ?? rule.id) === rule.id &&
    (url === undefined || url === rule.url || url === services.secrets.maskText(rule.url)) &&
    (method === undefined || method.toUpperCase() === rule.method);
  checkNotHeld(scope.heldTabUsing(isMeant), caller, 'The rule is in force there.');
  const removed = await mocks.remove(isMeant);
  if (removed.length || (url ?? id ?? method) === undefined) return { removed, rules: mocks.list() };
  const remedy = lines('Give its url or id exactly, or neither to remove all.', ...ruleLines(mocks.list()));
  throw new ToolError('E_NOT_FOUND', 'There is no such rule', remedy);
}

/** `mock`, `block`, `delay` and `unmock`. */
export async function changeRules(args: MonitorArguments, context: ToolContext): Promise<RuleChange> {
  const { command, url, method, response, har, tab_id } = args;
  if (command === 'unmock') return unmock(args, context);
  const { services, caller, sites, paths, signal } = context;
  if (url === undefined && (command !== 'mock' || har === undefined)) {
    throw invalidArgs(`${command} needs a url`, 'Give a glob such as */api/items*, or re: and a regular expression.');
  }
  if (command === 'mock' && (response === undefined) === (har === undefined)) {
    throw invalidArgs(
      'mock needs either a response or a har',
      'Give response as {status, headers, body, delay}, or the path of a HAR file.',
    );
  }
  const delay = args.delay ?? response?.delay;
  if (command === 'delay' && delay === undefined)
    throw invalidArgs('delay needs a delay', 'Give milliseconds, such as delay: 2000.');
  const scope = services.network.scope(caller);
  const tab = tab_id === undefined ? services.tabs.current(caller) : services.tabs.resolve(caller, tab_id);
  checkNotHeld(tab, caller);
  // A mock can put code into a page, so it takes the same approval as running code there.
  if (tab) sites.checkAct(tab.url);
  const options = {
    url: url ?? '*',
    method,
    permits: (page: string) => sites.mayRead(page) && !sites.unapproved(page),
  };
  const recorded =
    command === 'mock' && har !== undefined ? await HarResponses.read(paths.existingFile(har)) : undefined;
  signal.throwIfAborted();
  if (tab) scope.addTab(tab);
  const { mocks } = scope;
  const added = await (recorded
    ? mocks.replay(options, recorded)
    : command === 'mock'
      ? mocks.mock(options, { ...response, delay })
      : command === 'delay'
        ? mocks.delay(options, delay ?? 0)
        : mocks.block(options));
  if (args.bypass_service_worker !== undefined) {
    scope.bypassServiceWorker = args.bypass_service_worker;
    await scope.apply();
  }
  const history = services.monitors.history(tab?.id);
  const isServed = history?.requests(history.pageStart - 1).some(({ servedBy }) => servedBy === 'service worker');
  const warnings = [
    added.socket &&
      'It stands in for the server of sockets that open from now on. One that is open stays connected, and gets the messages.',
    tab?.state.interceptor.mayMissSharedWorker &&
      'A shared worker was already running. If its requests miss the rule, restart it: leave its site in every tab, and come back.',
    recorded?.containsCode &&
      url === undefined &&
      "It serves the page's recorded code too, so edits will not show. A url such as /api/* narrows it.",
    JSON.stringify(response ?? '').includes(MASK) &&
      `Its response holds ${MASK}, and the page will get that text, not the secret. Put a made-up value there.`,
    recorded?.containsMasks &&
      `Its bodies hold ${MASK} in place of secrets, and the page will get that. An export under --show-secrets has them.`,
  ].filter((warning) => typeof warning === 'string');
  return {
    added,
    rules: mocks.list(),
    service_worker: (isServed && !scope.bypassServiceWorker) || undefined,
    warnings: warnings.length ? warnings : undefined,
  };
}

function ruleText(rule: MockRule): string {
  const { id, action, method, url, status, delay, har, entries = 0, skipped, hits, refused } = rule;
  const answer = har ? ` from ${har} (${plural(entries, 'response')})` : status ? ` with ${status}` : '';
  return [
    `rule ${id}: ${action} ${method ? `${method} ` : ''}${clip(url, 200)}${answer}${delay ? ` ${action === 'delay' ? 'by' : 'after'} ${delay} ms` : ''}`,
    skipped && `not the ${skipped} that the file has no body for`,
    hits && `used ${plural(hits, 'time')}`,
    refused && `skipped ${plural(refused, 'time')} in a page that the user has not approved`,
  ]
    .filter(Boolean)
    .join(', ');
}

export const ruleLines = (rules: MockRule[]) => rules.map(ruleText);

export function renderRuleChange({ added, removed, rules, service_worker, warnings = [] }: RuleChange): string {
  return lines(
    added &&
      `Added ${ruleText(added)}.${rules.length > 1 ? ` ${rules.length} rules are in force; the newest match wins.` : ''}`,
    ...warnings,
    service_worker &&
      "This page's service worker answers before any rule. Set bypass_service_worker=true to go round it.",
    removed && `Removed ${plural(removed.length, 'rule')}.${rules.length ? ' Left:' : ''}`,
    ...(removed ? ruleLines(rules) : []),
  );
}
