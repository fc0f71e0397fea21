import * as z from 'zod';
import { act } from '../../actions/act';
import type { Effects } from '../../actions/effects';
import { effectLines } from '../../actions/report';
import { SETTLE_MS } from '../../actions/settle';
import { ToolError, invalidArgs } from '../../base/errors';
import { clip, lines, plural } from '../../base/text';
import { crashError } from '../../browser/tab';
import { checkNotHeld, checkSiteNotHeld } from '../../browser/takeover';
import { isServerOnly, parseLocation, type Breakpoint } from '../../devtools/debugger/breakpoints';
import { UNATTENDED_MINUTES } from '../../devtools/debugger/debugging';
import { checkedExpression, logArguments } from '../../devtools/debugger/expressions';
import type { DebugPause } from '../../devtools/debugger/pause';
import type { StepKind } from '../../devtools/debugger/step';
import type { TabDebugger } from '../../devtools/debugger/tab-debugger';
import { EXCEPTION_MODES } from '../../devtools/debugger/target';
import { dialogError, pausedError, type Operation } from '../../page/operation';
import { defineTool, type PageContext } from '../definition';
import { tabId } from '../schema';
import { inTab, tabOrNew } from './operation';

const code = z.string().min(1).max(20_000).optional();
const schema = z.object({
  action: z.enum([
    'break',
    'log',
    'pause_on_exceptions',
    'list',
    'remove',
    'state',
    'evaluate',
    'step_over',
    'step_into',
    'step_out',
    'resume',
    'stop',
  ]),
  location: z.string().min(1).max(2000).optional().describe('src/cart.ts:42'),
  condition: code,
  expression: code,
  frame: z.int().min(0).default(0).describe('Stack frame, 0 is the top'),
  id: z.int().optional().describe('Breakpoint to remove'),
  mode: z.enum(EXCEPTION_MODES).default('all'),
  tab_id: tabId,
});
type Args = z.output<typeof schema>;

interface Outcome {
  message?: string;
  result?: string;
  breakpoints?: ReturnType<typeof breakpointView>[];
  effects?: Effects;
  locals?: Record<string, string>;
}

const NEEDS: Partial<Record<Args['action'], (keyof Args)[]>> = {
  break: ['location'],
  log: ['location', 'expression'],
  evaluate: ['expression'],
};
const SETS_UP = ['break', 'log', 'pause_on_exceptions'];
const TIDIES = ['list', 'remove', 'stop'];

function breakpointView({ id, path, line, column, bound, condition, log, hits, onServer }: Breakpoint) {
  const location = `${path}:${bound?.line ?? line}${column ? `:${column}` : ''}`;
  return {
    id,
    location,
    bound: bound !== undefined,
    condition: condition?.written,
    log: log?.written,
    hits,
    on_server: onServer || undefined,
  };
}

function breakpointLine({
  id,
  location,
  bound,
  condition,
  log,
  hits,
  on_server,
}: ReturnType<typeof breakpointView>): string {
  return [
    `${log ? 'Logpoint' : 'Breakpoint'} ${id} at ${location}`,
    on_server && ' on the server',
    log && ` logs ${clip(log, 200)}`,
    condition && ` if ${clip(condition, 200)}`,
    hits > 0 && `, hit ${plural(hits, 'time')}`,
    !bound && ', waiting for its file to load',
  ]
    .filter(Boolean)
    .join('');
}

function codeOf({ action, condition, expression }: Args): Pick<Breakpoint, 'condition' | 'log'> {
  return {
    condition: condition ? { written: condition, code: checkedExpression(condition, 'condition') } : undefined,
    log: action === 'log' && expression ? { written: expression, code: logArguments(expression) } : undefined,
  };
}

function requirePause({ pause }: TabDebugger): DebugPause {
  if (pause) return pause;
  const remedy = 'Set a breakpoint and act on the page first. execute_js runs code in a running page.';
  throw new ToolError('E_NOT_FOUND', 'The page is not paused', remedy);
}

