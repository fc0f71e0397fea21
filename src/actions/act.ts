import { ToolError, hasCode, ignore } from '../base/errors';
import { clip, lines, quote } from '../base/text';
import { nameOf } from '../page/aim';
import type { PageElement } from '../page/document';
import { ActionObserver, type ActionPlan, type ActionSteps, type Navigation, type PageEffects } from './observer';
import type { Operation } from '../page/operation';
import { refOf } from '../page/refs';
import type { ElementSummary } from '../protocol/content-script';
import type { PageContext } from '../tools/definition';
import { renderProblems, watchProblems, type Problems } from './problems';
import { markReported, renderUnreported, takeUnreported } from './unreported';

export type Effects = PageEffects &
  Problems & {
    /** What went wrong after the last report was made, and before this action. */
    earlier?: Problems;
  };

/** Does something to a page, waits for what that started, and gathers all that it caused. */
export async function act(
  context: PageContext,
  plan: ActionPlan,
  perform: (steps: ActionSteps) => Promise<void>,
): Promise<Effects> {
  const { op, services, signal } = context;
  for (const frame of [...(plan.frames ?? []), ...(plan.target ? [plan.target.doc.frame] : [])])
    op.sites.checkAct(frame.siteUrl);
  // The troubles of a page that is being left are of no more use.
  const unreported = plan.kind === 'navigation' ? undefined : takeUnreported(context).catch(ignore);
  const problems = watchProblems(services, op.tab);
  const effects = await new ActionObserver(op, services.browsers.browser, plan)
    .run(perform)
    .catch(async (error: unknown) => {
      // An error in the page's handler is often why an input did not take.
      if (!hasCode(error, 'E_NOT_INTERACTABLE')) throw error;
      const seen = await problems(signal);
      throw new ToolError(error.code, error.problem, lines(error.remedy, ...renderProblems(seen)), {
        ...error.details,
        ...seen,
      });
    });
  markReported(context);
  if (!op.sites.mayRead(op.tab.frames.main.siteUrl)) return effects;
  return { ...effects, ...(await problems(signal)), earlier: await unreported };
}

/** An element that an action worked on. */
export interface ElementInfo {
  ref: string;
  tag: string;
  role?: string;
  name: string;
  /** Finds it again in another run, within its frame and shadow root. */
  css: string;
  item?: ElementSummary['item'];
  sealed?: ElementSummary['sealed'];
  /** As a result names it. */
  description: string;
  /** How many elements the selector matched. */
  matches: number;
}

export function elementInfo(
  op: Operation,
  element: PageElement & { matches?: number },
  summary: ElementSummary,
): ElementInfo {
  const { tag, role, name, css, item, sealed } = summary;
  return {
    ref: refOf(op.tab, element),
    tag,
    role,
    name,
    css,
    item,
    sealed,
    description: nameOf(summary),
    matches: element.matches ?? 1,
  };
}

export function renderElement({ description, ref, matches }: ElementInfo): string {
  return `${description} [${ref}]${matches > 1 ? ` (one of ${matches} matches)` : ''}`;
}

export function describeNavigation({ url, title, http_status = 200, failed, blank }: Navigation): string {
  const status = failed ? ', which failed to load' : http_status >= 400 ? `, HTTP ${http_status}` : '';
  return `${clip(url, 300)}${title ? ` ${quote(title, 100)}` : ''}${status}${blank ? '. The page shows nothing' : ''}`;
}

/** Lines for what an action caused. None if it caused nothing. */
export function effectLines(effects: Effects): string[] {
  const { navigation, loading, dialog, file_chooser: chooser, dom_changes: dom } = effects;
  return [
    navigation && `${navigation.same_document ? 'The URL is now' : 'Navigated to'} ${describeNavigation(navigation)}`,
    loading && `Still loading ${clip(loading, 300)}`,
    ...renderProblems(effects),
    ...(effects.changes ?? []),
    dom && `The outline is the same. Changed: ${dom.join(', ')}`,
    effects.not_followed && `The page asked to open ${clip(effects.not_followed, 200)}, and stayed where it was.`,
    ...(effects.pending_requests ?? []).map((request) => `Still waiting for ${request}`),
    effects.pending_timer_ms && `Nothing shows yet, but it set a ${effects.pending_timer_ms} ms timer: call wait_for.`,
    ...(effects.new_tabs ?? []).map(({ tab_id, url }) => `Opened tab ${tab_id}: ${clip(url, 300)}`),
    ...(effects.downloads ?? []).map(
      ({ name, state, path }) =>
        `Download ${quote(name, 100)} ${state === 'inProgress' ? 'is under way' : state}${path ? `: ${path}` : ''}`,
    ),
    chooser && `A file chooser opened. Call fill with ${chooser.ref ?? 'the file input'} and a path.`,
    dialog && `A dialog is open: ${dialog.type} ${quote(dialog.message, 300)}. Call handle_dialog.`,
    effects.pause,
    effects.closed && 'The tab closed. Call tabs to see where you are.',
    ...renderUnreported(effects.earlier),
  ].filter((line) => typeof line === 'string');
}

/** An action's result: what was done, then what came of it. */
export function renderAction(done: string, effects: Effects): string {
  const caused = effectLines(effects);
  const causedNothing = caused.length === renderUnreported(effects.earlier).length;
  return lines(causedNothing ? `${done} Nothing changed.` : done, ...caused);
}
