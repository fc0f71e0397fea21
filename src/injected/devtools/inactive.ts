import { lineage } from '../content-script/tree';

const REPLACED =
  'img, video, canvas, iframe, embed, object, input, select, textarea, button, svg, svg *, audio, meter, progress';
const INSETS = ['top', 'right', 'bottom', 'left', 'inset-inline-start', 'inset-inline-end'];
const SIZES = ['width', 'height', 'min-width', 'min-height', 'max-width', 'max-height', 'aspect-ratio'];
const TRANSFORMS = ['transform', 'translate', 'rotate', 'scale'];
const GRID_TEMPLATE = ['columns', 'rows', 'areas'].map((part) => `grid-template-${part}`);
const GRID_PLACEMENT = ['column-start', 'column-end', 'row-start', 'row-end'].map((part) => `grid-${part}`);

/** The element whose box holds this one's. */
export const layoutParent = (element: Element): Element | undefined =>
  lineage(element)
    .slice(1)
    .find((at) => getComputedStyle(at).display !== 'contents');

/** The value before layout, in which a percentage or `auto` is still itself. */
export const specified = (element: Element, name: string): string => String(element.computedStyleMap().get(name));

const isFlexOrGrid = (element: Element | undefined) =>
  !!element && /flex|grid|box/.test(getComputedStyle(element).display);
const isOutOfFlow = ({ position }: CSSStyleDeclaration) => position === 'absolute' || position === 'fixed';

/** Whether its height depends on its content, so that a child's percentage has nothing to refer to. */
function hasAutoHeight(element: Element): boolean {
  const style = getComputedStyle(element);
  const isSizedFromOutside = isOutOfFlow(style) || isFlexOrGrid(layoutParent(element)) || style.aspectRatio !== 'auto';
  return /^(block|flow-root)$/.test(style.display) && specified(element, 'height') === 'auto' && !isSizedFromOutside;
}

/** The longhands that have no effect on an element, each with the reason. */
export function inactiveProperties(element: Element): Record<string, string> {
  const style = getComputedStyle(element);
  const { display, position } = style;
  const parent = layoutParent(element);
  const outer = parent ? getComputedStyle(parent).display : '';
  const [isItem, isGrid] = [isFlexOrGrid(parent), display.includes('grid')];
  const isInline = display === 'inline' && !element.matches(REPLACED);
  const exceeds = (a: string, b: string) =>
    [a, b].every((name) => specified(element, name).endsWith('px')) &&
    parseFloat(specified(element, a)) > parseFloat(specified(element, b));
  const hasPercentHeight = specified(element, 'height').endsWith('%') && document.compatMode === 'CSS1Compat';
  const cases: [applies: unknown, names: string[], reason: string][] = [
    [position === 'static', [...INSETS, ...(isItem ? [] : ['z-index'])], 'position is static'],
    [
      position === 'sticky' && INSETS.every((name) => style.getPropertyValue(name) === 'auto'),
      ['position'],
      'top, bottom, left and right are all auto',
    ],
    [
      isInline,
      [...SIZES, ...TRANSFORMS, 'margin-top', 'margin-bottom', 'overflow-x', 'overflow-y'],
      'display is inline',
    ],
    [!isFlexOrGrid(element), ['align-items', 'flex-direction', 'flex-wrap'], `display is ${display}`],
    [
      !isFlexOrGrid(element) && style.columnCount === 'auto' && style.columnWidth === 'auto',
      ['justify-content', 'row-gap', 'column-gap'],
      `display is ${display}`,
    ],
    [isGrid, ['flex-direction', 'flex-wrap'], `display is ${display}`],
    [!isGrid, GRID_TEMPLATE, `display is ${display}`],
    [!/flex|box/.test(outer), ['flex-grow', 'flex-shrink', 'flex-basis'], `its parent's display is ${outer}`],
    [!outer.includes('grid'), GRID_PLACEMENT, `its parent's display is ${outer}`],
    [!isItem && !isOutOfFlow(style), ['order', 'align-self'], `its parent's display is ${outer}`],
    [isItem, ['float', 'clear'], `its parent's display is ${outer}`],
    [isOutOfFlow(style), ['float'], `position is ${position}`],
    [!/inline|table-cell/.test(display), ['vertical-align'], `display is ${display}`],
    [style.overflowX === 'visible', ['text-overflow'], 'overflow is visible'],
    [
      hasPercentHeight && !isOutOfFlow(style) && parent && hasAutoHeight(parent),
      ['height'],
      "its parent's height is auto",
    ],
    ...['width', 'height'].flatMap((size): typeof cases => [
      [exceeds(size, `max-${size}`), [size], `max-${size} is smaller`],
      [exceeds(`min-${size}`, size), [size], `min-${size} is larger`],
    ]),
  ];
  const applying = display === 'none' ? [] : cases.filter(([applies]) => applies).toReversed();
  return Object.fromEntries(applying.flatMap(([, names, reason]) => names.map((name) => [name, reason])));
}
