import type { Tab } from '../../browser/tab';
import type { SourceFrame } from '../../protocol/monitor';
import type { Code } from '../../sources/code';
import { isLibrary, isLoadable, isLocal, labelOf, pathOf } from '../../sources/names';
import type { Workspace } from '../../sources/workspace';
import { isInMarkup, type SheetHeader, type Stylesheets } from '../stylesheets';
import type { Declaration, Rule } from './cascade';
import { findRule, sheetsFrom, type Sheet } from './rule-source';

export interface RulePlace {
  source?: SourceFrame;
  /** Its file, when its line there is not known. */
  file?: string;
  library?: true;
}

/** A stylesheet whose lines can be mapped, or else the sources in which to look for its rules. */
type Origin = { code: Code } | (Pick<RulePlace, 'file' | 'library'> & { sheets: Sheet[] });

/** These mark the style elements that a server renders for CSS-in-JS. */
const CSS_IN_JS = ['data-emotion', 'data-styled', 'data-jss'];
const COMPILED = /\.(s[ac]ss|less|styl|pcss|vue|svelte|astro)$/;

/** Finds where rules are written. It lasts for one read. */
export class RulePlaces {
  private readonly origins = new Map<string, Promise<Origin>>();

  constructor(
    private readonly stylesheets: Stylesheets,
    private readonly tab: Tab,
    private readonly workspace: Workspace,
  ) {}

  async of(rule: Rule, declaration?: Declaration): Promise<RulePlace> {
    const header = this.stylesheets.headers.get(rule.styleSheetId ?? '');
    if (!header) return {};
    if (!this.origins.has(header.styleSheetId)) this.origins.set(header.styleSheetId, this.originOf(header));
    const [origin, range] = [await this.origins.get(header.styleSheetId), declaration?.range ?? rule.range];
    if (origin && 'sheets' in origin) {
      const source = findRule(origin.sheets, rule, declaration?.name);
      // Tailwind's reset and utilities come out of the user's file without being in it.
      const isReset = !source && origin.file && !/[.#[]/.test(rule.selector);
      return source ? { source } : { file: origin.file, library: origin.library ?? (isReset || undefined) };
    }
    if (!origin || !range) return {};
    const [down, across] = isInMarkup(header) ? [header.startLine, range.startLine ? 0 : header.startColumn] : [0, 0];
    const source = await origin.code.original({
      line: down + range.startLine + 1,
      column: across + range.startColumn + 1,
    });
    return { source, library: source.library || undefined };
  }

  private async originOf(header: SheetHeader): Promise<Origin> {
    const attributes = isInMarkup(header) ? await this.stylesheets.ownerAttributes(header) : new Map();
    const isGenerated = CSS_IN_JS.some((name) => attributes.has(name));
    const code = isGenerated ? undefined : await this.stylesheets.code(header, this.tab.state.sources);
    if (!code) return { sheets: [], library: true };
    const { url, map } = code;
    if (map || isInMarkup(header)) return { code };
    const { workspace: found } = await code.source(-1);
    // A dev server names a style element by its file. What has a URL is shown at that URL, where its lines are true.
    const isInjected = !isLoadable(url);
    if (found?.isCurrent || (!isInjected && !found && !COMPILED.test(pathOf(url)))) return { code };
    if (isLibrary(url)) return { sheets: [], file: labelOf(url), library: true };
    const file = found ?? (await this.workspace.locate(url, undefined, isLocal(this.tab.url)));
    return { file: file?.path ?? labelOf(url), sheets: file ? await sheetsFrom(file, this.workspace) : [] };
  }
}
