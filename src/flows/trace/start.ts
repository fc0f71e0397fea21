import { isDeepStrictEqual } from 'node:util';
import { hasCode, ignore, toToolError } from '../../base/errors';
import { plural } from '../../base/text';
import { heldOnSite } from '../../browser/takeover';
import { cookiesOf, deleteCookies, settable } from '../../devtools/storage/cookies';
import { mainDocument } from '../../page/document';
import { callInDocument } from '../../page/scripts';
import type { PageContext } from '../../tools/definition';
import { recordedScripts } from '../../trace/reader';
import { loadTimeout } from './background';
import { isAction, readPast, type Past } from './past';
import { describeRepetition, symptomWait } from './questions';
import { Repetition } from './repetition';
import { recordedStreams } from './streams';
import { awaitSymptom, readSymptom } from './symptom';

export interface Started {
  /**
   * What became of the open page.
   * - `none`: there was none.
   * - `recording`: it was being recorded already.
   * - `restored`: it was loaded again, and its steps were repeated.
   * - `kept`: it was left as it is, and is recorded from its next load on.
   */
  page: 'none' | 'recording' | 'restored' | 'kept';
  steps?: number;
  /** Why it was kept, or how the restored page differs. */
  reason?: string;
}

const RESTORED_WAIT_MS = 3000;

/** Why repeating the steps in the user's own tab could lose something or do it twice. */
async function obstacleIn({ op, services }: PageContext, past: Past): Promise<string | undefined> {
  if (past.unknown[0]) return `a reload would lose ${past.unknown[0]}`;
  if (recordedStreams(past, services.monitors.bodies).length) return 'it has a socket or an event stream of its own';
  if (
    past.requests.some(
      ({ resourceType, method, redirectUrl }) => resourceType === 'document' && method !== 'GET' && !redirectUrl,
    )
  )
    return 'it is the result of a form';
  // In the user's own browser a popup is attached too late to stop its first request. A form can also target an open one.
  if (
    op.tab.state.journal.current.openedTab ||
    services.browsers.browser?.tabs().some(({ opener }) => opener === op.tab)
  )
    return 'it has opened another tab';
  if (past.requests.some(({ state }) => state === 'pending')) return 'it is waiting for a reply';
  if (past.steps.some((step) => 'call' in step && /^(storage|emulate)$/.test(step.call.tool)))
    return 'its storage or emulation was changed on the way';
  if (!past.steps.some(isAction)) return undefined;
  const databases = await callInDocument(op, mainDocument(op), 'repeat.databases', [], { awaitPromise: true });
  return isDeepStrictEqual(databases, past.databases) ? undefined : 'its steps would write to IndexedDB again';
}

/** The page is reloaded only once a rehearsal in the background has shown that its state comes back. */
async function restore(context: PageContext): Promise<Started> {
  const { op, services, callTool } = context;
  const { tab } = op;
  const past = await readPast(op, services.monitors);
  const steps = past.steps.filter(isAction).length;
  const symptom = await readSymptom(op);
  const rehearse = () =>
    services.background.use(context, async (copy, own) => {
      const { difference } = await awaitSymptom(own, symptom, symptomWait(copy));
      const { differences } = describeRepetition(copy, difference);
      return differences ? `repeating its steps gives another result: ${differences.join('; ')}` : '';
    });
  const unable = (error: unknown) =>
    hasCode(error, 'E_CANCELLED', 'E_TIMEOUT') ? Promise.reject(error) : toToolError(error).problem;
  const reason = (await obstacleIn(context, past)) ?? (steps ? await rehearse().catch(unable) : '');
  if (reason) return { page: 'kept', reason };

  const storage = await callInDocument(op, mainDocument(op), 'repeat.readStorage', []);
  const cookies = (await cookiesOf(op, [past.start.url])).filter(({ httpOnly }) => !httpOnly);
  const call = (tool: string, args: object) => callTool(tool, { ...args, tab_id: tab.id });
  const repetition = new Repetition({ op, services, call }, past, services.monitors.bodies);
  try {
    // Those that scripts can see. A session's cookie stays, since the server may no longer know an earlier one.
    await deleteCookies(op, cookies);
    await op.send('Network.setCookies', { cookies: past.cookies.filter(({ httpOnly }) => !httpOnly).map(settable) });
    // Going to an address that differs only in its fragment would not load anything.
    await op.send('Runtime.evaluate', {
      expression: `history.replaceState(null, '', ${JSON.stringify(past.start.url)})`,
    });
    await repetition.run(() => call('navigate', { action: 'reload', timeout: loadTimeout(op) }));
    const { difference } = await awaitSymptom(op, symptom, RESTORED_WAIT_MS);
    return {
      page: 'restored',
      steps,
      reason: difference ?? repetition.failure ?? [...repetition.replies.differences][0],
    };
  } finally {
    const after = op.afterCall();
    await repetition.end();
    await callInDocument(after, mainDocument(after), 'repeat.writeStorage', [storage]).catch(ignore);
    await after.send('Network.setCookies', { cookies: cookies.map(settable) }).catch(ignore);
  }
}

/** Starts recording in the call's tab. Scripts can be traced only as they load, so an open page is loaded again. */
export async function startIn(context: PageContext): Promise<Started> {
  const { op, caller } = context;
  const { tab } = op;
  const hasPage = /^(https?|file):/.test(tab.url) && !tab.frames.main.document.unreachableUrl && !tab.crashed;
  const wasRecording = hasPage && !tab.dialog && !tab.pause && (await recordedScripts(op, mainDocument(op)));
  await op.wait(tab.state.tracer.start(caller.id));
  if (!hasPage || wasRecording) return { page: hasPage ? 'recording' : 'none' };
  if (tab.dialog ?? tab.pause) return { page: 'kept', reason: tab.dialog ? 'a dialog is open' : 'it is paused' };
  if (tab.state.debugging.isArmed) return { page: 'kept', reason: 'its steps would stop at breakpoints' };
  if (!tab.state.journal.isOn) return { page: 'kept', reason: 'no steps are kept while the devtools toolset is off' };
  if (heldOnSite(context, tab)) return { page: 'kept', reason: 'the user has taken over a tab of its site' };
  op.sites.checkAct(tab.frames.main.siteUrl);
  return restore(context);
}

export function renderStarted({ page, steps, reason }: Started): string {
  switch (page) {
    case 'none':
      return 'Recording from the next page on, in all your tabs. Call navigate.';
    case 'recording':
      return 'This page is being recorded already.';
    case 'kept':
      return (
        `The page was left as it is, because ${reason?.replace(/^\w/, (first) => first.toLowerCase())}. ` +
        'Recording starts with its next load. Until then, why, calls and values repeat its steps in the background.'
      );
    case 'restored': {
      const how = `The page was reloaded${steps ? ` and its ${plural(steps, 'step')} repeated, without sending anything twice` : ''}`;
      return `Recording. ${how}${reason ? `, but now ${reason.replace('your tab shows', 'it showed')}` : ', and its state is restored'}.`;
    }
  }
}
