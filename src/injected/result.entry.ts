/** A result as JSON, followed by the elements in it, which the JSON refers to by position. */
export function encode(value: unknown): [string, ...Element[]] {
  const elements: Element[] = [];
  const json = JSON.stringify(value ?? null, (_key, part: unknown) =>
    part instanceof Element ? { $element: elements.push(part) } : part,
  );
  return [json, ...elements];
}
