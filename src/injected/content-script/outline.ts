import type { OutlineNode, OutlineOptions } from '../../protocol/outline';
import { clippedBy, clippingOf } from './clipping';
import { EDITOR_WIDGETS, isEditor } from './code-editors';
import { MAX_DEPTH, isShallow, shallowParts } from './depth';
import { isRouteAnnouncer } from './framework-parts';
import { elementOf, idOf } from './ids';
import { MENU_DEPTH, hasLookAlike, isPopup, itemLabel, mayBeItem, mayBeMenu } from './menus';
import { Sink, clickable, complete, holds, isPlainText, sizeOf, type InheritedState } from './outline-nodes';
import { INTERACTIVE_ROLES, nameOf, roleOf, statesOf, valueOf } from './roles';
import { RunSampler, runOf, type Run } from './runs';
import { runsScripts } from './scripting';
import { childrenOf } from './tree';
import { inertSourceOf, isBehindOverlay, isVisible, scrollState, scrollsVertically } from './visibility';

const words = (text: string) => new Set(text.split(' '));
const NEVER_SHOWN = words('script style head template noscript link meta title datalist defs');
const WITHOUT_CHILDREN = words('input textarea select iframe frame img video audio progress meter');
const UNSPOKEN_ROLES = words(
  'generic none presentation paragraph rowgroup cell gridcell columnheader rowheader document term definition separator code emphasis strong time math caption',
);
const BLOCKS_A_ROW_LINE = words('table row heading iframe form navigation main dialog');
// Absolute positioning turns these displays into `block`.
const NEVER_POSITIONED = words('inline inline-block table-row table-cell');
const MAX_NODES_PER_ROW = 30;
// Nested lists multiply the work, so past this many nodes only the first few items of each are walked.
const NODES_PER_RUN_ITEM = 60;
const SHORT_RUN_LIMIT = 3;

/** Elements that the page's own world has seen pointer listeners on. */
const hinted = new WeakSet<Element>();

export function listenForHints(eventName: string): boolean {
  if (runsScripts) addEventListener(eventName, (event) => hinted.add(event.composedPath()[0] as Element), true);
  return runsScripts;
}

class Walker {
  private readonly sampler: RunSampler;
  private visited = 0;

  constructor(private readonly options: OutlineOptions) {
    this.sampler = new RunSampler(options);
  }

  visit(element: Element, outer: InheritedState, sink: Sink): void {
    const tag = element.localName;
    if (NEVER_SHOWN.has(tag) || (!this.options.includeHidden && isRouteAnnouncer(element))) return;
    if (tag === 'br') return sink.addText(' ', outer);
    const style = getComputedStyle(element);
    const { display } = style;
    const hidden =
      outer.hidden ||
      display === 'none' ||
      (element.getAttribute('aria-hidden') === 'true' &&
        !(this.options.behindOverlays && isBehindOverlay(element, style)));
    if (hidden && !this.options.includeHidden) return;
    this.visited++;
    // Unlike the others, `visibility` can be turned back on further in.
    const invisible = style.visibility !== 'visible';
    const shown = !invisible || this.options.includeHidden === true;
    // Reading a style is the walk's main cost, and `display` rules out several: an inline box neither clips nor scrolls.
    const isInline = display === 'inline';
    const { clipped, bounds } = clippingOf(element, style, outer, isInline);
    // Every field by name, which is several times faster than a spread.
    const here: InheritedState = {
      menu: outer.menu,
      inControl: outer.inControl,
      mute: outer.mute,
      hidden,
      pointer: style.cursor === 'pointer',
      depth: outer.depth + 1,
      transparent: outer.transparent || style.opacity === '0',
      clipped,
      bounds,
      inert: tag === 'dialog' && element.matches(':modal') ? false : outer.inert || this.isInert(element, style),
    };
    const mayScroll =
      this.options.scrollers && !isInline && tag !== 'body' && tag !== 'html' && !WITHOUT_CHILDREN.has(tag);
    const scrolls = mayScroll && scrollsVertically(element, style) ? scrollState(element) : undefined;
    const own = invisible ? { ...here, hidden: true } : here;

    const control = element instanceof HTMLLabelElement ? element.control : null;
    const standsIn = control !== null && !isVisible(control);
    const role = shown ? roleOf(standsIn ? control : element) : undefined;
    const fill = (into: Sink, inner = here) =>
      this.visitChildren(element, inner, shown ? (invisible ? own : inner) : undefined, into);
    const collect = (inner = here) => {
      const inside = new Sink(element);
      fill(inside, inner);
      return inside.flush();
    };

    const pointsOutermost = here.pointer && !outer.pointer && !control;
    const mayBeClickable = shown && !outer.inControl && !control && tag !== 'body' && tag !== 'html';
    const listens = mayBeClickable && (pointsOutermost || hinted.has(element) || element.hasAttribute('onclick'));
    if (
      !outer.inControl &&
      (listens || (!NEVER_POSITIONED.has(display) && isPopup(element, style))) &&
      mayBeMenu(element)
    )
      here.menu = { depth: here.depth + MENU_DEPTH, role: listens || here.pointer ? 'clickable' : 'text' };
    if (role === 'textbox' && isEditor(element)) return sink.add(this.editor(element, own));
    if (role === 'row') {
      const row = this.row(element, here);
      if (listens && row[0]?.role === 'row') row[0].interactive = true;
      return sink.add(...row);
    }
    if (role && !UNSPOKEN_ROLES.has(role)) {
      const node = this.describe(element, standsIn ? control : element, role, own);
      if (scrolls) node.states = [node.states, `scrollable ${scrolls}`].filter(Boolean).join(' ');
      const isLeaf = WITHOUT_CHILDREN.has(tag) || (role === 'textbox' && node.value !== undefined);
      const children = isLeaf ? [] : collect(node.interactive ? { ...here, inControl: true } : here);
      if (listens && (pointsOutermost || !holds(children, (child) => child.interactive))) node.interactive = true;
      return sink.add(...complete(node, children));
    }
    if (listens)
      return sink.add(...clickable(this.describe(element, element, 'clickable', own), collect(), pointsOutermost));
    if (scrolls) return sink.add({ role: 'scrollable', id: idOf(element), states: scrolls, children: collect() });
    const inner = control && !control.hasAttribute('aria-label') ? { ...here, mute: true } : here;
    if ((tag === 's' || tag === 'del') && shown) {
      sink.addText('~~', own);
      fill(sink, inner);
      sink.addText('~~', own);
    } else if (isInline || display === 'contents') fill(sink, inner);
    else if (!display.startsWith('inline')) sink.inBlock(element, () => fill(sink, inner));
    else {
      sink.addText(' ', outer);
      fill(sink, inner);
      sink.addText(' ', outer);
    }
  }

