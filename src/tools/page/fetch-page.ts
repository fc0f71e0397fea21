import * as z from 'zod';
import { clip, lines, quote } from '../../base/text';
import { acrossNavigation, mainDocument, readFrames } from '../../page/document';
import { locate } from '../../page/locate';
import { definePageTool } from '../definition';
import { optionalTarget } from './arguments';

export const fetchPage = definePageTool({
  name: 'fetch_page',
  title: 'Fetch Page Content',
  toolset: 'core',
  description: 'Content of the current page. Markdown is the main article unless full. Never navigates.',
  schema: z.object({
    format: z.enum(['html', 'text', 'markdown']).default('html'),
    ...optionalTarget,
    full: z.boolean().optional(),
  }),
  tab: 'read',
  readOnly: true,
  paged: true,
  announce: ({ format, selector }) =>
    `Reading ${selector ?? 'the page'} as ${{ html: 'HTML', text: 'text', markdown: 'Markdown' }[format]}`,
  async run({ format, selector, full, ...target }, { op, services }) {
    const element = selector === undefined ? undefined : await locate(op, { ...target, selector });
    const options = { root: element?.id, showSecrets: services.secrets.shown };
    const page = await acrossNavigation(async () => {
      const doc = element?.doc ?? mainDocument(op);
      await doc.discoverClosedRoots(op);
      return doc.call(op, 'content', format === 'markdown' ? 'visible-html' : format, options);
    });
    let { content } = page;
    if (format === 'markdown') {
      const job = { html: content, url: page.baseUrl, extractArticle: !full && !element };
      content = await services.markdown.convert(job, op.signal);
    } else if (format === 'text' && !element) {
      const frames = await readFrames(op, async (doc) =>
        doc.frame.parent ? (await doc.call(op, 'content', format, options)).content.trim() : '',
      );
      content = [content, ...frames.filter(Boolean).map((text) => `[frame]\n${text}`)].join('\n\n');
    }
    const body: Partial<Record<typeof format, string>> = { [format]: content };
    return { url: op.tab.url, title: page.title, metadata: page.metadata, format, ...body };
  },
  render: (data) =>
    lines(
      `${clip(data.url, 200)} ${quote(data.title, 200)}`,
      // HTML holds its own metadata.
      data.format !== 'html' && data.metadata.description && `Description: ${quote(data.metadata.description)}`,
      data[data.format] || 'There is no content.',
    ),
});
