import { ToolError, hasCode } from '../../base/errors';
import { clip, lines, quote } from '../../base/text';
import { nameOf } from '../../page/aim';
import type { PageElement } from '../../page/document';
import { Observation, type ActionPlan, type ActionSteps, type Navigation, type PageEffects } from '../../page/effects';
import type { Operation } from '../../page/operation';
import { refOf } from '../../page/refs';
import type { ElementSummary } from '../../protocol/agent';
import type { PageContext } from '../definition';
import { renderProblems, watchProblems, type Problems } from '../monitors/problems';

export type Effects = PageEffects & Problems;

/** Does something to a page, waits for what that started, and gathers all that it caused. */
export async function act(
  { op, services, signal }: PageContext,
  plan: ActionPlan,
  perform: (steps: ActionSteps) => Promise<void>,
): Promise<Effects> {
  for (const frame of [...(plan.frames ?? []), ...(plan.target ? [plan.target.doc.frame] : [])])
    op.sites.checkAct(frame.siteUrl);
  const problems = watchProblems(services, op.tab);
  const effects = await new Observation(op, services.browsers.browser, plan)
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
  return { ...effects, ...(op.sites.mayRead(op.tab.frames.main.siteUrl) && (await problems(signal))) };
}

/** An element that an action worked on. */
export interface ElementInfo {
  ref: string;
  tag: string;
  role?: string;
  name: string;
  /** Finds it again in another run, within its frame and shadow root. */
  css: string;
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
  const { tag, role, name, css } = summary;
  return {
    ref: refOf(op.tab, element),
    tag,
    role,
    name,
    css,
    description: nameOf(summary),
    matches: element.matches ?? 1,
  };
}

export function renderElement({ description, ref, matches }: ElementInfo): string {
  return `${description} [${ref}]${matches > 1 ? ` (1 of ${matches} matches)` : ''}`;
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
    dom && `The outline is the same; in the DOM changed: ${dom.join(', ')}`,
    ...(effects.pending_requests ?? []).map((request) => `Still waiting for ${request}`),
    ...(effects.new_tabs ?? []).map(({ tab_id, url }) => `Opened tab ${tab_id}: ${clip(url, 300)}`),
    ...(effects.downloads ?? []).map(
      ({ name, state, path }) =>
        `Download ${quote(name, 100)} ${state === 'inProgress' ? 'is under way' : state}${path ? `: ${path}` : ''}`,
    ),
    chooser && `A file chooser opened. Call fill with ${chooser.ref ?? 'the file input'} and a path.`,
    dialog && `A dialog is open: ${dialog.type} ${quote(dialog.message, 300)}. Call handle_dialog.`,
    effects.pause,
    effects.closed && 'The tab closed.',
  ].filter((line) => typeof line === 'string');
}

/** An action's result: what was done, then what came of it. */
export function renderAction(done: string, effects: Effects): string {
  const caused = effectLines(effects);
  return caused.length ? lines(done, ...caused) : `${done} Nothing changed.`;
}
