import { childrenOf, isDrawn } from './tree';

/** Below this depth a recursive walk would risk the stack, so the wrappers there are skipped. */
export const MAX_DEPTH = 120;
const MAX_SHALLOW_HEIGHT = 20;

export function isShallow(element: Element, height = MAX_SHALLOW_HEIGHT): boolean {
  return (
    height > 0 && childrenOf(element).every((child) => !(child instanceof Element) || isShallow(child, height - 1))
  );
}

/** The text and the shallow subtrees of a deep one, in order. It does not recurse. */
export function shallowParts(element: Element, includeHidden = false): Node[] {
  const parts: Node[] = [];
  const stack: Node[] = [element];
  for (let node; (node = stack.pop());) {
    if (node instanceof Text) parts.push(node);
    else if (!(node instanceof Element)) continue;
    else if (node !== element && isShallow(node)) parts.push(node);
    else if (includeHidden || isDrawn(node)) for (const child of childrenOf(node).reverse()) stack.push(child);
  }
  return parts;
}
