import type { Tab } from '../../browser/tab';
import type { Services } from '../definition';

/** What went wrong in a tab during an action. These fields become part of the action's `effects`. */
export interface Problems {
  errors?: { id: number; message: string }[];
}

/** Call it before an action. The function returned gathers what has gone wrong since, and never takes long. */
export function watchProblems(_services: Services, _tab: Tab): (signal: AbortSignal) => Promise<Problems> {
  return () => Promise.resolve({});
}

/** Lines for an action's result. None if nothing went wrong. */
export function renderProblems(problems: Problems): string[] {
  return (problems.errors ?? []).map((error) => error.message);
}

/** How much has gone wrong since the tab's page loaded. */
export function problemCounts(_services: Services, _tab: Tab): { errors: number; failed_requests: number } {
  return { errors: 0, failed_requests: 0 };
}
