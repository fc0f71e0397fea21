import { useMemo, useState } from 'preact/hooks';
import { isJson } from '../../src/protocol/json';
import type { Body } from '../../src/protocol/monitor';
import type { BodySide, RequestRow } from '../../src/protocol/network-panel';
import { Code } from '../ui/code';
import { IconButton } from '../ui/controls';
import { request } from '../ui/host';
import { isRevealed } from '../ui/reveal';
import { Fields } from '../ui/split';
import { sizeText, t } from '../ui/text';
import { useRequest } from '../ui/use-request';
import { exportBody } from './hand-over';
import { Highlighted } from './highlight';
import { JsonTree } from './json-tree';
import { pageText } from './page-text';

const BYTES_PER_LINE = 16;
const MAX_BYTES = 2048;
const MAX_FIELDS = 500;
const MAX_SHOWN_LENGTH = 200_000;

export function hexDump(base64: string): string {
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

export const fieldsOf = (query: string) => [...new URLSearchParams(query)].slice(0, MAX_FIELDS);

/** A form's fields, and its files by name, type and size. */
function Multipart({ body, mimeType }: { body: Body; mimeType: string }) {
  const { text = '', base64, omitted } = body;
  const parse = async () => {
    const content = base64 ? Uint8Array.from(atob(text), (character) => character.charCodeAt(0)) : text;
    return [...(await new Response(content, { headers: { 'content-type': mimeType } }).formData())];
  };
  const { value: parts = [], error } = useRequest(parse, body);
  if (error) return <Content {...{ body, mimeType }} raw />;
  const describe = (part: FormDataEntryValue) =>
    typeof part === 'string'
      ? part
      : `${part.name} (${part.type}${omitted && !part.size ? '' : `, ${sizeText(part.size)}`})`;
  return <Fields fields={parts.slice(0, MAX_FIELDS).map(([name, part]) => [name, describe(part)])} />;
}

function Content({ body, mimeType, raw, preview }: { body: Body; mimeType: string; raw: boolean; preview?: boolean }) {
  const { text = '', base64, cut } = body;
  const isTree = useMemo(() => preview && !cut && isJson(text), [text, preview]);
  const words = useMemo(
    () => (preview && !base64 && mimeType.includes('html') ? pageText(text) : undefined),
    [text, preview],
  );
  const image = raw ? undefined : imageAddress(body, mimeType);
  if (image) return <Picture address={image} />;
  if (!raw && mimeType.startsWith('multipart/form-data')) return <Multipart {...{ body, mimeType }} />;
  if (base64) return <pre class="code hex">{hexDump(text)}</pre>;
  if (!raw && mimeType.startsWith('application/x-www-form-urlencoded')) return <Fields fields={fieldsOf(text)} />;
  if (words !== undefined) return <Code text={words.slice(0, MAX_SHOWN_LENGTH)} raw />;
  if (isTree) return <JsonTree text={text} />;
  return <Code text={text.slice(0, MAX_SHOWN_LENGTH)} cut={cut ?? text.length > MAX_SHOWN_LENGTH} raw={raw} />;
}

function Picture({ address }: { address: string }) {
  const [size, setSize] = useState('');
  const onLoad = ({ currentTarget: image }: { currentTarget: HTMLImageElement }) =>
    setSize(`${image.naturalWidth} × ${image.naturalHeight}`);
  return (
    <>
      <img class="preview checkered" src={address} alt={t('Preview of the image')} onLoad={onLoad} />
      <p class="note">{size}</p>
    </>
  );
}

interface BodyProps {
  row: RequestRow;
  side: BodySide;
  mimeType: string | undefined;
  /** JSON is shown as a tree and HTML as its text, which takes all of the body. */
  preview?: boolean;
}

export function BodyView({ row, side, mimeType = '', preview = false }: BodyProps) {
  const { id } = row;
  const [raw, setRaw] = useState(false);
  const reveal = isRevealed(id);
  const read = async () => (await request('requestBody', { id, side, reveal, whole: preview })) ?? {};
  const { value: body, error } = useRequest<Body>(read, id, [reveal, row.state, row.idle, row.bytes].join());
  if (!body) return error ? <p class="note">{error}</p> : null;
  if (body.absent) return <p class="note">{t('The body is not available: {0}.', body.absent)}</p>;
  if (!body.text)
    return <p class="note">{row.state === 'pending' ? t('There is no response yet.') : t('There is no body.')}</p>;
  const { text, base64, cut, omitted, bytes = 0 } = body;
  const isParsed = !raw && (preview ? isJson(text, cut) : /^(image|multipart)\//.test(mimeType));
  const isPartial = cut === true || (!isParsed && (base64 ? bytes > MAX_BYTES : text.length > MAX_SHOWN_LENGTH));
  return (
    <>
      <div class="body-bar">
        <span class="muted">
          {[mimeType.split(';')[0], sizeText(bytes), isPartial && t('only the start is shown')]
            .filter(Boolean)
            .join(' · ')}
        </span>
        {!preview && <IconButton icon="code" label={t('Show as sent')} pressed={raw} onClick={() => setRaw(!raw)} />}
        {!base64 && <IconButton icon="copy" label={t('Copy')} onClick={() => exportBody(id, side, 'copy')} />}
        {!base64 && (
          <IconButton icon="go-to-file" label={t('Open in Editor')} onClick={() => exportBody(id, side, 'open')} />
        )}
        <IconButton icon="save" label={t('Save As…')} onClick={() => exportBody(id, side, 'save')} />
      </div>
      {omitted && (
        <p class="note">
          {t('{0} of files were sent too. The browser does not report their contents.', sizeText(omitted))}
        </p>
      )}
      <Highlighted content={raw ? text : body}>
        <Content {...{ body, mimeType, raw, preview }} />
      </Highlighted>
    </>
  );
}
