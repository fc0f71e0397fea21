import { MASK } from '../base/secrets';
import { clip } from '../base/text';
import { isHeader } from '../network/mocks';
import type { Body } from '../protocol/monitor';
import type { RequestDraft } from '../protocol/network-panel';
import { t } from './text';

/** A longer text makes a text area too slow to type in. */
const MAX_EDITED_LENGTH = 1_000_000;

/** The text for a form's body field. Nothing for a body that can only stay as it is. */
export function editableText({ text = '', base64 }: Body = {}): string | undefined {
  return base64 || text.length > MAX_EDITED_LENGTH ? undefined : text;
}

export function parseHeaderLines(text: string): [name: string, value: string][] {
  return text
    .split(/\r?\n/)
    .filter((line) => line.trim())
    .map((line) => {
      const colon = line.indexOf(':');
      const [name, value] = [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()];
      if (colon < 0 || !isHeader(name, value))
        throw new Error(t('"{0}" is not a header. Write one "name: value" on each line.', clip(line, 60)));
      return [name, value];
    });
}

/** A form starts from real values, so a mask in it was pasted from a masked copy. */
export function refuseMasks({ url, headers, body = '' }: RequestDraft): void {
  if ([url, headers, body].some((text) => text.includes(MASK)))
    throw new Error(t('{0} stands for a secret, and would be sent as it is. Put a value in its place.', MASK));
}
