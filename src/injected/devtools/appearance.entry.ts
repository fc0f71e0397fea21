import type { Appearance, LayoutNote, Obstruction } from '../../protocol/devtools';
import { clippedBy, clippersOf, reveal, saveScroll, shapeClipperOf } from '../content-script/clipping';
import { elementAt, lineage } from '../content-script/tree';
import { inertSourceOf, isDisabled, isVisible, labelOf, rectsOf, whyHidden } from '../content-script/visibility';
import { inactiveProperties } from './inactive';
import { layoutOf, sidewaysScroll as pageOverflow } from './layout';
import { referenceTo } from './reference';

const PLACEMENT = ['position', 'inset', 'z-index', 'opacity', 'width', 'height', 'pointer-events', 'background-color'];
const SIZE = ['width', 'height', 'max-width', 'max-height', 'overflow', 'transform', 'scale'];

const styleOf = (element: Element) => getComputedStyle(element);

function blame(kind: Obstruction<Element>['kind'], detail: string, culprit?: Element, properties: string[] = []) {
  return { kind, detail, culprit: referenceTo(culprit), properties };
}

/** The outermost of the unbroken run of ancestors that share an inherited value, which is where it was set. */
function originOf(chain: Element[], has: (style: CSSStyleDeclaration) => boolean): Element | undefined {
  const end = chain.findIndex((at) => !has(styleOf(at)));
  return end < 0 ? chain.at(-1) : chain[end - 1];
}

/** What is at the element's middle once it is scrolled into view. The scroll position is restored before any scroll event fires. */
function hitInView(element: Element): Element | undefined {
  const hit = () => {
    const [rect] = rectsOf(element);
    return rect && elementAt({ x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 });
  };
  const first = hit();
  if (first && lineage(first).includes(element)) return first;
  const restore = saveScroll(element);
  reveal(element, 'center');
  const second = hit();
  restore();
  return second;
}

/** Whether an ancestor cuts off the element's middle, while some of it shows. */
function isMiddleClipped(element: Element): boolean {
  const own = element.getBoundingClientRect();
  const [x, y] = [own.x + own.width / 2, own.y + own.height / 2];
  return clippersOf(element).some((at) => {
    const { left, right, top, bottom } = at.getBoundingClientRect();
    return /hidden|clip/.test(styleOf(at).overflow) && (x < left || x > right || y < top || y > bottom);
  });
}

function obstructionOf(element: Element): Obstruction<Element> | undefined {
  const chain = lineage(element);
  const on = (culprit?: Element) => (!culprit || culprit === element ? '' : ` on ${labelOf(culprit)}`);
  if (!isVisible(element)) {
    const removed = chain.find((at) => styleOf(at).display === 'none');
    const invisible = originOf(chain, ({ visibility }) => visibility !== 'visible');
    const properties = removed ? ['display'] : invisible ? ['visibility'] : SIZE;
    return blame(
      'hidden',
      whyHidden(element) + (removed ? '' : on(invisible)),
      removed ?? invisible ?? element,
      properties,
    );
  }
  const faded = chain.find((at) => styleOf(at).opacity === '0');
  if (faded) return blame('transparent', `opacity: 0${on(faded)}`, faded, ['opacity']);
  const inert = inertSourceOf(element);
  if (inert) return blame('inert', `inert${on(inert)}`);
  if (isDisabled(element)) return blame('disabled', 'it is disabled');
  const passive = originOf(chain, ({ pointerEvents }) => pointerEvents === 'none');
  if (passive) return blame('no-pointer-events', `pointer-events: none${on(passive)}`, passive, ['pointer-events']);

  const clipper = clippedBy(element);
  if (clipper) return blame('clipped', `it is cut off by ${labelOf(clipper)}`, clipper, SIZE);
  const hit = hitInView(element);
  const above = hit ? lineage(hit) : [];
  if (above.some((at) => at === element || (at instanceof HTMLLabelElement && at.control === element)))
    return undefined;
  // What shows of it takes clicks, and the layout notes name what cuts off the rest.
  if (isMiddleClipped(element)) return undefined;
  const shaped = (!hit || chain.includes(hit)) && shapeClipperOf(element);
  if (shaped) return blame('clipped', `it is cut off by the clip of ${labelOf(shaped)}`, shaped, ['clip-path', 'clip']);
  if (!hit) return blame('clipped', 'it lies outside the page', element, [...PLACEMENT, 'transform', 'margin']);
  const cover = above.findLast((at) => !chain.includes(at) && styleOf(at).position !== 'static') ?? hit;
  const { opacity, backgroundColor, backgroundImage } = styleOf(cover);
  const isEmpty = !cover.textContent?.trim() && backgroundImage === 'none' && /, 0\)$/.test(backgroundColor);
  const invisible = opacity === '0' || (isEmpty && cover.matches(':not(img, svg, video, canvas, iframe, input)'));
  return blame('covered', `${invisible ? 'the invisible ' : ''}${labelOf(cover)}`, cover, PLACEMENT);
}

export function appearanceOf(element: Element, properties: string[]): Appearance<Element> {
  const { x, y, width, height } = element.getBoundingClientRect();
  const style = styleOf(element);
  const known = properties.filter((name) => name.startsWith('--') || CSS.supports(name, 'initial'));
  const obstruction = obstructionOf(element);
  const cover = obstruction?.kind === 'covered' ? obstruction.culprit?.node : undefined;
  const isNews = ({ kind }: LayoutNote<Element>) => kind !== 'clip' || obstruction?.kind !== 'clipped';
  return {
    box: { x, y, width, height },
    inViewport: x + width >= 0 && y + height >= 0 && x < innerWidth && y < innerHeight,
    computed: Object.fromEntries(known.map((name) => [name, style.getPropertyValue(name).slice(0, 300)])),
    obstruction,
    layout: obstruction?.kind === 'hidden' ? [] : layoutOf(element, cover).filter(isNews),
    inactive: inactiveProperties(element),
  };
}

export const sidewaysScroll = () => pageOverflow();

export function unsetVariables(element: Element, names: string[]): string[] {
  return names.filter((name) => !element.computedStyleMap().has(name));
}

/** The longhands that these properties stand for. */
export function longhandsOf(properties: string[]): string[] {
  const { style } = document.createElement('div');
  for (const name of properties) style.setProperty(name, 'initial');
  return [...style];
}