async function addBreakpoint(tabDebugger: TabDebugger, args: Args, { services }: PageContext): Promise<Outcome> {
  const added = await tabDebugger.add(parseLocation(args.location ?? ''), codeOf(args));
  const { bound, line, text, path } = added;
  const isServerFile = !bound && (isServerOnly(path, text?.lines) || (await tabDebugger.isServerComponent(added.file)));
  const isAttached = services.servers.threads().length > 0;
  const nearest = bound || isServerFile ? [] : await tabDebugger.filesLike(path);
  const written = text?.code(bound?.line ?? line, 1);
  const message = lines(
    written && `  ${written}`,
    bound && bound.line !== line && `Line ${line} has no code that runs, so it moved to line ${bound.line}.`,
    bound?.innerColumn !== undefined &&
      `To stop inside the function on that line, use ${path}:${bound.line}:${bound.innerColumn}.`,
    isServerFile && !isAttached && `${path} runs on the server, so nothing stops there until you call server attach.`,
    nearest.length > 0 &&
      `If it should have loaded, its source map is missing. The nearest loaded files: ${nearest.join(', ')}.`,
  );
  return { breakpoints: [breakpointView(added)], message };
}

async function removeBreakpoints(tabDebugger: TabDebugger, { id, location }: Args): Promise<Outcome> {
  const { breakpoints } = tabDebugger;
  const wanted = location === undefined ? undefined : parseLocation(location);
  const isAt = ({ file, path, line, bound }: Breakpoint) =>
    !wanted ||
    ([line, bound?.line].includes(wanted.line) && (file === wanted.file || `/${path}`.endsWith(`/${wanted.file}`)));
  const gone = breakpoints.filter((one) => isAt(one) && (id === undefined || one.id === id));
  if (!gone.length && (id !== undefined || wanted))
    throw new ToolError(
      'E_NOT_FOUND',
      `There is no breakpoint ${id ?? `at ${location}`}`,
      'Call debug with action=list.',
    );
  await tabDebugger.setBreakpoints(breakpoints.filter((one) => !gone.includes(one)));
  return { message: `Removed ${plural(gone.length, 'breakpoint')}.` };
}

/** The requests that a paused server held began before this call, so settling would not wait for them. */
async function waitForResponses(op: Operation): Promise<void> {
  const { traffic, actionHistory } = op.tab.state;
  const since = (actionHistory.last?.start ?? Date.now()) - Date.now() + performance.now();
  await op.until(
    () => op.tab.pause ?? !traffic.awaited(since).length,
    [op.tab.changed, traffic.changed],
    SETTLE_MS.action,
  );
}

/** Lets a paused page run on, and reports the rest of the action that it had stopped in. */
async function proceed(tabDebugger: TabDebugger, kind: StepKind | 'resume', context: PageContext): Promise<Outcome> {
  const pause = requirePause(tabDebugger);
  const { op } = context;
  const effects = await act(context, { kind: 'resumption' }, async () => {
    await tabDebugger.proceed(pause, kind);
    // The end of a step in a worker raises no event in the page.
    if (kind !== 'resume' && pause.target.session !== op.tab.session)
      await op.until(() => op.tab.pause, [op.tab.changed], 1000);
    if (pause.target.server) await waitForResponses(op);
    if (op.tab.pause) throw pausedError();
  }).finally(() => tabDebugger.abandonStep());
  const ranOn = kind === 'resume' ? 'Resumed.' : 'The step left your code, and the page is running.';
  return { message: effects.pause ? undefined : ranOn, effects };
}

async function stop(tabDebugger: TabDebugger, context: PageContext): Promise<Outcome> {
  const heldServer = tabDebugger.pause?.target.server;
  const letGo = async () => {
    tabDebugger.stop();
    if (heldServer) await waitForResponses(context.op);
  };
  const effects = tabDebugger.pause?.isOurs ? await act(context, { kind: 'resumption' }, letGo) : void (await letGo());
  return { message: 'The debugger is off, and its breakpoints are removed.', effects };
}

