import { ignore } from '../base/errors';
import { quote } from '../base/text';
import type { PageDocument } from '../page/document';
import type { Operation } from '../page/operation';
import { refOf } from '../page/refs';
import type { ElementReference } from '../protocol/devtools';

/** An element as a result names it. It has no ref once it has left the page. */
export interface NamedElement {
  label: string;
  ref?: string;
}

export async function nameElement(
  op: Operation,
  doc: PageDocument,
  { node, label }: ElementReference<number>,
): Promise<NamedElement> {
  const element = await doc.elementFor(op, node).catch(ignore);
  const summary = element && (await doc.call(op, 'summarize', element.id).catch(ignore));
  const name = summary?.role && summary.name ? ` ${quote(summary.name, 40)}` : '';
  return { label: label + name, ref: element && summary && refOf(op.tab, element) };
}

export function elementText({ label, ref }: NamedElement): string {
  return ref ? `${label} [${ref}]` : label;
}
