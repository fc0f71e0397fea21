import type { Protocol } from 'devtools-protocol';
import { clip, head, oneLine } from '../base/text';
import { memberTexts } from '../protocol/console';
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
const keyText = (name: string) => (/^(?:[\w$]+|#[\w$]+|Symbol\(.*\))$/.test(name) ? name : JSON.stringify(name));

export function propertyText({ type, subtype, value = '', valuePreview }: Protocol.Runtime.PropertyPreview): string {
  if (valuePreview) return previewText(valuePreview);
  if (type === 'string') return JSON.stringify(value);
  if (type === 'function') return 'ƒ';
  if (type === 'accessor') return '(getter)';
  if (subtype === 'error') return errorMessage(value);
  return type === 'object' && value === 'Object' ? '{…}' : value;
}

function listed(description: string, asList: boolean, { parts, more }: ObjectParts): string {
  const length = asList ? Number(/\((\d+)\)$/.exec(description)?.[1] ?? 0) : undefined;
  const texts = memberTexts({ parts, more }, length, keyText);
  const inside = [...texts, ...(more ? ['…'] : [])].join(', ');
  const isPlain = description === 'Object' || (description.startsWith('Array(') && !more);
  return (isPlain ? '' : `${description} `) + (asList ? `[${inside}]` : `{${inside}}`);
}

function previewText({ type, subtype, description = '', properties, entries, overflow }: Preview): string {
  if (type === 'string') return JSON.stringify(description);
  if (type === 'function') return 'ƒ';
  const internal = (name: string) => properties.find((item) => item.name === `[[${name}]]`);
  const [state, result] = [internal('PromiseState')?.value, internal('PromiseResult')];
  if (state) return `${description} {<${state}>${result && state !== 'pending' ? `: ${propertyText(result)}` : ''}}`;
  const primitive = internal('PrimitiveValue');
  if (primitive) return `${description} {${propertyText(primitive)}}`;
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
  // The browser's own objects, such as events, have their values on the prototype, where only the preview looks.
  const isRead = rest.length > 0 && !more;
  return listed(label, asList, { parts: [...atCall, ...rest], more: preview.overflow && !isRead });
}

/** `ƒ total(items)`, `ƒ (a) => a + 1` or `class Cart` */
function signatureOf(source = ''): string {
  const start = oneLine(head(source, 300));
  if (/^class\b/.test(start)) return clip(start.replace(/ ?\{.*/, ''), 80);
  const signature = start.replace(/^(async )?function\b ?/, '$1').replace(/(\)|=>) ?\{.*/, '$1');
  return `ƒ ${clip(signature.replace(/=>$/, '=> {…}'), 80)}`;
}

/** A logged value, from what the browser sent along with the message. */
export function valueText(value: Value): string {
  if (value.type === 'string') return value.value as string;
  if (value.type === 'function') return signatureOf(value.description);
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
  if (preview?.properties.some(({ name }) => name === '[[PrimitiveValue]]')) return false;
  if (!preview || preview.overflow || preview.entries) return true;
  return preview.properties.some(isAbridged);
}
