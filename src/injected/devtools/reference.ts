import type { ElementReference } from '../../protocol/devtools';
import { labelOf } from '../content-script/visibility';

export function referenceTo(node: Node | null | undefined): ElementReference<Element> | undefined {
  const element = node instanceof Element ? node : node?.parentElement;
  return element ? { node: element, label: labelOf(element) } : undefined;
}
