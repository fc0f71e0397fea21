import { elementOf } from './ids';
import { squash } from './visibility';

const MAX_DEPTH_IN_ITEM = 6;
const MAX_COMPARED_ELEMENTS = 20;
const MAX_ITEM_LENGTH = 100;

const wordsOf = (item: Element) => squash(item.textContent).slice(0, MAX_ITEM_LENGTH);

function around(element: Element): Element[] {
  const parents: Element[] = [];
  for (let at = element.parentElement; at && parents.length < MAX_DEPTH_IN_ITEM; at = at.parentElement)
    parents.push(at);
  return parents;
}

/** The text of the row or card that holds the element, if a neighbouring one holds an identical element. */
export function itemOf(element: Element, isAlike: (other: Element) => boolean): string | undefined {
  const holdsAlike = (neighbour: Element) =>
    Array.prototype.slice
      .call(neighbour.getElementsByTagName(element.localName), 0, MAX_COMPARED_ELEMENTS)
      .some(isAlike);
  const item = around(element).find((at) =>
    [at.previousElementSibling, at.nextElementSibling].some(
      (neighbour) => neighbour?.localName === at.localName && holdsAlike(neighbour),
    ),
  );
  return (item && wordsOf(item)) || undefined;
}

export const isInItem = (id: number, item: string): boolean => around(elementOf(id)).some((at) => wordsOf(at) === item);
