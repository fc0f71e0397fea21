import { untilAborted } from '../base/async';
import { ToolError, hasCode, ignore } from '../base/errors';
import { lines } from '../base/text';
import type { ActionSteps } from '../page/action-steps';
import type { ActionContext } from './context';
import { watchEffects, type Effects } from './effects';
import { ActionObserver, type ActionPlan } from './observer';
import { effectLines } from './report';
import { hiddenChanges, watchState } from './state-changes';
import { carryOver, markReported, takeUnreported } from './unreported';

/** Does something to a page, waits for what that started, and gathers all that it caused. */
export async function act(
  context: ActionContext,
  plan: ActionPlan,
  perform: (steps: ActionSteps) => Promise<void>,
): Promise<Effects> {
  const { op, services } = context;
  for (const frame of [...(plan.frames ?? []), ...(plan.target ? [plan.target.doc.frame] : [])])
    op.sites.checkAct(frame.siteUrl);
  await untilAborted(services.servers.ready(), context.signal);
  // A navigation drops the unreported problems of the page that it leaves.
  const { document } = op.tab.frames.main;
  const unreported = takeUnreported(context).catch(ignore);
  const hasLeft = () => plan.kind === 'navigation' && document !== op.tab.frames.main.document;
  const earlier = async () => (hasLeft() ? undefined : unreported);
  const gather = watchEffects(context);
  const state = watchState(context, plan);
  const { actionHistory } = op.tab.state;
  // Resuming carries on with the action that a dialog or a pause interrupted.
  const previous = actionHistory.last;
  const start = (plan.kind === 'resumption' && previous?.start) || Date.now();
  const effects = await new ActionObserver(op, services.browsers.browser, plan)
    .run((steps) => (state ? state.ready.then(() => perform(steps)) : perform(steps)))
    .finally(() => (actionHistory.last = { start, end: Date.now() }))
    .catch(async (error: unknown) => {
      state?.dispose();
      // The watch since this action began stays for the next report, unless this error tells what it saw.
      const carrying = earlier().then((problems) => carryOver(context, problems));
      if (!hasCode(error, 'E_NOT_INTERACTABLE')) throw error;
      // An error in the page's event handler is often why an input had no effect.
      const [seen] = await Promise.all([gather(), carrying]);
      markReported(context);
      throw new ToolError(error.code, error.problem, lines(error.remedy, ...effectLines(seen)), {
        ...error.details,
        ...seen,
      });
    });
  const isRead = plan.mayOnlyRead && !effects.changes && !effects.navigation;
  if (isRead && previous) actionHistory.last = { ...previous, read: actionHistory.last };
  markReported(context);
  const stateChanges = hiddenChanges(state, effects);
  if (!op.sites.mayRead(op.tab.frames.main.siteUrl)) return effects;
  return { ...effects, ...(await gather()), state_changes: await stateChanges, earlier: await earlier() };
}
