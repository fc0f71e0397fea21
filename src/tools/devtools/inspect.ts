import * as z from 'zod';
import { invalidArgs } from '../../base/errors';
import { checkNotHeld } from '../../browser/takeover';
import { inspectElement, inspectPage } from '../../devtools/inspect/report';
import { acrossNavigation, type PageElement } from '../../page/document';
import { locate } from '../../page/locate';
import type { Operation } from '../../page/operation';
import { definePageTool } from '../definition';
import { optionalTarget } from '../page/arguments';
import { MAX_CHARS, unlisted } from '../schema';
import { elementText, pageText } from './inspect-text';

const HIGHLIGHT_MS = 3000;

const cssName = (name: string) =>
  name.startsWith('--')
    ? name
    : name
        .trim()
        .replace(/(?<=[a-z])[A-Z]/g, '-$&')
        .toLowerCase();

async function highlight(op: Operation, { doc, id }: PageElement): Promise<void> {
  const { session } = doc;
  const backendNodeId = await doc.backendNodeId(op, id);
  const highlightConfig = { showInfo: true, contentColor: { r: 255, g: 170, b: 0, a: 0.4 } };
  session.post('DOM.enable');
  session.post('Overlay.enable');
  session.post('Overlay.highlightNode', { backendNodeId, highlightConfig });
  setTimeout(() => session.post('Overlay.hideHighlight'), HIGHLIGHT_MS).unref();
}

export const inspect = definePageTool({
  name: 'inspect',
  title: 'Inspect Element',
  toolset: 'core',
  description:
    'Where an element is written, its component state and handlers, and why it looks so or cannot be clicked (CSS, layout). No selector: the component tree.',
  schema: z.object({
    ...optionalTarget,
    properties: z.array(z.string().min(1).max(200)).max(50).optional().describe('CSS names'),
    highlight: z.boolean().optional(),
    offset: unlisted(z.int().min(0).optional()),
    max_chars: unlisted(z.int().min(100).max(MAX_CHARS).optional()),
  }),
  tab: 'read',
  readOnly: true,
  paged: true,
  check({ selector, properties, highlight }) {
    if (selector === undefined && (properties?.length || highlight))
      throw invalidArgs('properties and highlight are about one element', 'Give a selector too.');
  },
  announce: ({ selector }) => `Inspecting ${selector ?? 'the components'}`,
  async run({ selector, properties, ...args }, { op, services, caller }) {
    if (args.highlight) checkNotHeld(op.tab, caller, 'It still works without highlight.');
    const { workspace } = services.monitors.sources;
    if (selector === undefined) return { url: op.tab.url, ...(await inspectPage(op, workspace)) };
    // A frame that is still loading may change its document between the two.
    const [element, report] = await acrossNavigation(async () => {
      const found = await locate(op, { ...args, selector });
      return [
        found,
        await inspectElement(op, found, workspace, properties?.length ? properties.map(cssName) : undefined),
      ] as const;
    });
    if (args.highlight) await highlight(op, element);
    return { url: op.tab.url, ...report };
  },
  render(report, { budget }) {
    // Only max_chars lifts the limit on tokens.
    const whole = budget.tokens === Infinity;
    return 'element' in report ? elementText(report, whole) : pageText(report, whole);
  },
});
