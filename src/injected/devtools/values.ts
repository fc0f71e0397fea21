import { partsOf } from '../preview.entry';

/** A value on one line. No getter of the page's is called. */
export function valueText(value: unknown, maxLength: number): string {
  const own = (name: string): unknown => Object.getOwnPropertyDescriptor(value ?? {}, name)?.value;
  // A Vue ref's bookkeeping would bury what it holds.
  if (own('__v_isRef')) return `ref(${valueText(own('_value'), maxLength)})`;
  // Listing a Vue instance's keys makes it warn in the console.
  if (typeof value === 'object' && value && ['_', '$el'].every((name) => Object.hasOwn(value, name)))
    return '[Vue component]';
  if (value instanceof Response)
    return `Response {status: ${value.status}, url: ${JSON.stringify(value.url.slice(0, maxLength))}}`;
  const text = partsOf([value]).parts[0]?.[1] ?? '';
  return text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
}
