import type { Frame } from '../browser/frames';
import type { Box, Point } from '../protocol/content-script';
import { PageDocument, fromChildFrame, mainDocument, type FrameOwner, type PageElement } from './document';
import type { Operation } from './operation';

/** Moves points between a frame's viewport and its parent's. */
export interface Projection {
  outward(point: Point): Point;
  inward(point: Point): Point;
}

/** The `<iframe>` that holds a frame. */
export async function ownerOf(op: Operation, frame: Frame, parent: Frame): Promise<FrameOwner> {
  const doc = PageDocument.of(parent);
  const owners = doc.frameOwners;
  const known = owners.get(frame);
  if (known) return known;
  const { backendNodeId } = await doc.guarded(op.send('DOM.getFrameOwner', { frameId: frame.id }, doc.session), {
    fatal: false,
  });
  const owner = { ...(await doc.elementFor(op, backendNodeId)), backendNodeId };
  for (const child of owners.keys()) if (!parent.children.has(child)) owners.delete(child);
  owners.set(frame, owner);
  return owner;
}

/** A document's frames, by the number of the element that holds each. */
export async function framesByOwner(op: Operation, parent: Frame): Promise<Map<number | undefined, Frame>> {
  const pairs = [...parent.children].map(
    async (frame) => [(await fromChildFrame(ownerOf(op, frame, parent)))?.id, frame] as const,
  );
  return new Map(await Promise.all(pairs));
}

/** To the top frame of the parent's process, which is where the protocol's boxes are measured. */
async function projectionToProcessRoot(op: Operation, frame: Frame, parent: Frame): Promise<Projection> {
  const { doc, backendNodeId } = await ownerOf(op, frame, parent);
  const [{ model }, { width, height }] = await Promise.all([
    doc.guarded(op.send('DOM.getBoxModel', { backendNodeId }, doc.session), { fatal: false }),
    PageDocument.of(frame).call(op, 'viewport'),
  ]);
  const [x0 = 0, y0 = 0, x1 = 0, y1 = 0, , , x3 = 0, y3 = 0] = model.content;
  const [a, b, c, d] = [(x1 - x0) / width, (y1 - y0) / width, (x3 - x0) / height, (y3 - y0) / height];
  const determinant = a * d - b * c;
  return {
    outward: ({ x, y }) => ({ x: x0 + a * x + c * y, y: y0 + b * x + d * y }),
    inward: ({ x, y }) => ({
      x: (d * (x - x0) - c * (y - y0)) / determinant,
      y: (a * (y - y0) - b * (x - x0)) / determinant,
    }),
  };
}

export async function projectionOf(op: Operation, frame: Frame, parent: Frame): Promise<Projection> {
  const own = await projectionToProcessRoot(op, frame, parent);
  if (parent.parent?.session !== parent.session) return own;
  const parents = await projectionToProcessRoot(op, parent, parent.parent);
  return {
    outward: (point) => parents.inward(own.outward(point)),
    inward: (point) => own.inward(parents.outward(point)),
  };
}

/** A function that moves a frame's boxes into the viewport of the page. */
export async function toPageBox(op: Operation, frame: Frame): Promise<(box: Box) => Box> {
  const steps: Projection[] = [];
  for (let at = frame; at.parent; at = at.parent) steps.push(await projectionOf(op, at, at.parent));
  return ({ x, y, width, height }) => {
    const corners = [
      { x, y },
      { x: x + width, y },
      { x, y: y + height },
      { x: x + width, y: y + height },
    ];
    const moved = corners.map((corner) => steps.reduce((point, step) => step.outward(point), corner));
    const [xs, ys] = [moved.map((point) => point.x), moved.map((point) => point.y)];
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    return { x: left, y: top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
  };
}

/** The element under a point of the page's viewport, inside frames too. */
export async function elementAtPoint(
  op: Operation,
  point: Point,
  doc = mainDocument(op),
): Promise<PageElement | undefined> {
  const id = await doc.throughClosedRoots(op, () => doc.call(op, 'elementAt', point));
  if (id === null) return undefined;
  const frame = (await framesByOwner(op, doc.frame)).get(id);
  if (!frame) return { doc, id };
  op.sites.checkRead(frame.siteUrl);
  const inner = (await projectionOf(op, frame, doc.frame)).inward(point);
  return (await elementAtPoint(op, inner, PageDocument.of(frame))) ?? { doc, id };
}

/** The element that key presses go to, inside frames too. */
export async function focusedElement(
  op: Operation,
  doc = mainDocument(op),
): Promise<PageElement & { editable: boolean; isBody?: boolean }> {
  const focused = await doc.throughClosedRoots(op, () => doc.call(op, 'focused'));
  const frame = (await framesByOwner(op, doc.frame)).get(focused.id);
  if (frame) op.sites.checkRead(frame.siteUrl);
  return frame ? focusedElement(op, PageDocument.of(frame)) : { doc, ...focused };
}

/** Each of the elements that is drawn, with its box in the page's viewport. */
export async function withPageBoxes<T extends PageElement>(op: Operation, elements: T[]): Promise<[T, Box][]> {
  const drawn: [T, Box][] = [];
  for (const doc of new Set(elements.map((element) => element.doc))) {
    const own = elements.filter((element) => element.doc === doc);
    const ids = own.map(({ id }) => id);
    const [boxes, toPage] = await Promise.all([doc.call(op, 'boxes', ids), toPageBox(op, doc.frame)]);
    own.forEach((element, index) => boxes[index] && drawn.push([element, toPage(boxes[index])]));
  }
  return drawn;
}
