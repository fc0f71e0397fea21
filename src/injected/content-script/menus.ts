import type { OutlineNode } from '../../protocol/outline';

const MAX_ITEM_LENGTH = 60;
const MAX_TEXTS_PER_ITEM = 3;
const MAX_POPUP_WIDTH = 480;
const ITEM_TAGS = new Set(['li', 'div', 'span', 'a', 'dd']);
/** How far below the element that listens, or that floats, a menu's items may lie. */
export const MENU_DEPTH = 3;

/** A small floating box. Its listener is often on the document, where it says nothing about any element. */
export function isPopup(element: Element, { position }: CSSStyleDeclaration): boolean {
  if (position !== 'absolute' && position !== 'fixed') return false;
  return element.childElementCount > 0 && (element as HTMLElement).offsetWidth <= MAX_POPUP_WIDTH;
}

/** A card has lists too, but also a heading or prose. */
export const mayBeMenu = (element: Element): boolean => !element.querySelector('h1, h2, h3, h4, p');

export const mayBeItem = (element: Element): boolean => ITEM_TAGS.has(element.localName);

const kindOf = (element: Element) =>
  `${element.localName} ${element.classList[0] ?? ''} ${element.getAttributeNames().find((name) => name.startsWith('data-')) ?? ''}`;

/** Whether a sibling is made the same way. Two bare divs are as likely a card's title and text, so those take three. */
export function hasLookAlike(element: Element): boolean {
  const kind = kindOf(element);
  const [before, after] = [element.previousElementSibling, element.nextElementSibling];
  const near = [before?.previousElementSibling, before, after, after?.nextElementSibling];
  const alike = near.filter((other) => other && kindOf(other) === kind).length;
  return alike >= (element.localName === 'li' || kind.trim() !== element.localName ? 1 : 2);
}

/** The label of an item, if these nodes are only a few short texts. */
export function itemLabel(nodes: OutlineNode[]): string | undefined {
  const texts = nodes.flatMap((node) =>
    node.role === 'listitem' && !node.interactive ? (node.children ?? [node]) : node,
  );
  const isPlain = texts.every(
    ({ role, states, item, interactive }) => role === 'text' && !states && !item && !interactive,
  );
  const label = isPlain && texts.length <= MAX_TEXTS_PER_ITEM ? texts.map(({ name }) => name).join(' ') : '';
  return label && label.length <= MAX_ITEM_LENGTH ? label : undefined;
}
