import type { ComponentChildren } from 'preact';
import type { MessageContent, RichText, Span, ValueNode } from '../../src/protocol/console';
import { MASK, type MessageRow } from '../../src/protocol/panels';
import { coloured } from '../ui/code';
import { act, request } from '../ui/host';
import { isRevealed, withMasks } from '../ui/reveal';
import { Stack } from '../ui/stack';
import { t } from '../ui/text';
import { isOpen, lengthOf, setOpen, useAnswer } from './opened';
import { safeStyle } from './style';
import { TableView } from './table';
import { Members, More, Twisty, Typed, Value, unlessSelecting, valueMenu } from './value';

const LENGTHS = { closed: 600, open: 10_000 };

export const opensInline = ({ arg, type }: Span) => arg !== undefined && type !== 'error';
const pathOf = (id: number, arg?: number) => `${id}/${arg ?? 'details'}/`;
const gone = () => t('The page no longer holds this value.');

export const showsDetails = ({ id, call }: MessageRow) => isOpen(pathOf(id), call === 'trace');

/** A message's only object opens and closes with it. */
export function setDetails(row: MessageRow, open = !showsDetails(row)): void {
  const [only, second] = row.spans?.filter(opensInline) ?? [];
  setOpen(pathOf(row.id), open);
  if (only && !second) setOpen(pathOf(row.id, only.arg), open);
}

/** Highlights only from the first object on, so that numbers in a sentence stay plain. */
function plainText(text: string) {
  const start = text.search(/(?<=^|\s)(\{|\[(?=["\d{[]))/);
  return start < 0 ? withMasks(text) : [withMasks(text.slice(0, start)), coloured(text.slice(start))];
}

/** A string that reads like a number is bare in the message's text. */
const quoted = (text: string) => (text.startsWith('"') ? text : `"${text}"`);

function Styled({ css, text }: { css: string; text: string }) {
  const style = safeStyle(css);
  const fill = /--ansi-(\d+)/.exec(style['background-color'] ?? '')?.[1];
  const hasBackground = Object.keys(style).some((name) => name.startsWith('background'));
  const tinted = style.color && !style.color.includes('--ansi') && !hasBackground;
  return (
    <span class={tinted ? 'tinted' : undefined} style={style} data-fill={fill}>
      {withMasks(text)}
    </span>
  );
}

function InlineValue({ id, span, text, node }: { id: number; span: Span; text: string; node?: ValueNode }) {
  const path = pathOf(id, span.arg);
  const toggle = () => setOpen(path, !isOpen(path));
  const reveal = isRevealed(id);
  async function read(): Promise<ValueNode> {
    const found = (await request('messageValues', { id, reveal })).find(({ arg }) => arg === span.arg);
    if (!found) throw new Error(gone());
    return found;
  }
  return (
    <span
      class="inline-value"
      onClick={unlessSelecting(toggle)}
      onContextMenu={(event) => valueMenu(event, read, reveal, true)}
    >
      <Twisty label={text} open={isOpen(path)} onClick={toggle} />
      {node?.type === 'node' ? <Typed {...node} /> : <Typed type={span.type ?? 'object'} text={text} />}
    </span>
  );
}

function Text({ id, content, values }: { id: number; content: RichText; values?: ValueNode[] }) {
  const { text, spans = [], remaining } = content;
  const parts: ComponentChildren[] = [];
  let from = 0;
  for (const span of spans) {
    const piece = text.slice(span.start, span.end);
    parts.push(withMasks(text.slice(from, span.start)));
    if (opensInline(span))
      parts.push(<InlineValue {...{ id, span }} text={piece} node={values?.find(({ arg }) => arg === span.arg)} />);
    else if (span.type) parts.push(<Typed type={span.type} text={span.type === 'string' ? quoted(piece) : piece} />);
    else parts.push(<Styled css={span.css ?? ''} text={piece} />);
    from = span.end;
  }
  return (
    <span class="message-text">
      {parts}
      {(spans.length ? withMasks : plainText)(text.slice(from))}
      {Boolean(remaining) && '…'}
    </span>
  );
}

/** A message's text, and below it what is open. The host is asked only for what the row itself lacks. */
export function Content({ row }: { row: MessageRow }) {
  const { id, has, hasStack, hasMore } = row;
  const [open, reveal] = [showsDetails(row), isRevealed(id)];
  const length = lengthOf(pathOf(id)) ?? (open ? LENGTHS.open : LENGTHS.closed);
  const lacksText = has === 'table' || (length > LENGTHS.closed && hasMore) || (reveal && row.text.includes(MASK));
  const ask = () => request('messageContent', { id, length, reveal });
  const { value: whole } = useAnswer(`${id}/text`, [length, reveal, row.text.length], lacksText && ask);
  const content: MessageContent = whole ?? row;

  const inline = content.spans?.filter(opensInline) ?? [];
  const opened = inline.filter(({ arg }) => isOpen(pathOf(id, arg)));
  const needsValues = opened.length > 0 || (open && hasMore) || inline.some(({ type }) => type === 'node');
  const read = () => request('messageValues', { id, reveal });
  const { value: values, error } = useAnswer(`${id}/values`, reveal, needsValues && read);
  const others = open ? values?.filter((node) => !inline.some(({ arg }) => arg === node.arg)) : [];
  const copy = () => act('copyMessages', { ids: [id], reveal });
  return (
    <>
      <Text
        id={id}
        content={open || has !== 'causes' ? content : { ...content, text: withCauses(content) }}
        values={values}
      />
      <More path={pathOf(id)} shown={content.text.length} remaining={content.remaining} onCopy={copy} />
      {whole?.table && <TableView table={whole.table} />}
      {opened.map(({ arg }) => {
        const node = values?.find((one) => one.arg === arg);
        if (node?.handle === undefined)
          return (values ?? error) && <div class="value leaf muted">{error ?? gone()}</div>;
        return (
          <div key={arg} class="opened-value">
            {inline.length > 1 && <div class="value-text muted">{withMasks(node.text)}</div>}
            <Members handle={node.handle} path={pathOf(id, arg)} />
          </div>
        );
      })}
      {open && hasStack && <Stack id={id} />}
      {open &&
        whole?.causes?.map(({ label, depth, text }, cause) => (
          <div key={cause} class="cause" style={{ '--depth': String(depth) }}>
            <span class="cause-text">
              <b>{label}:</b> {withMasks(text)}
            </span>
            <Stack {...{ id, cause }} />
          </div>
        ))}
      {others?.map((node, index) => (
        <Value key={index} node={node} path={`${pathOf(id)}${index}/`} />
      ))}
    </>
  );
}

const withCauses = ({ text, causes = [] }: MessageContent) =>
  text + causes.map((cause) => `\n${cause.label}: ${cause.text}`).join('');
