import type { Protocol } from 'devtools-protocol';
import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import { clip, oneLine } from '../../base/text';
import type { PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import type { SourceFrame } from '../../protocol/monitor';
import type { Code } from '../../sources/code';
import type { TabSources } from '../../sources/tab-sources';
import { isInMarkup, withoutScoping } from '../stylesheets';
import { cascade, physical, ruleOf, type Declaration, type Rule } from './cascade';

export interface ShownRule {
  selector: string;
  conditions?: string[];
  inherited?: true;
  browser_default?: true;
  source?: SourceFrame;
  declarations: { name: string; value: string; state?: 'overridden' | 'invalid' }[];
}

export interface StyleQuery {
  backendNodeId: number;
  /** Only these longhands, wherever they come from. Without them, all that the page's own rules set. */
  longhands?: string[];
  /** Its `::before` and `::after` too, either of which can cover a neighbour. */
  withPseudo?: boolean;
}

const MAX_RULES = 14;
const MAX_DECLARATIONS = 16;
const PAUSED_TIMEOUT_MS = 1000;

function narrow(rules: Rule[], longhands: string[] | undefined): Rule[] {
  const wanted = (rule: Rule, { name, longhands: own, overridden }: Declaration) => {
    if (longhands) return own.some((one) => longhands.map(physical).includes(one)) && !(rule.fromBrowser && overridden);
    return !rule.fromBrowser && !(rule.depth && (overridden || name.startsWith('--')));
  };
  return rules
    .map((rule) => ({ ...rule, declarations: rule.declarations.filter((one) => wanted(rule, one)) }))
    .filter(({ declarations }) => declarations.length);
}

/** The rules for each of some elements of a document, at their sources. Undefined if a paused page does not answer. */
export async function stylesOf(
  op: Operation,
  doc: PageDocument,
  sources: TabSources,
  queries: StyleQuery[],
): Promise<{ rules: ShownRule[]; omitted: number }[] | undefined> {
  const { session } = doc;
  const sheets = op.tab.state.session(session).stylesheets;
  const codes = new Map<string, Promise<Code | undefined>>();

  const sourceOf = async ({ styleSheetId = '' }: Rule, range: Protocol.CSS.SourceRange | undefined) => {
    const header = sheets.headers.get(styleSheetId);
    if (!header || !range) return undefined;
    if (!codes.has(styleSheetId)) codes.set(styleSheetId, sheets.code(header, sources).catch(ignore));
    const [down, across] = isInMarkup(header) ? [header.startLine, range.startLine ? 0 : header.startColumn] : [0, 0];
    return (await codes.get(styleSheetId))?.original({
      line: down + range.startLine + 1,
      column: across + range.startColumn + 1,
    });
  };
  const show = async (rule: Rule, isNarrow: boolean): Promise<ShownRule> => ({
    selector: clip(withoutScoping(rule.selector), 160),
    conditions: rule.conditions.length ? rule.conditions : undefined,
    inherited: rule.depth > 0 || undefined,
    browser_default: rule.fromBrowser || undefined,
    // Where one declaration is asked about, its own line is the answer.
    source: await sourceOf(
      rule,
      (isNarrow && rule.declarations.length === 1 && rule.declarations[0]?.range) || rule.range,
    ),
    declarations: rule.declarations
      .slice(0, MAX_DECLARATIONS)
      .map(({ name, value, important, invalid, overridden }) => ({
        name,
        value: clip(oneLine(value), 120) + (important ? ' !important' : ''),
        state: invalid ? 'invalid' : overridden ? 'overridden' : undefined,
      })),
  });
  const read = async ({ longhands, withPseudo }: StyleQuery, nodeId: number) => {
    const matched = await op.send('CSS.getMatchedStylesForNode', { nodeId }, session);
    const pseudo = (withPseudo ? (matched.pseudoElements ?? []) : [])
      .filter(({ pseudoType }) => ['before', 'after', 'backdrop'].includes(pseudoType))
      .flatMap(({ matches }) => matches.map((match) => ruleOf(match)).filter(({ fromBrowser }) => !fromBrowser));
    const rules = narrow([...cascade(matched), ...pseudo], longhands);
    const shown = await Promise.all(rules.slice(0, MAX_RULES).map((rule) => show(rule, longhands !== undefined)));
    return { rules: shown, omitted: rules.length - shown.length };
  };

  const inTurn = async () => {
    const hold = sheets.hold();
    try {
      const ready = op.wait(hold.ready).then(() => true);
      if (!(await (op.tab.pause ? within(PAUSED_TIMEOUT_MS, ready) : ready))) return undefined;
      await op.send('DOM.getDocument', { depth: 0 }, session);
      const backendNodeIds = queries.map(({ backendNodeId }) => backendNodeId);
      const { nodeIds } = await op.send('DOM.pushNodesByBackendIdsToFrontend', { backendNodeIds }, session);
      return await op.wait(Promise.all(queries.map((query, at) => read(query, nodeIds[at] ?? 0))));
    } finally {
      hold.dispose();
    }
  };
  return doc.guarded(sheets.turns.run(inTurn, op.signal));
}
