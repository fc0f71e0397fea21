import type { OutlineNode, OutlineOptions } from '../../protocol/outline';
import { PageDocument, acrossNavigation, fromChildFrame, mainDocument, type PageElement } from '../document';
import { framesByOwner } from '../frame-geometry';
import type { Operation } from '../operation';

/** An outline node that knows its document. */
export interface Line extends OutlineNode, PageElement {
  children?: Line[];
  cells?: (string | Line[])[];
}

export interface SnapshotOptions extends Omit<OutlineOptions, 'root' | 'keep'> {
  root?: PageElement;
  keep?: PageElement;
  /** Look for listeners too, which finds more clickable elements and takes longer. */
  hints?: boolean;
  frameTimeout?: number;
}

/** What a row's cells hold, other than plain text. */
export function inCells(line: Line): Line[] {
  return line.cells?.flatMap((cell) => (typeof cell === 'string' ? [] : cell)) ?? [];
}

/** Every line of the outline in order. With `cells`, what lies inside rows too. */
export function flatten(lines: Line[], { cells = false } = {}, into: Line[] = []): Line[] {
  for (const line of lines) {
    into.push(line);
    if (cells && line.cells) flatten(inCells(line), { cells }, into);
    if (line.children) flatten(line.children, { cells }, into);
  }
  return into;
}

async function walk(op: Operation, doc: PageDocument, options: SnapshotOptions): Promise<Line[]> {
  const { root, keep, hints, frameTimeout, ...shared } = options;

  const own = (element?: PageElement) => (element?.doc === doc ? element.id : undefined);
  const outline = () => doc.call(op, 'outline', { ...shared, root: own(root), keep: own(keep) });
  const read = () => doc.throughClosedRoots(op, outline);
  const lines = (await (hints ? doc.withClickables(op, read) : read())) as Line[];
  const all = flatten(lines, { cells: true });
  for (const line of all) line.doc = doc;

  const holders = all.filter((line) => line.role === 'iframe');
  const frames = holders.length ? await framesByOwner(op, doc.frame) : undefined;
  const nest = async (holder: Line) => {
    const frame = frames?.get(holder.id);
    const allowed = frame && op.sites.mayRead(frame.siteUrl);
    holder.children = allowed
      ? await fromChildFrame(walk(op, PageDocument.of(frame), options), frameTimeout)
      : undefined;
    if (!holder.children) holder.states = frame && !allowed ? 'not-an-allowed-site' : 'not-answering';
  };
  await Promise.all(holders.map(nest));
  return lines;
}

/** The outline of the page or of one element, through its frames. */
export function snapshot(op: Operation, options: SnapshotOptions): Promise<Line[]> {
  const { root } = options;
  return root ? walk(op, root.doc, options) : acrossNavigation(() => walk(op, mainDocument(op), options));
}