  private isInert(element: Element, style: CSSStyleDeclaration): boolean {
    // A modal makes the whole app inert, which would drown what else an action changed.
    return (
      element.hasAttribute('inert') &&
      !(
        this.options.behindOverlays &&
        element.parentElement === document.body &&
        isBehindOverlay(element, style) &&
        element.childElementCount > 0
      )
    );
  }

  /** `forText` is absent when the element's own text does not show. */
  private visitChildren(parent: Element, here: InheritedState, forText: InheritedState | undefined, sink: Sink): void {
    const folded =
      (parent.localName === 'details' && !parent.hasAttribute('open')) ||
      parent.getAttribute('hidden') === 'until-found';
    const isTooDeep = here.depth > MAX_DEPTH && !isShallow(parent);
    const children = isTooDeep ? shallowParts(parent, this.options.includeHidden) : childrenOf(parent);
    const run = isTooDeep ? undefined : runOf(parent, children);
    for (const child of children) {
      const foldedAway = folded && (child as Element).localName !== 'summary';
      if (foldedAway && !this.options.includeHidden) continue;
      const { nodeType } = child;
      if (nodeType === Node.TEXT_NODE) {
        if (forText && !here.mute)
          sink.addText((child as Text).data, foldedAway ? { ...forText, hidden: true } : forText);
        if (isTooDeep) sink.flush();
      } else if (nodeType === Node.ELEMENT_NODE) {
        const element = child as Element;
        const around = foldedAway ? { ...here, hidden: true } : here;
        if (run && element.localName === run.tag) this.visitItem(element, parent, around, sink, run);
        else {
          if (run && /^h\d$/.test(element.localName)) run.place = 0;
          this.visitSibling(element, around, sink);
        }
      }
    }
  }

  /** As `visit`. One of several short, similar siblings may be an item of a menu that has no roles. */
  private visitSibling(element: Element, outer: InheritedState, sink: Sink): void {
    const first = sink.nodes.length;
    const hadText = sink.hasText();
    this.visit(element, outer, sink);
    const added = sink.nodes.length - first;
    if (!added || hadText || outer.inControl) return;
    const name = mayBeItem(element) && itemLabel(sink.nodes.slice(first));
    if (!name || !hasLookAlike(element)) return;
    if (outer.menu && outer.depth < outer.menu.depth)
      sink.nodes.splice(first, added, { role: outer.menu.role, id: idOf(element), name, interactive: true });
    else for (const node of sink.nodes.slice(first)) node.item = true;
  }

