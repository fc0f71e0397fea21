import { PageDocument } from '../page/document';
import type { ActionContext, ChangedState, StateWatch } from './context';
import type { ActionPlan, PageEffects } from './observer';

/** Runs beside the outline that is taken before the input. An edit's or a script's own result says what it did. */
export function watchState({ op, services }: ActionContext, plan: ActionPlan): StateWatch | undefined {
  const doc = plan.target?.doc ?? PageDocument.of(op.tab.frames.main);
  const isInput = (plan.kind ?? 'input') === 'input' && !plan.mayOnlyRead && !plan.onlyEdits;
  const applies = isInput && op.sites.mayRead(doc.frame.siteUrl);
  return applies ? services.watchState(op, doc) : undefined;
}

/** Compares only if the page shows nothing new, so that other actions do not pay for it. */
export async function hiddenChanges(
  watch: StateWatch | undefined,
  effects: PageEffects,
): Promise<ChangedState[] | undefined> {
  const { changes, navigation, loading, dialog, pause, closed } = effects;
  const changed = (changes ?? navigation ?? loading ?? dialog ?? pause ?? closed) ? undefined : await watch?.changes();
  watch?.dispose();
  return changed?.length ? changed : undefined;
}
