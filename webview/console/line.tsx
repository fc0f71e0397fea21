import { signal } from '@preact/signals';
import { useContext } from 'preact/hooks';
import type { MessageRow, ValueNode } from '../../src/protocol/panels';
import { coloured } from '../ui/code';
import { Icon, IconButton, ServerTag } from '../ui/controls';
import { act, askLabel, request } from '../ui/host';
import { Source, Stack } from '../ui/stack';
import { classes, clockText, countText, t } from '../ui/text';
import { useRequest } from '../ui/use-request';
import { RowTabIndex } from '../ui/virtual-grid';
import { showsTimes, type Line } from './lines';
import { Value } from './value';

const MAX_INDENT = 8;

const expanded = signal<ReadonlySet<number>>(new Set());

export function setExpanded(id: number, open = !expanded.value.has(id)): void {
  expanded.value = new Set(open ? [...expanded.value, id] : [...expanded.value].filter((other) => other !== id));
}

/** Highlights only from the first object on, so that numbers in a sentence stay plain. */
function messageText(text: string) {
  const start = text.search(/(?<=^|\s)(\{|\[(?=["\d{[]))/);
  return start < 0 ? text : [text.slice(0, start), coloured(text.slice(start))];
}

function Expanded({ row: { id, text, hasStack } }: { row: MessageRow }) {
  const { value: detail } = useRequest(() => request('messageDetail', { id }), id);
  return (
    <>
      <span class="message-text">{messageText(detail?.text ?? text)}</span>
      {detail?.values.map((node, index) => (
        <Value key={index} node={node} open={detail.values.length === 1 && !node.text.includes('Error')} />
      ))}
      {hasStack && <Stack id={id} />}
    </>
  );
}

function Message({ row }: { row: MessageRow }) {
  const { id, level, text, count, context, server, depth = 0, hasStack, hasMore } = row;
  const tabIndex = useContext(RowTabIndex);
  const isProblem = level === 'error' || level === 'warn';
  const open = expanded.value.has(id);
  const copy = () =>
    void request('messageDetail', { id }).then(
      (detail) => act('copy', { text: detail.text }),
      () => act('copy', { text }),
    );
  return (
    <>
      <span class="gutter">
        {isProblem && (
          <Icon name={level === 'error' ? 'error' : 'warning'} label={level === 'error' ? t('Error') : t('Warning')} />
        )}
      </span>
      {showsTimes.value && <span class="time muted">{clockText(row.time, true)}</span>}
      {depth > 0 && <span class="group-guides" style={{ '--depth': String(Math.min(depth, MAX_INDENT)) }} />}
      <span class={classes('twisty', !hasMore && !isProblem && !open && 'quiet')}>
        {(hasMore || hasStack || open) && (
          <button
            type="button"
            aria-label={t('Details')}
            aria-expanded={open}
            tabIndex={-1}
            onClick={() => setExpanded(id)}
          >
            <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          </button>
        )}
      </span>
      <div class="message">
        <span class="line-source">
          <span class="row-actions">
            {hasStack && !server && (
              <IconButton
                icon="question"
                label={t('Why?')}
                tabIndex={tabIndex}
                onClick={() => act('whyMessage', { id })}
              />
            )}
            <IconButton icon="sparkle" label={askLabel()} tabIndex={tabIndex} onClick={() => act('ask', { id })} />
            <IconButton icon="copy" label={t('Copy')} tabIndex={tabIndex} onClick={copy} />
          </span>
          {hasStack && <Source id={id} />}
        </span>
        {count > 1 && (
          <span class="badge" title={t('Repeated {0} times', count)}>
            {countText(count)}
          </span>
        )}
        {server && <ServerTag name={server} />}
        {context && <span class="tag">{context}</span>}
        {open ? <Expanded row={row} /> : <span class="message-text">{messageText(text)}</span>}
      </div>
    </>
  );
}

/** A text or a number that the prompt gave can be looked for in a recording. */
function WhyValue({ node: { type, text } }: { node: ValueNode }) {
  const tabIndex = useContext(RowTabIndex);
  const value = type === 'string' ? text.slice(1, -1) : type === 'number' ? text : '';
  if (!value) return null;
  return (
    <span class="line-source">
      <span class="row-actions">
        <IconButton icon="question" label={t('Why?')} tabIndex={tabIndex} onClick={() => act('whyValue', { value })} />
      </span>
    </span>
  );
}

export function LineView({ line }: { line: Line }) {
  if (!line.kind) return <Message row={line} />;
  if (line.kind === 'page') return <span class="page-marker">{t('Navigated to {0}', line.url)}</span>;
  const isInput = line.kind === 'input';
  return (
    <>
      <span class="gutter muted">
        <Icon
          name={isInput ? 'chevron-right' : line.threw ? 'error' : 'arrow-small-left'}
          label={isInput ? t('Input') : t('Result')}
        />
      </span>
      <div class="message">
        {!isInput && !line.threw && <WhyValue node={line.value} />}
        {isInput ? <span class="message-text input">{line.code}</span> : <Value node={line.value} />}
      </div>
    </>
  );
}
