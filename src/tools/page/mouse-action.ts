import * as z from 'zod';
import { act } from '../../actions/act';
import type { Effects } from '../../actions/effects';
import { elementInfo, renderElement, type ElementInfo } from '../../actions/element-info';
import { effectLines, renderAction } from '../../actions/report';
import { ToolError, invalidArgs } from '../../base/errors';
import { lines } from '../../base/text';
import { aimAt, freePoint, nameOf, type Aimed } from '../../page/aim';
import { PageDocument, mainDocument, unlessGone } from '../../page/document';
import { framesByOwner, toPageBox } from '../../page/frame-geometry';
import { FIND_TIMEOUT_MS, locate } from '../../page/locate';
import { drag, enterFrame, moveTo } from '../../page/mouse';
import type { Operation } from '../../page/operation';
import type { Point, ScrollPosition } from '../../protocol/content-script';
import { definePageTool, type PageContext } from '../definition';
import { unlisted } from '../schema';
import { optionalTarget, pointOf, selector, wait } from './arguments';
import { aimPointer } from './pointing';

const MAX_HOLD_MS = 10_000;

const schema = z.object({
  action: z.enum(['hover', 'drag', 'scroll']),
  ...optionalTarget,
  x: z.number().optional(),
  y: z.number().optional(),
  to: selector.optional(),
  dx: z.number().optional(),
  dy: z.number().optional().describe('px; positive is down'),
  hold: z.number().min(0).max(MAX_HOLD_MS).optional().describe('ms before a drag moves'),
  smooth: z.boolean().default(false),
  wait: unlisted(wait),
});
type Args = z.output<typeof schema>;

interface Outcome {
  done: string;
  element?: ElementInfo;
  to?: ElementInfo;
  position?: ScrollPosition;
  note?: string;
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
  const note = op.tab.hasTouch ? 'This used a mouse. On the emulated touch device, a person cannot hover.' : undefined;
  return { done: `Hovering over ${renderElement(element)}.`, element, effects, note };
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
  const placeNow = async () =>
    JSON.stringify(await source.element.doc.call(op, 'boxes', [source.element.id]).catch(unlessGone));
  const place = await placeNow();
  const effects = await act(
    context,
    { target: source.element, frames: target && [target.element.doc.frame] },
    async () => {
      await enterFrame(op, source.element, from);
      await drag(op, source.element, from, destination, args.hold);
    },
  );
  const { changes, navigation, loading, dialog, pause, closed } = effects;
  const movedNothing = !(changes ?? navigation ?? loading ?? dialog ?? pause ?? closed) && place === (await placeNow());
  return {
    done: `Dragged ${renderElement(element)} ${to ? `to ${renderElement(to)}` : `by ${dx},${dy}`}.`,
    element,
    to,
    effects,
    note:
      movedNothing && !args.hold
        ? 'It did not move. Some lists start a drag only after a long press: try hold=500.'
        : undefined,
  };
}

async function scrollBy(
  op: Operation,
  doc: PageDocument,
  id: number | null,
  args: Args,
): Promise<Omit<Outcome, 'effects'>> {
  const { dx = 0, dy = 0, smooth } = args;
  const scrolled = await doc.call(op, 'scrollBy', id, { x: dx, y: dy }, smooth);
  if ('frame' in scrolled) {
    const frame = (await framesByOwner(op, doc.frame)).get(scrolled.frame);
    if (!frame)
      throw new ToolError('E_NOT_INTERACTABLE', 'The frame has no document to scroll', 'Wait for it to load.');
    op.sites.checkAct(frame.siteUrl);
    const outcome = await scrollBy(op, PageDocument.of(frame), null, args);
    return { ...outcome, done: outcome.done.replace('the page', "the frame's page") };
  }
  const { from, to, label, lockedBy } = scrolled;
  if (lockedBy) return { done: `Could not scroll ${label}: ${lockedBy} has overflow: hidden.`, position: to };
  if (!from || !to) return { done: `Turned the wheel over ${label}, where a script handles it.` };
  const place = [dx && `x=${to.x} of ${to.max_x}`, dy && `y=${to.y} of ${to.max_y}`].filter(Boolean).join(', ');
  const hasMoved = from.x !== to.x || from.y !== to.y;
  return {
    done: hasMoved ? `Scrolled ${label} to ${place}.` : `Could not scroll ${label} further: ${place}.`,
    position: to,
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
    } else outcome = await scrollBy(op, doc, target?.id ?? null, args);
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
  render: ({ action, done, effects, note }) =>
    lines(action === 'scroll' ? lines(done, ...effectLines(effects)) : renderAction(done, effects), note),
});
