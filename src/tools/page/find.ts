import * as z from 'zod';
import { invalidArgs } from '../../base/errors';
import { clip, lines, quote } from '../../base/text';
import { formatLine } from '../../page/outline/format';
import { itemTexts, rankMatches, resolveAction } from '../../page/outline/search';
import { snapshot, type Line } from '../../page/outline/snapshot';
import { refOf } from '../../page/refs';
import { definePageTool } from '../definition';

const MAX_TEXT_LENGTH = 200;
const MAX_CONTEXT_LENGTH = 60;
const MAX_CANDIDATES = 5;
const text = z.string().optional();

const action = z.object({
  name: z.string().describe('Your label for the result'),
  role: text,
  name_contains: text,
  name_matches: text.describe('Regex'),
  text_contains: text,
  text_matches: text.describe('Regex'),
  pick: z.enum(['first', 'last', 'top', 'min', 'max']).optional(),
  pick_from: text.describe('Regex for the number that min and max compare'),
});

/** A long text is cut down to the part around the query. */
function around(line: Line, query: string): Line {
  const field = (line.value?.length ?? 0) > MAX_TEXT_LENGTH ? 'value' : 'name';
  const text = line[field] ?? '';
  const positions = [query, ...query.split(/\s+/)].map((part) => text.toLowerCase().indexOf(part.toLowerCase()));
  const start = (positions.find((position) => position >= 0) ?? 0) - MAX_TEXT_LENGTH / 3;
  return text.length > MAX_TEXT_LENGTH && start > 0 ? { ...line, [field]: `…${text.slice(start)}` } : line;
}

export const find = definePageTool({
  name: 'find',
  title: 'Find Elements',
  toolset: 'core',
  description:
    'Search the whole page by words and role, best first, with refs. Or resolve each of actions to one control.',
  schema: z.object({
    query: z.string().trim().min(1).max(500).optional(),
    max_results: z.int().min(1).max(1000).default(10),
    actions: z.array(action).min(1).max(50).optional(),
  }),
  tab: 'read',
  readOnly: true,
  paged: true,
  check({ query, actions }) {
    if ((query === undefined) === (actions === undefined))
      throw invalidArgs('find needs either query or actions', 'Give one of them.');
  },
  announce: ({ query }) => (query ? `Finding ${quote(query)}` : 'Finding controls'),
  async run({ query, max_results, actions = [] }, { op, services }) {
    const outline = await snapshot(op, { hints: true, showSecrets: services.secrets.shown });
    const items = itemTexts(outline);
    const show = (line: Line) => ({
      ref: refOf(op.tab, line),
      role: line.role,
      within: items.has(line) ? clip(items.get(line) ?? '', MAX_CONTEXT_LENGTH) : undefined,
      line: formatLine(around(line, query ?? ''), {
        ref: (part) => refOf(op.tab, part),
        maxLength: MAX_TEXT_LENGTH,
        forceRef: true,
      }),
    });
    if (query !== undefined) {
      const { lines: matches, partial } = rankMatches(outline, query);
      return {
        url: op.tab.url,
        query,
        count: matches.length,
        partial,
        matches: matches.slice(0, max_results).map(show),
      };
    }
    const resolved = actions.map(async (wanted) => {
      const { lines: found, ...resolution } = await resolveAction(op, outline, wanted);
      return {
        name: wanted.name,
        ...resolution,
        count: found.length,
        matches: found.slice(0, MAX_CANDIDATES).map(show),
      };
    });
    return { url: op.tab.url, actions: await Promise.all(resolved) };
  },
  render({ query, partial, count = 0, matches = [], actions }) {
    const format = ({ line, within }: { line: string; within?: string }) =>
      within ? `${line} in ${quote(within)}` : line;
    if (actions) {
      return lines(
        ...actions.map(({ name, state, count: total, matches: found, ...rest }) => {
          const listed = found.map(format);
          if (state === 'ambiguous')
            return lines(`${name}: ambiguous, ${total} match`, ...listed.map((line) => `  ${line}`));
          return `${name}: ${state} ${'reason' in rest ? rest.reason : (listed[0] ?? '')}`.trim();
        }),
      );
    }
    if (!count) return `Nothing visible matches ${quote(query ?? '')}. Try other words, or read_page.`;
    return lines(
      partial && 'No line has all of those words. These have some:',
      ...matches.map(format),
      count > matches.length && `${count - matches.length} more: raise max_results.`,
    );
  },
});