async function perform(tabDebugger: TabDebugger, args: Args, context: PageContext): Promise<Outcome> {
  const { action, frame, mode } = args;
  switch (action) {
    case 'break':
    case 'log':
      return addBreakpoint(tabDebugger, args, context);
    case 'pause_on_exceptions':
      await tabDebugger.pauseOnExceptions(mode);
      return {
        message: lines(
          mode === 'none' ? 'Exceptions do not pause the page.' : `The page pauses on ${mode} exceptions in your code.`,
          mode === 'uncaught' && 'React and Vue catch what handlers throw. For those use mode=all.',
        ),
      };
    case 'list': {
      const { breakpoints, exceptions } = tabDebugger;
      const message = lines(
        !breakpoints.length && 'No breakpoints.',
        exceptions !== 'none' && `Pausing on ${exceptions} exceptions.`,
      );
      return { breakpoints: breakpoints.map(breakpointView), message };
    }
    case 'remove':
      return removeBreakpoints(tabDebugger, args);
    case 'state': {
      const { pause } = tabDebugger;
      if (!pause) return { message: 'The page is running.' };
      const variables = context.json && pause.frames.length ? await pause.variables(frame) : undefined;
      const locals = variables && Object.fromEntries([...variables.locals, ...variables.outer]);
      return { effects: { pause: await pause.describe(frame) }, locals };
    }
    case 'evaluate':
      return { result: await requirePause(tabDebugger).evaluate(context.op, args.expression ?? '', frame) };
    case 'stop':
      return stop(tabDebugger, context);
    default:
      return proceed(tabDebugger, action, context);
  }
}

export const debug = defineTool({
  name: 'debug',
  title: 'Debug',
  toolset: 'devtools',
  description:
    'Debugger in original sources. Set a breakpoint, then act: the action returns the pause with code, locals and stack. log prints expression at location without pausing. mode is for pause_on_exceptions. stop when done.',
  schema,
  unmasked: ['result'],
  check(args) {
    const missing = NEEDS[args.action]?.find((name) => args[name] === undefined);
    if (missing) throw invalidArgs(`${args.action} needs ${missing}`, 'Add it.');
    if (args.condition !== undefined && args.action !== 'break' && args.action !== 'log')
      throw invalidArgs('condition goes with break and log', 'For pause_on_exceptions, give mode.');
    if (args.location !== undefined) parseLocation(args.location);
    codeOf(args);
  },
  announce: ({ action, location, expression }) =>
    `Debugger: ${action.replaceAll('_', ' ')} ${location ?? expression ?? ''}`.trim(),
  needs: ({ action }) => ({ actsInTab: !TIDIES.includes(action) }),
  async run(args, given) {
    const { services, caller, sites, signal } = given;
    const { action } = args;
    const tab = SETS_UP.includes(action)
      ? await tabOrNew(given, args.tab_id)
      : services.tabs.resolve(caller, args.tab_id);
    if (action !== 'list' && action !== 'state') checkNotHeld(tab, caller);
    // Tabs of one site can share a process, and so a pause.
    if (SETS_UP.includes(action) || action === 'evaluate') checkSiteNotHeld(given, tab);
    const context = inTab(given, tab, args);
    const { debugger: tabDebugger, timedOut } = tab.state.debugging.use(caller);
    if (!TIDIES.includes(action)) {
      sites.checkAct(tab.frames.main.siteUrl);
      if (!caller.person || !tabDebugger.pause)
        tabDebugger.mayDebug = (url) => sites.mayRead(url) && !sites.unapproved(url);
      await context.op.wait(tab.ready);
    }
    const needsBrowser = action === 'remove' ? tabDebugger.breakpoints.length > 0 : !TIDIES.includes(action);
    if (needsBrowser && tab.crashed) throw crashError(tab);
    if (needsBrowser && tab.dialog) throw dialogError(tab.dialog);
    const work = () => perform(tabDebugger, args, context);
    const outcome = await (needsBrowser ? tabDebugger.using(work, signal) : work());
    const note = timedOut && `A pause went unattended for ${UNATTENDED_MINUTES} minutes, so the debugger was stopped.`;
    const stack = sites.mayRead(tab.frames.main.siteUrl)
      ? tabDebugger.pause?.frames.map(({ source }) => source)
      : undefined;
    return {
      action,
      tab_id: tab.id,
      paused: tab.pause !== undefined,
      stack,
      ...outcome,
      message: lines(note, outcome.message),
    };
  },
  render: ({ breakpoints = [], message, result, effects = {} }) =>
    lines(...breakpoints.map(breakpointLine), message, result, ...effectLines(effects)),
});
