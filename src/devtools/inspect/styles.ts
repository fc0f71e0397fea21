import type { Protocol } from 'devtools-protocol';
import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import { clip, oneLine } from '../../base/text';
import type { PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import type { SourceFrame } from '../../protocol/monitor';
import type { Workspace } from '../../sources/workspace';
import { withoutScoping } from '../stylesheets';
import { cascade, physical, ruleOf, type Declaration, type Rule } from './cascade';
import { RulePlaces, type RulePlace } from './rule-places';

export interface ShownRule {
  selector: string;
  conditions?: string[];
  inherited?: true;
  browser_default?: true;
  /** It comes from a dependency, or a script generated it. */
  library?: true;
  source?: SourceFrame;
  /** Its file, when its line there is not known. */
  file?: string;
  declarations: { name: string; value: string; state?: 'overridden' | 'invalid' | 'no effect'; reason?: string }[];
}

export interface StyleQuery {
  backendNodeId: number;
  /** Only these longhands, wherever they come from. Without them, all that the page's own rules set. */
  longhands?: string[];
  /** Its `::before` and `::after` too, either of which can cover a neighbour. */
  withPseudo?: boolean;
  /** The longhands that have no effect on it, with the reasons. */
  inactive?: Record<string, string>;
  /** Which of some custom properties have no value on it. */
  unset?(names: string[]): Promise<string[]>;
}

const MAX_RULES = { read: 60, shown: 14 };
const MAX_DECLARATIONS = 24;
/** More than this in a style attribute are a component library's theme. */
const MAX_INLINE_VARIABLES = 4;
const PAUSED_TIMEOUT_MS = 1000;
const WITHOUT_FALLBACK = /var\(\s*(--[\w-]+)\s*\)/g;

const variablesIn = ({ value }: Declaration) =>
  // One inside another's fallback may never be used.
  /var\([^)]*,/.test(value) ? [] : [...value.matchAll(WITHOUT_FALLBACK)].map(([, name = '']) => name);

function narrow(rules: Rule[], longhands: string[] | undefined): Rule[] {
  const wanted = (rule: Rule, { name, longhands: own, overridden }: Declaration) => {
    if (longhands) return own.some((one) => longhands.map(physical).includes(one)) && !(rule.fromBrowser && overridden);
    return !rule.fromBrowser && !(rule.depth && (overridden || name.startsWith('--')));
  };
  return rules
    .map((rule) => ({ ...rule, declarations: rule.declarations.filter((one) => wanted(rule, one)) }))
    .filter(({ declarations }) => declarations.length);
}

/** Leaves out what a library or a generator writes for every element: variables, prefixes, and what has lost. */
function folded(rule: Rule, { library, source }: RulePlace): Declaration[] {
  const isThemed = rule.declarations.filter(({ name }) => name.startsWith('--')).length > MAX_INLINE_VARIABLES;
  if (rule.isAttribute ? !isThemed : source?.file && !library) return rule.declarations;
  // A reset applies to every element alike.
  if (library && (rule.depth || !/[.#[]/.test(rule.selector))) return [];
  const isNoise = ({ name, overridden, invalid }: Declaration) =>
    name.startsWith('-') || (library && (overridden || invalid));
  return rule.declarations.filter((one) => !isNoise(one));
}

/** The rules for an element, at their sources. Undefined if a paused page does not answer. */
export async function stylesOf(
  op: Operation,
  doc: PageDocument,
  workspace: Workspace,
  { backendNodeId, longhands, withPseudo, inactive = {}, unset }: StyleQuery,
): Promise<{ rules: ShownRule[]; omitted: number } | undefined> {
  const { session } = doc;
  const sheets = op.tab.state.session(session).stylesheets;
  const places = new RulePlaces(sheets, op.tab, workspace);

  const match = async (): Promise<Protocol.CSS.GetMatchedStylesForNodeResponse> => {
    await op.send('DOM.getDocument', { depth: 0 }, session);
    const { nodeIds } = await op.send(
      'DOM.pushNodesByBackendIdsToFrontend',
      { backendNodeIds: [backendNodeId] },
      session,
    );
    return op.send('CSS.getMatchedStylesForNode', { nodeId: nodeIds[0] ?? 0 }, session);
  };
  const show = async (rule: Rule, whole: Rule, missing: string[]): Promise<ShownRule> => {
    // Where one declaration is asked about, its own line is the answer.
    const only = longhands && rule.declarations.length === 1 ? rule.declarations[0] : undefined;
    const place = (await places.of(whole, only).catch(ignore)) ?? {};
    const describe = (declaration: Declaration): ShownRule['declarations'][number] => {
      const { name, value, important, invalid, overridden, longhands: parts } = declaration;
      const variable = variablesIn(declaration).find((one) => missing.includes(one));
      // Libraries set many properties just in case.
      const isIdle = (longhands || !place.library) && parts.every((part) => part in inactive);
      const why = variable ? `${variable} is not set` : isIdle ? inactive[parts[0] ?? ''] : undefined;
      const reason = rule.depth || overridden || invalid || rule.fromBrowser ? undefined : why;
      const state = invalid ? 'invalid' : overridden ? 'overridden' : reason ? 'no effect' : undefined;
      return { name, value: clip(oneLine(value), 120) + (important ? ' !important' : ''), state, reason };
    };
    const declarations = (longhands ? rule.declarations : folded(rule, place)).map(describe);
    return {
      selector: clip(withoutScoping(rule.selector), 160),
      conditions: rule.conditions.length ? rule.conditions : undefined,
      inherited: rule.depth > 0 || undefined,
      browser_default: rule.fromBrowser || undefined,
      ...place,
      declarations: place.source ? declarations.slice(0, MAX_DECLARATIONS) : declarations.slice(-MAX_DECLARATIONS),
    };
  };

  const read = async () => {
    const ready = op.wait(hold.ready).then(() => true);
    if (!(await (op.tab.pause ? within(PAUSED_TIMEOUT_MS, ready) : ready))) return undefined;
    const matched = await sheets.turns.run(match, op.signal);
    const pseudo = (withPseudo ? (matched.pseudoElements ?? []) : [])
      .filter(({ pseudoType }) => ['before', 'after', 'backdrop'].includes(pseudoType))
      .flatMap(({ matches }) => matches.map((one) => ruleOf(one)).filter(({ fromBrowser }) => !fromBrowser));
    const pairs = [...cascade(matched), ...pseudo].flatMap((whole) =>
      narrow([whole], longhands).map((rule) => ({ rule, whole })),
    );
    const variables = [...new Set(pairs.flatMap(({ rule }) => rule.declarations.flatMap(variablesIn)))];
    const missing = (variables.length && (await unset?.(variables))) || [];
    const showing = pairs.slice(0, MAX_RULES.read).map(({ rule, whole }) => show(rule, whole, missing));
    const all = (await op.wait(Promise.all(showing))).filter(({ declarations }) => declarations.length);
    const kept = all.toSorted((a, b) => Number(!!a.library) - Number(!!b.library)).slice(0, MAX_RULES.shown);
    return { rules: all.filter((rule) => kept.includes(rule)), omitted: pairs.length - kept.length };
  };
  const hold = sheets.hold();
  return doc.guarded(read().finally(() => hold.dispose()));
}
