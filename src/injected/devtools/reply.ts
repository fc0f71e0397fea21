import type { ElementReference } from '../../protocol/devtools';
import { labelOf } from '../content-script/visibility';

export function mention(node: Node | null | undefined): ElementReference<Element> | undefined {
  const element = node instanceof Element ? node : node?.parentElement;
  return element ? { node: element, label: labelOf(element) } : undefined;
}

/** An answer as JSON, then the elements in it, which the JSON names by position. */
export function reply(answer: unknown): [string, ...Element[]] {
  const elements: Element[] = [];
  const json = JSON.stringify(answer ?? null, (_key, value: unknown) =>
    value instanceof Element ? { $element: elements.push(value) } : value,
  );
  return [json, ...elements];
}
