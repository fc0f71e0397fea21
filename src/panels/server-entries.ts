import type { Masker } from '../base/secrets';
import { clip } from '../base/text';
import type { ValueNode } from '../protocol/console';
import type { MessageRow, ServerEntry } from '../protocol/panels';
import type { ServerRecord } from '../protocol/server';

export function localsOf({ locals = [] }: ServerRecord, secrets: Masker): ValueNode[] {
  // By name, so that a variable that is named as a secret is masked.
  const masked = secrets.mask(Object.fromEntries(locals.map(({ name, value }) => [name, value])));
  return Object.entries(masked).map(([name, text]) => ({ name, text, type: 'object' }));
}

export function serverRow(record: ServerRecord, secrets: Masker, maxLength: number): MessageRow {
  const { id, time, level, text, count, server, frames, locals } = record;
  return {
    ...{ id, time, level, count },
    text: clip(secrets.maskText(text), maxLength),
    server: secrets.maskText(server),
    hasStack: frames.length > 0,
    hasMore: text.length > maxLength || Boolean(locals?.length),
  };
}

export function serverEntry(record: ServerRecord, byTime: boolean, secrets: Masker): ServerEntry {
  return { ...serverRow(record, secrets, 2000), locals: localsOf(record, secrets), byTime };
}
