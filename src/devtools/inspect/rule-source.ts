// Dev servers compile SCSS, Less, Tailwind and component styles without a source map, so a rule's line in the compiled
// text says nothing. The rule is looked up in the source by its selector.
import path from 'node:path';
import type { SourceFrame } from '../../protocol/monitor';
import { LineIndex } from '../../sources/line-index';
import type { Workspace, WorkspaceFile } from '../../sources/workspace';
import { withoutScoping } from '../stylesheets';
import type { Rule } from './cascade';

export interface Block {
  /** With nesting resolved. */
  selectors: string[];
  /** The `@media` and other rules around it. */
  conditions: string[];
  start: number;
  declarations: { name: string; value: string; start: number }[];
}

export interface Sheet {
  file: WorkspaceFile;
  index: LineIndex;
  blocks: Block[];
}

const MAX_IMPORTS = 40;
const MAX_SELECTORS = 200;
const COMMENT_OR_LITERAL = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|url\([^)'"]*\)|\/\*[^]*?\*\/|\/\/.*/g;
const STATEMENT = /((?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|url\([^)]*\)|[#@]\{[^}]*\}|[^{};])*)([{};]|$)/g;
const IMPORT = /@(?:use|forward|import)\s+(?:\([^)]*\)\s*|url\()?['"]([^'"]+)['"]/g;

const blank = (text: string) => text.replace(/[^\n]/g, ' ');
const listed = (selectors: string) => selectors.split(/,(?![^(]*\))/);

/** Without scoping, the hashes of CSS modules, quotes and optional spaces. */
export function normalSelector(selector: string): string {
  return withoutScoping(selector)
    .replace(/\._([\w-]+?)_[a-z\d]{4,5}_\d+/g, '.$1')
    .replace(/:{1,2}(?:v-)?(?:deep|global|slotted)\(([^)]*)\)/g, '$1')
    .replace(/['"]/g, '')
    .replaceAll('::', ':')
    .replace(/\s*([>+~,])\s*/g, '$1')
    .replace(/\s+/g, ' ')
    .trim();
}

const nested = (outer: string[], inner: string) =>
  listed(inner)
    .flatMap((own) =>
      outer.length
        ? outer.map((parent) => (own.includes('&') ? own.replaceAll('&', parent) : `${parent} ${own}`))
        : own,
    )
    .map((selector) => selector.trim())
    .slice(0, MAX_SELECTORS);

/** The blocks of CSS, SCSS or Less. An at-rule inside a rule is a block with that rule's selectors. */
export function blocksIn(text: string): Block[] {
  const code = text.replace(COMMENT_OR_LITERAL, (part) => (part.startsWith('/') ? blank(part) : part));
  const [blocks, open]: [Block[], Block[]] = [[], []];
  for (const { 1: statement = '', 2: end, index } of code.matchAll(STATEMENT)) {
    const [head, start, outer] = [statement.trim(), index + Math.max(0, statement.search(/\S/)), open.at(-1)];
    if (end === '{') {
      const { selectors = [], conditions = [] } = outer ?? {};
      const block = head.startsWith('@')
        ? { selectors, conditions: [...conditions, head] }
        : { selectors: nested(selectors, head), conditions };
      open.push({ ...block, start, declarations: [] });
      blocks.push(...open.slice(-1));
      continue;
    }
    const [, name, value = ''] = /^([\w-]+)\s*:\s*([^]*)/.exec(head) ?? [];
    if (name) outer?.declarations.push({ name, value, start });
    if (end === '}') open.pop();
  }
  return blocks;
}

function sheetOf(file: WorkspaceFile): Sheet {
  const text = file.text.lines.join('\n');
  const isComponent = /\.(vue|svelte|astro|html)$/.test(file.path);
  const styles = isComponent ? text.replace(/(^|<\/style>)[^]*?(<style[^>]*>|$)/g, blank) : text;
  return { file, index: new LineIndex(text), blocks: blocksIn(styles) };
}

/** A source file, and the workspace files that it imports by relative paths. */
export async function sheetsFrom(first: WorkspaceFile, workspace: Workspace): Promise<Sheet[]> {
  const files = new Map([[first.file, first]]);
  for (const { file, text } of files.values()) {
    for (const [, name = ''] of files.size < MAX_IMPORTS ? text.lines.join('\n').matchAll(IMPORT) : []) {
      const { dir, base } = path.parse(path.resolve(path.dirname(file), name));
      const names = [base, `_${base}`, `${base}/_index`].flatMap((stem) =>
        ['', '.scss', '.less', '.css'].map((end) => stem + end),
      );
      const found = (await Promise.all(names.map((one) => workspace.at(path.join(dir, one))))).find(Boolean);
      if (found && !files.has(found.file)) files.set(found.file, found);
    }
  }
  return [...files.values()].map(sheetOf);
}

/** Undefined unless one block fits best. With `property`, that declaration's own line. */
export function findRule(sheets: Sheet[], rule: Rule, property?: string): SourceFrame | undefined {
  const selectors = rule.selector.split(' » ').reduce<string[]>(nested, []).map(normalSelector);
  const isConditional = (conditions: string[]) =>
    conditions.some((one) => /^@(media|container|supports|include)/.test(one));
  const ranked = sheets
    .flatMap((sheet) => sheet.blocks.map((block) => ({ sheet, block })))
    .filter(({ block }) => block.selectors.some((selector) => selectors.includes(normalSelector(selector))))
    .map(({ sheet, block }) => {
      const points = rule.declarations.map(({ name, value }): number => {
        const written = block.declarations.filter((one) => one.name === name);
        return written.some((one) => one.value.startsWith(value)) ? 2 : Math.min(written.length, 1);
      });
      const shared = points.reduce((sum, one) => sum + one, 0);
      return {
        sheet,
        block,
        shared,
        score: shared + Number(isConditional(block.conditions) === isConditional(rule.conditions)),
      };
    })
    .sort((a, b) => b.score - a.score);
  const [best, rival] = ranked;
  // With no declaration in common, it may be a generated rule with the same selector, as in Tailwind's reset.
  if (!best || best.score === rival?.score || (!best.shared && !/[.#]/.test(rule.selector))) return undefined;
  const { file, index } = best.sheet;
  const at = index.position((best.block.declarations.findLast(({ name }) => name === property) ?? best.block).start);
  return { path: file.path, file: file.file, ...at, code: file.text.code(at.line, at.column), library: false };
}