  /** Its value is the whole text, and its children are what it shows over that, such as suggestions. */
  private editor(root: Element, state: InheritedState): OutlineNode {
    const node = this.describe(root, root, 'textbox', state);
    const inside = new Sink(root);
    for (const widget of root.querySelectorAll(EDITOR_WIDGETS))
      if (widget.checkVisibility() && !widget.parentElement?.closest(EDITOR_WIDGETS)) this.visit(widget, state, inside);
    return inside.flush().length ? { ...node, children: inside.nodes } : node;
  }

  private visitItem(item: Element, parent: Element, here: InheritedState, sink: Sink, run: Run): void {
    const { runLimit = Infinity, includeHidden } = this.options;
    const limit = this.visited > runLimit * NODES_PER_RUN_ITEM ? SHORT_RUN_LIMIT : runLimit;
    const verdict = this.sampler.decide(item, run, run.spent < limit);
    if (verdict === 'skip') {
      if (!includeHidden && !item.checkVisibility()) return;
      const last = sink.flush().at(-1);
      if (last?.role === 'gap') last.count = (last.count ?? 0) + 1;
      else sink.add({ role: 'gap', id: idOf(parent), part: run.gaps++, count: 1 });
      return;
    }
    const first = sink.nodes.length;
    this.visitSibling(item, here, sink);
    if (sink.nodes.length === first) return;
    const place = run.tail.includes(item) ? Math.min(run.place, 2) : run.place;
    for (const node of sink.nodes.slice(first)) {
      node.place = (node.place ?? 0) + place;
      if (verdict === 'resurfaced') node.resurfaced = true;
    }
    run.place++;
    if (verdict !== 'again') run.spent++;
  }

  /** One node for a row of data. A row of a layout table is replaced by its content. */
  private row(row: Element, here: InheritedState): OutlineNode[] {
    const [cells, all]: [OutlineNode[][], OutlineNode[]] = [[], []];
    for (const cell of childrenOf(row)) {
      if (cell.nodeType !== Node.ELEMENT_NODE) continue;
      const inside = new Sink(cell as Element);
      const before = this.visited;
      this.visit(cell as Element, here, inside);
      if (this.visited === before) continue;
      cells.push(inside.flush());
      for (const node of inside.nodes) all.push(node);
    }
    if (!all.length || sizeOf(all) > MAX_NODES_PER_ROW || holds(all, (node) => BLOCKS_A_ROW_LINE.has(node.role)))
      return all;
    const selected = row.getAttribute('aria-selected') === 'true';
    return [
      {
        role: 'row',
        id: idOf(row),
        states: here.hidden ? 'hidden' : selected ? 'selected' : undefined,
        cells: cells.map((nodes) => (nodes.every(isPlainText) ? nodes.map((node) => node.name).join(' ') : nodes)),
      },
    ];
  }

  /** `source` is the element itself, or the hidden control that its label stands in for. */
  private describe(element: Element, source: Element, role: string, state: InheritedState): OutlineNode {
    const { hidden, transparent, clipped, inert } = state;
    const node: OutlineNode = { role, id: idOf(element) };
    const interactive = INTERACTIVE_ROLES.has(role);
    const mayHaveName =
      interactive ||
      role === 'heading' ||
      (role !== 'listitem' && role !== 'list') ||
      source.hasAttribute('aria-label');
    const name =
      mayHaveName && nameOf(source, role, hidden || source !== element || element.hasAttribute('aria-hidden'));
    if (name) node.name = name;
    if (interactive) node.interactive = true;
    if (role === 'heading') node.level = Number(element.getAttribute('aria-level') ?? element.localName[1]) || 2;
    const value = role === 'link' ? undefined : valueOf(source, this.options.showSecrets);
    if (value || (value === '' && role === 'textbox')) node.value = value;
    const states = statesOf(source);
    if (hidden) states.push('hidden');
    else if (transparent && !(source instanceof HTMLInputElement)) states.push('transparent');
    else if (clipped) states.push('clipped');
    if (inert && !hidden && (interactive || role === 'clickable')) states.push('inert');
    if (states.length) node.states = states.join(' ');
    return node;
  }
}

export function outline(options: OutlineOptions): OutlineNode[] {
  const root = options.root === undefined ? document.documentElement : elementOf(options.root);
  if (!root) return [];
  const sink = new Sink(root);
  const hidden = options.root !== undefined && getComputedStyle(root).display !== 'contents' && !root.checkVisibility();
  const around = { clipped: clippedBy(root) !== undefined, inert: inertSourceOf(root) !== undefined };
  new Walker(options).visit(root, { hidden, ...around, depth: 0, pointer: false, inControl: false, mute: false }, sink);
  return sink.flush();
}
