import type { Vitals } from '../../protocol/devtools';
import { lineage } from '../content-script/tree';
import { referenceTo } from './reference';

const MAX_SHIFTS = 20_000;
const MAX_REPORTED_SHIFTS = 3;
const MAX_ADDED_ELEMENTS = 200;
const RECENTLY_ADDED_MS = 300;
const FRAME_MS = 16;

const isInFlow = (element: Element) => !/absolute|fixed/.test(getComputedStyle(element).position);
const heightOf = (element: Element) => element.getBoundingClientRect().height;

/** The nearest element before a moved one that is as tall as the move, and so probably pushed it. */
function pusherOf(moved: Element, distance: number): Element | undefined {
  for (const at of lineage(moved)) {
    for (let before = at.previousElementSibling, left = 10; before && left--; before = before.previousElementSibling) {
      const { marginTop, marginBottom } = getComputedStyle(before);
      const height = heightOf(before);
      const slack = parseFloat(marginTop) + parseFloat(marginBottom) + Math.max(2, Math.min(24, height / 5));
      if (height > 0 && isInFlow(before) && Math.abs(height - distance) <= slack) return before;
    }
  }
  return undefined;
}

/** Finds the causes of layout shifts. The browser and web-vitals name only what moved. */
export class LayoutShifts {
  private readonly shifts: { shift: LayoutShift; added?: Element }[] = [];
  /** The elements that were last added or finished loading. */
  private readonly added: { element: WeakRef<Element>; time: number }[] = [];

  constructor(signal: AbortSignal) {
    const noteAdded = (node: unknown) => {
      if (!(node instanceof Element)) return;
      if (this.added.push({ element: new WeakRef(node), time: performance.now() }) > MAX_ADDED_ELEMENTS)
        this.added.shift();
    };
    const mutations = new MutationObserver((records) =>
      records.forEach(({ addedNodes }) => addedNodes.forEach(noteAdded)),
    );
    mutations.observe(document, { subtree: true, childList: true });
    signal.addEventListener('abort', () => mutations.disconnect());
    document.addEventListener('load', ({ target }) => noteAdded(target), { capture: true, signal });
    new PerformanceObserver((list) => {
      for (const shift of this.shifts.length < MAX_SHIFTS ? (list.getEntries() as LayoutShift[]) : [])
        this.shifts.push({ shift, added: this.tallestAddedBefore(shift.startTime) });
    }).observe({ type: 'layout-shift', buffered: true });
  }

  /** The sum of the shifts that no input caused. */
  get total(): number {
    return this.shifts.reduce((sum, { shift }) => sum + (shift.hadRecentInput ? 0 : shift.value), 0);
  }

  largest(): Vitals<Element>['shifts'] {
    return this.shifts
      .sort(({ shift: a }, { shift: b }) => Number(a.hadRecentInput) - Number(b.hadRecentInput) || b.value - a.value)
      .slice(0, MAX_REPORTED_SHIFTS)
      .map(({ shift, added }) => {
        const moves = shift.sources.map(({ node, currentRect: to, previousRect: from }) => ({
          moved: referenceTo(node),
          dx: Math.round(to.x - from.x),
          dy: Math.round(to.y - from.y),
        }));
        const [furthest] = moves.sort((a, b) => Math.hypot(b.dx, b.dy) - Math.hypot(a.dx, a.dy));
        const { moved, dx = 0, dy = 0 } = furthest ?? {};
        const cause = referenceTo((moved && dy > 0 ? pusherOf(moved.node, dy) : undefined) ?? added);
        return { score: shift.value, time: shift.startTime, afterInput: shift.hadRecentInput, moved, dx, dy, cause };
      });
  }

  private tallestAddedBefore(moment: number): Element | undefined {
    const recent = this.added.filter(({ time }) => time <= moment && moment - time < RECENTLY_ADDED_MS);
    // Only the last frame's additions can have been laid out in the frame that shifted.
    const last = recent.at(-1)?.time ?? 0;
    return recent
      .flatMap(({ element, time }) => (last - time < FRAME_MS && element.deref()) || [])
      .filter((element) => heightOf(element) > 0 && isInFlow(element))
      .sort((a, b) => heightOf(b) - heightOf(a))[0];
  }
}
