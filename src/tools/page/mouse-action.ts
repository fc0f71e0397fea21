import * as z from 'zod';
import { act } from '../../actions/act';
import type { Effects } from '../../actions/effects';
import { elementInfo, renderElement, type ElementInfo } from '../../actions/element-info';
import { effectLines, renderAction } from '../../actions/report';
import { ToolError, invalidArgs } from '../../base/errors';
import { lines } from '../../base/text';
import { aimAt, freePoint, nameOf, type Aimed } from '../../page/aim';
import { mainDocument } from '../../page/document';
import { toPageBox } from '../../page/frame-geometry';
import { FIND_TIMEOUT_MS, locate } from '../../page/locate';
import { drag, enterFrame, moveTo } from '../../page/mouse';
import type { Operation } from '../../page/operation';
import type { Point, ScrollPosition } from '../../protocol/content-script';
import { definePageTool, type PageContext } from '../definition';
import { optionalTarget, pointOf, selector } from './arguments';
import { aimPointer } from './pointing';

const schema = z.object({
  action: z.enum(['hover', 'drag', 'scroll']),
  ...optionalTarget,
  x: z.number().optional(),
  y: z.number().optional(),
  to: selector.optional(),
  dx: z.number().optional(),
  dy: z.number().optional(),
  smooth: z.boolean().default(false),
});
type Args = z.output<typeof schema>;

interface Outcome {
  done: string;
  element?: ElementInfo;
  to?: ElementInfo;
  position?: ScrollPosition;
  effects: Effects;
}

const ANY_STATE = { allowDisabled: true };

function pointOn({ point, summary }: Aimed): Point {
  if (point) return point;
  throw new ToolError(
    'E_NOT_INTERACTABLE',
    `${nameOf(summary)} is drawn by the browser, out of the pointer's reach`,
    'Choose it with fill or click.',
  );
}

async function hover(args: Args, context: PageContext): Promise<Outcome> {
  const { op } = context;
  const aimed = await aimPointer(op, args, ANY_STATE);
  const element = elementInfo(op, aimed.element, aimed.summary);
  const effects = await act(context, { target: aimed.element }, async () => {
    await enterFrame(op, aimed.element, pointOn(aimed));
    await moveTo(op, pointOn(aimed));
  });
  return { done: `Hovering over ${renderElement(element)}.`, element, effects };
}

/** What is being dragged may lie over the target by now, so the target is scrolled to and measured, not hit-tested. */
async function scrollDuringDrag(op: Operation, { element: { doc, id }, summary }: Aimed): Promise<Point> {
  await doc.call(op, 'scrollIntoView', id, false);
  await mainDocument(op).call(op, 'nextFrames', 2);
  const [[own], toPage] = await Promise.all([doc.call(op, 'boxes', [id]), toPageBox(op, doc.frame)]);
  if (!own)
    throw new ToolError('E_NOT_INTERACTABLE', `${nameOf(summary)} vanished during the drag`, 'Choose another target.');
  const box = toPage(own);
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

async function dragTo(args: Args, context: PageContext): Promise<Outcome> {
  const { op } = context;
  const { dx = 0, dy = 0 } = args;
  // The target first: scrolling to it must not carry the source out of view.
  const target = args.to === undefined ? undefined : await aimAt(op, { selector: args.to }, FIND_TIMEOUT_MS);
  const source = await aimPointer(op, args);
  const from = pointOn(source);
  const inView = target && (await freePoint(op, target.element, { noScroll: true }));
  const destination = async () =>
    !target
      ? { x: from.x + dx, y: from.y + dy }
      : inView && !('kind' in inView)
        ? inView
        : scrollDuringDrag(op, target);
  const element = elementInfo(op, source.element, source.summary);
  const to = target && elementInfo(op, target.element, target.summary);
  const effects = await act(
    context,
    { target: source.element, frames: target && [target.element.doc.frame] },
    async () => {
      await enterFrame(op, source.element, from);
      await drag(op, from, destination);
    },
  );
  return {
    done: `Dragged ${renderElement(element)} ${to ? `to ${renderElement(to)}` : `by ${dx},${dy}`}.`,
    element,
    to,
    effects,
  };
}

async function scroll(args: Args, context: PageContext): Promise<Outcome> {
  const { op } = context;
  const { selector, dx, dy, smooth } = args;
  const target =
    selector !== undefined
      ? await locate(op, { ...args, selector })
      : pointOf(args) && (await aimPointer(op, args)).element;
  const doc = target?.doc ?? mainDocument(op);
  const element = target && elementInfo(op, target, await doc.call(op, 'summarize', target.id));
  let outcome: Omit<Outcome, 'effects'> = { done: 'Began to scroll.' };
  const effects = await act(context, { target, frames: [doc.frame] }, async () => {
    if (target && element && dx === undefined && dy === undefined) {
      await doc.call(op, 'scrollIntoView', target.id, smooth);
      outcome = { done: `Scrolled ${renderElement(element)} into view.` };
    } else {
      const { from, to, label } = await doc.call(
        op,
        'scrollBy',
        target?.id ?? null,
        { x: dx ?? 0, y: dy ?? 0 },
        smooth,
      );
      const place = [dx && `x=${to.x} of ${to.max_x}`, dy && `y=${to.y} of ${to.max_y}`].filter(Boolean).join(', ');
      outcome = {
        done:
          from.x === to.x && from.y === to.y
            ? `Could not scroll ${label} further: ${place}.`
            : `Scrolled ${label} to ${place}.`,
        position: to,
      };
    }
    // Scroll events and intersection observers run as the page is drawn.
    await doc.call(op, 'nextFrames', 2);
  });
  return { ...outcome, element, effects };
}

export const mouseAction = definePageTool({
  name: 'mouse_action',
  title: 'Hover, Drag or Scroll',
  toolset: 'core',
  description:
    'Hover; drag to a selector or by dx,dy; scroll the page or a container by dx,dy, or a selector into view.',
  schema,
  tab: 'act',
  check({ action, selector, to, dx, dy }) {
    if (action === 'drag' && (to === undefined) === !(dx || dy))
      throw invalidArgs('drag needs either to, or dx and dy', 'Give one of them.');
    if (action === 'scroll' && !dx && !dy && (selector === undefined || dx === 0 || dy === 0)) {
      throw invalidArgs('scroll needs a distance or an element', 'Give dx or dy in pixels, or only a selector.');
    }
  },
  announce: ({ action, selector }) =>
    `${{ hover: 'Hovering over', drag: 'Dragging', scroll: 'Scrolling' }[action]} ${selector ?? 'the page'}`,
  async run(args, context) {
    const outcome = await { hover, drag: dragTo, scroll }[args.action](args, context);
    return { url: context.op.tab.url, action: args.action, ...outcome };
  },
  render: ({ action, done, effects }) =>
    action === 'scroll' ? lines(done, ...effectLines(effects)) : renderAction(done, effects),
});
