import type { Protocol } from 'devtools-protocol';
import { head } from '../base/text';
import type { ObjectParts } from '../protocol/monitor';
import { parseStack } from '../sources/stack';

type Value = Protocol.Runtime.RemoteObject;
type Preview = Protocol.Runtime.ObjectPreview;

export const MAX_MESSAGE_LENGTH = 10_000;
const SHOWN_BY_DESCRIPTION = new Set(['node', 'regexp', 'date', 'error']);

const errorMessage = (description = '') => parseStack(head(description, 4 * MAX_MESSAGE_LENGTH)).message;
const isList = (subtype?: string) => subtype === 'array' || subtype === 'typedarray';
const isAbridged = ({ type, subtype, value = '' }: Protocol.Runtime.PropertyPreview) =>
  (type === 'object' && subtype !== 'null') || value.length >= 100;
const keyText = (name: string) => (/^[\w$]+$/.test(name) ? name : JSON.stringify(name));

function propertyText({ type, subtype, value = '', valuePreview }: Protocol.Runtime.PropertyPreview): string {
  if (valuePreview) return previewText(valuePreview);
  if (type === 'string') return JSON.stringify(value);
  if (type === 'function') return 'ƒ';
  if (type === 'accessor') return '(getter)';
  if (subtype === 'error') return errorMessage(value);
  return type === 'object' && value === 'Object' ? '{…}' : value;
}

function listed(description: string, asList: boolean, { parts, more }: ObjectParts): string {
  const texts = parts.map(([name, text]) =>
    name === null || (asList && /^\d+$/.test(name)) ? text : `${keyText(name)}: ${text}`,
  );
  const inside = [...texts, ...(more ? ['…'] : [])].join(', ');
  const isPlain = description === 'Object' || (description.startsWith('Array(') && !more);
  return (isPlain ? '' : `${description} `) + (asList ? `[${inside}]` : `{${inside}}`);
}

function previewText({ type, subtype, description = '', properties, entries, overflow }: Preview): string {
  if (type === 'string') return JSON.stringify(description);
  if (type !== 'object' || subtype === 'null' || SHOWN_BY_DESCRIPTION.has(subtype ?? ''))
    return errorMessage(description);
  const parts: ObjectParts['parts'] = entries
    ? entries.map(({ key, value }) => [null, (key ? `${previewText(key)} => ` : '') + previewText(value)])
    : properties.map((item) => [item.name, propertyText(item)]);
  return listed(description, isList(subtype), { parts, more: overflow });
}

/** A logged object whose members were read a moment later. Values in the preview from the time of the call take precedence. */
export function deepText(value: Value, { parts, more }: ObjectParts): string {
  const { preview, subtype, description = '' } = value;
  if (subtype === 'error')
    return `${valueText(value)}${parts.length ? ` ${listed('Object', false, { parts, more })}` : ''}`;
  const label = subtype === 'proxy' ? description.replace(/^Proxy\((.*)\)$/, '$1') : description;
  const asList = isList(subtype) || label === 'Array';
  if (!preview || preview.entries) return listed(label, asList, { parts, more });
  const later = new Map(parts);
  const atCall = preview.properties.map((item): ObjectParts['parts'][number] => {
    const text = isAbridged(item) ? later.get(item.name) : undefined;
    later.delete(item.name);
    return [item.name, text ?? propertyText(item)];
  });
  const rest = preview.overflow ? [...later] : [];
  return listed(label, asList, { parts: [...atCall, ...rest], more: preview.overflow && more });
}

/** A logged value, from what the browser sent along with the message. */
export function valueText(value: Value): string {
  if (value.type === 'string') return value.value as string;
  if (value.type === 'function') return `ƒ ${head(value.description ?? '', 80).split(/\s*[{\n]/)[0]}`;
  if (value.subtype === 'error') return errorMessage(value.description);
  if (value.preview) return previewText(value.preview);
  return value.description ?? value.unserializableValue ?? String(value.value);
}

/** Whether the browser's preview leaves out something that is inside the value. */
export function isShallow({ objectId, type, subtype, preview }: Value): boolean {
  if (!objectId || type !== 'object') return false;
  if (subtype === 'error')
    return preview?.properties.some(({ name }) => name !== 'stack' && name !== 'message') ?? false;
  if (SHOWN_BY_DESCRIPTION.has(subtype ?? '') || subtype === 'promise') return false;
  if (!preview || preview.overflow || preview.entries) return true;
  return preview.properties.some(isAbridged);
}

/** The line that a console shows for a call, given the text of each argument. The browser has already converted numbers. */
export function formatCall(values: Value[], texts: string[]): string {
  const [format = ''] = texts;
  if (values[0]?.type !== 'string' || texts.length === 1) return texts.join(' ');
  let next = 1;
  const filled = format.replace(/%[sdifoOc%]/g, (specifier) => {
    if (specifier === '%%') return '%';
    if (next >= texts.length) return specifier;
    const text = texts[next++] ?? '';
    return specifier === '%c' ? '' : text;
  });
  return [filled, ...texts.slice(next)].join(' ');
}
