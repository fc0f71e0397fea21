import * as z from 'zod';
import { act } from '../../actions/act';
import type { Effects } from '../../actions/effects';
import { elementInfo, renderElement } from '../../actions/element-info';
import { effectLines, renderAction } from '../../actions/report';
import { SETTLE_MS } from '../../actions/settle';
import { ToolError } from '../../base/errors';
import { lines } from '../../base/text';
import { nameOf, type Aimed } from '../../page/aim';
import { MODIFIER_BITS } from '../../page/keys';
import { parseSelector } from '../../page/locate';
import { canGuard, clickElement, pressAt } from '../../page/mouse';
import type { Operation } from '../../page/operation';
import { TRACE_HINT, looksTraceable } from '../../trace/hint';
import { definePageTool, type PageContext } from '../definition';
import { timeout, unlisted } from '../schema';
import { index, modifiers, selector, selectorType, wait } from './arguments';
import { aimPointer } from './pointing';

const schema = z.object({
  selector: selector.optional(),
  selector_type: selectorType,
  index,
  x: z.number().optional().describe('Viewport CSS px'),
  y: z.number().optional(),
  button: z.enum(['left', 'right', 'middle']).default('left'),
  count: z.int().min(1).max(3).default(1).describe('2: double click'),
  modifiers,
  new_tab: z.boolean().optional().describe('Open the link in one'),
  wait_for_navigation: z.boolean().optional(),
  verify_before_click: unlisted(
    z.boolean().default(true).describe('Include element_info in a JSON result. The target is always hit-tested.'),
  ),
  timeout,
  wait,
});

/** The function returned waits for the page to have navigated, and says whether it did. */
function watchForNavigation(op: Operation, ms: number): () => Promise<boolean> {
  const { frames } = op.tab;
  const [url, { document }] = [op.tab.url, frames.main];
  const arrived = () =>
    frames.main.document === document ? op.tab.url !== url : frames.main.document.reached.has('DOMContentLoaded');
  return async () => {
    const arrives = (limit: number) => op.until(arrived, [frames.changed], Math.min(limit, op.remaining() * 0.7));
    // Once the request has been sent, a slow server gets the whole timeout.
    return (await arrives(ms)) || (frames.main.pending !== undefined && arrives(Infinity));
  };
}

async function openInNewTab(
  { summary }: Aimed,
  { callTool, op }: PageContext,
): Promise<{ tab_id: number; effects: Effects }> {
  if (!summary.href)
    throw new ToolError('E_NOT_INTERACTABLE', `${nameOf(summary)} is not a link`, 'Leave out new_tab.');
  const { data } = await callTool('tabs', { action: 'open', url: summary.href });
  const { tab_id = op.tab.id, navigation } = data as { tab_id?: number; navigation?: { effects: Effects } };
  return { tab_id, effects: navigation?.effects ?? {} };
}

export const click = definePageTool({
  name: 'click',
  title: 'Click',
  toolset: 'core',
  description:
    'Click a selector or x,y. Like every action, it waits and returns what it caused: page changes, errors and failed requests with source lines.',
  schema,
  tab: 'act',
  announce: ({ selector, x, y }) => `Clicking ${selector ?? `at ${x}, ${y}`}`,
  async run(args, context) {
    const { op } = context;
    const { selector, button, count } = args;
    const aimed = await aimPointer(op, args);
    const element = elementInfo(op, aimed.element, aimed.summary);
    const press = { button, count, modifiers: args.modifiers?.reduce((bits, name) => bits | MODIFIER_BITS[name], 0) };
    const navigation = watchForNavigation(op, args.timeout ?? SETTLE_MS.navigation);
    let missedNavigation = false;
    const again = selector === undefined ? undefined : { ...args, selector };
    const plan = { target: aimed.element, guardsPress: again !== undefined && canGuard(aimed) };
    const clickHere = async () => ({
      tab_id: op.tab.id,
      effects: await act(context, plan, async (steps) => {
        if (!again && aimed.point) await pressAt(op, steps, aimed.element.doc, aimed.point, press);
        else await clickElement(op, steps, aimed, again, press, { final: !args.wait_for_navigation });
        if (args.wait_for_navigation) missedNavigation = !(await navigation());
      }),
    });
    const outcome = await (args.new_tab ? openInNewTab(aimed, context) : clickHere());
    if (missedNavigation) {
      throw new ToolError(
        'E_NAV_TIMEOUT',
        'The click was sent, but no navigation followed',
        lines('Do not repeat it.', ...effectLines(outcome.effects)),
        outcome,
      );
    }
    const { services } = context;
    const isSilent = effectLines(outcome.effects).length === 0 && services.settings().toolsets.includes('devtools');
    return {
      url: op.tab.url,
      selector,
      selector_type: selector === undefined ? undefined : parseSelector({ ...args, selector }).kind,
      clicked: true,
      element,
      element_info: args.verify_before_click ? { ...element, text: element.name } : undefined,
      new_tab: args.new_tab,
      ...outcome,
      hint: isSilent && (await looksTraceable(op, services.monitors)) ? TRACE_HINT : undefined,
    };
  },
  render: ({ element, effects, new_tab, tab_id, hint }) =>
    new_tab
      ? lines(`Opened ${renderElement(element)} in tab ${tab_id}, now your current one.`, ...effectLines(effects))
      : element.tag === 'select'
        ? lines(`Clicked ${renderElement(element)}. Choose an option with fill.`, ...effectLines(effects))
        : lines(renderAction(`Clicked ${renderElement(element)}.`, effects), hint),
});
