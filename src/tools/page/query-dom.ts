import * as z from 'zod';
import { clip, lines, oneLine, plural, quote } from '../../base/text';
import { acrossNavigation, unlessGone, type PageDocument, type PageElement } from '../../page/document';
import { toPageBox } from '../../page/frame-geometry';
import { findAll, parseSelector } from '../../page/locate';
import { refOf } from '../../page/refs';
import type { Box } from '../../protocol/content-script';
import { toJson } from '../budget';
import { definePageTool, type PageContext } from '../definition';
import { abridged } from '../schema';
import { selector, selectorType } from './arguments';

const DEFAULT_LIMIT = { elements: 20, records: 200, json: 1000 };
const MIN_CHARS_PER_ELEMENT = 200;

async function byDocument<T>(
  elements: PageElement[],
  read: (doc: PageDocument, ids: number[]) => Promise<T[]>,
): Promise<T[]> {
  const docs = [...new Set(elements.map(({ doc }) => doc))];
  return (
    await Promise.all(
      docs.map((doc) =>
        read(
          doc,
          elements.filter((element) => element.doc === doc).map(({ id }) => id),
        ),
      ),
    )
  ).flat();
}

const rounded = ({ x, y, width, height }: Box): Box => ({
  x: Math.round(x),
  y: Math.round(y),
  width: Math.round(width),
  height: Math.round(height),
});

async function describe(elements: PageElement[], { op, budget, services }: PageContext) {
  const longest = Math.max(MIN_CHARS_PER_ELEMENT, Math.floor(budget.chars / elements.length / 3));
  const details = await byDocument(elements, async (doc, ids) => {
    const [found, toPage] = await Promise.all([
      doc.call(op, 'detail', ids, { longest, showSecrets: services.secrets.shown }),
      toPageBox(op, doc.frame).catch(unlessGone),
    ]);
    return found.map((one, at) => ({
      ref: refOf(op.tab, { doc, id: ids[at] ?? 0 }),
      ...one,
      position: rounded(toPage?.(one.position) ?? one.position),
    }));
  });
  return details.map((detail, index) => ({ index, ...detail }));
}

export const queryDom = definePageTool({
  name: 'query_dom',
  title: 'Query DOM',
  toolset: 'core',
  description: 'Count and describe the matches of a selector: ref, box, value, HTML.',
  schema: z.object({
    selector,
    selector_type: selectorType,
    limit: z.int().min(0).max(100_000).optional(),
    fields: abridged(
      z.record(z.string(), z.string()).optional(),
      'One record a match, any names: {"price":".p","link":"a@href"}',
      'link',
    ),
  }),
  tab: 'read',
  readOnly: true,
  paged: true,
  announce: ({ selector }) => `Querying ${selector}`,
  run: (args, context) =>
    acrossNavigation(async () => {
      const { op, services, json } = context;
      const { fields } = args;
      const { count, elements } = await findAll(
        op,
        args,
        args.limit ?? DEFAULT_LIMIT[json ? 'json' : fields ? 'records' : 'elements'],
      );
      return {
        url: op.tab.url,
        selector: args.selector,
        selector_type: parseSelector(args).kind,
        count,
        elements: fields ? undefined : await describe(elements, context),
        records:
          fields &&
          (await byDocument(elements, (doc, ids) => doc.call(op, 'extract', ids, fields, services.secrets.shown))),
      };
    }),
  render({ count, elements = [], records = [] }) {
    const shown = elements.length + records.length;
    return lines(
      `${plural(count, 'match', 'matches')}${shown < count ? `; the first ${shown} follow. Raise limit for more.` : ''}`,
      ...records.map((record) => toJson(record)),
      ...elements.map(
        ({ index, ref, visible, position: { x, y, width, height }, value, states, text, outer_html: html }) => {
          const facts = [
            visible ? `${width}x${height} at ${x},${y}` : 'hidden',
            value && `value=${quote(value, 200)}`,
            states,
          ];
          const cutShort = html.endsWith('…') && text && quote(clip(oneLine(text), html.length / 2));
          return [index, `[${ref}]`, ...facts, cutShort, oneLine(html)].filter((part) => part === 0 || part).join(' ');
        },
      ),
    );
  },
});
