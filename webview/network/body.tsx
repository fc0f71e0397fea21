import { useState } from 'preact/hooks';
import type { Body } from '../../src/protocol/monitor';
import { Code } from '../ui/code';
import { IconButton } from '../ui/controls';
import { act } from '../ui/host';
import { Fields } from '../ui/split';
import { sizeText, t } from '../ui/text';

const BYTES_PER_LINE = 16;
const MAX_BYTES = 2048;

function hexDump(base64: string): string {
  const bytes = Array.from(atob(base64.slice(0, 4 * MAX_BYTES)).slice(0, MAX_BYTES), (one) => one.charCodeAt(0));
  return Array.from({ length: Math.ceil(bytes.length / BYTES_PER_LINE) }, (_, line) => {
    const part = bytes.slice(line * BYTES_PER_LINE, (line + 1) * BYTES_PER_LINE);
    const hex = part.map((byte) => byte.toString(16).padStart(2, '0')).join(' ');
    const letters = String.fromCharCode(...part).replace(/[^ -~]/g, '.');
    return `${(line * BYTES_PER_LINE).toString(16).padStart(4, '0')}  ${hex.padEnd(3 * BYTES_PER_LINE)} ${letters}`;
  }).join('\n');
}

/** An image element runs no script and loads nothing, even for SVG. */
function imageAddress({ text = '', base64, cut }: Body, mimeType: string): string | undefined {
  if (cut || !/^image\/[\w.+-]+$/.test(mimeType)) return undefined;
  return base64 ? `data:${mimeType};base64,${text}` : `data:${mimeType},${encodeURIComponent(text)}`;
}

export function BodyView({ body, mimeType = '' }: { body: Body | undefined; mimeType?: string }) {
  const [raw, setRaw] = useState(false);
  if (body?.absent) return <p class="note">{t('The body is not available: {0}.', body.absent)}</p>;
  if (!body?.text) return <p class="note">{t('There is no body.')}</p>;
  const { text, base64, cut, bytes = 0 } = body;
  const image = raw ? undefined : imageAddress(body, mimeType);
  const isForm = !raw && mimeType.startsWith('application/x-www-form-urlencoded');
  const isPartial = cut || (base64 && !image && bytes > MAX_BYTES);
  return (
    <>
      <div class="body-bar">
        <span class="muted">
          {[mimeType, sizeText(bytes), isPartial && t('only the start is shown')].filter(Boolean).join(' · ')}
        </span>
        <IconButton icon="code" label={t('Show as sent')} pressed={raw} onClick={() => setRaw(!raw)} />
        {!base64 && <IconButton icon="copy" label={t('Copy')} onClick={() => act('copy', { text })} />}
      </div>
      {image ? (
        <img class="preview checkered" src={image} alt={t('Preview of the image')} />
      ) : base64 ? (
        <pre class="code hex">{hexDump(text)}</pre>
      ) : isForm ? (
        <Fields fields={[...new URLSearchParams(text)].slice(0, 500)} />
      ) : (
        <Code {...{ text, cut, raw }} />
      )}
    </>
  );
}
