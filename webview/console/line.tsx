import { useContext } from 'preact/hooks';
import type { ValueNode } from '../../src/protocol/console';
import type { MessageRow } from '../../src/protocol/panels';
import { Icon, IconButton, ServerTag } from '../ui/controls';
import { act, askLabel } from '../ui/host';
import { RevealButton, isRevealed } from '../ui/reveal';
import { Source } from '../ui/stack';
import { classes, clockText, countText, t } from '../ui/text';
import { RowTabIndex } from '../ui/virtual-grid';
import { Content, opensInline, setDetails, showsDetails } from './content';
import { isGroup } from './groups';
import { isUnfolded, setUnfolded, showsTimes, type Line } from './lines';
import { Value, unlessSelecting } from './value';

const MAX_INDENT = 8;

export const resultPath = (id: number) => `${id}/result/`;

function Message({ row }: { row: MessageRow }) {
  const { id, level, count, context, server, depth = 0, hasStack, hasMore, has } = row;
  const tabIndex = useContext(RowTabIndex);
  const isProblem = level === 'error' || level === 'warn';
  const heads = isGroup(row);
  const open = heads ? isUnfolded(row) : showsDetails(row);
  const toggle = () => (heads ? setUnfolded : setDetails)(row);
  const copy = () => act('copyMessages', { ids: [id], reveal: isRevealed(id) });
  // An object in the text has a twisty of its own.
  const isQuiet = !heads && !isProblem && !open && has !== 'causes' && !(hasMore && !row.spans?.some(opensInline));
  return (
    <>
      <span class="gutter">
        {isProblem && (
          <Icon name={level === 'error' ? 'error' : 'warning'} label={level === 'error' ? t('Error') : t('Warning')} />
        )}
      </span>
      {showsTimes.value && <span class="time muted">{clockText(row.time, true)}</span>}
      {depth > 0 && <span class="group-guides" style={{ '--depth': String(Math.min(depth, MAX_INDENT)) }} />}
      <span class={classes('twisty', isQuiet && 'quiet')}>
        {(heads || hasMore || hasStack || open) && (
          <button
            type="button"
            aria-label={heads ? t('Group') : t('Details')}
            aria-expanded={open}
            tabIndex={-1}
            onClick={toggle}
          >
            <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          </button>
        )}
      </span>
      <div
        class={classes('message', heads && 'heading')}
        onClick={heads && !row.spans?.some(opensInline) ? unlessSelecting(toggle) : undefined}
      >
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
            {isRevealed(id) && <RevealButton id={id} />}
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
        <Content row={row} />
      </div>
    </>
  );
}

/** A text or a number that the prompt gave can be looked for in a recording. */
function WhyValue({ node: { type, text } }: { node: ValueNode }) {
  const tabIndex = useContext(RowTabIndex);
  const value = type === 'string' || type === 'number' ? text : '';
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
  const failed = line.kind === 'failure' || (line.kind === 'result' && line.value.threw);
  return (
    <>
      <span class="gutter muted">
        <Icon
          name={isInput ? 'chevron-right' : failed ? 'error' : 'arrow-small-left'}
          label={isInput ? t('Input') : t('Result')}
        />
      </span>
      <div class="message">
        {line.kind === 'result' && !failed && <WhyValue node={line.value} />}
        {line.kind === 'result' ? (
          <Value node={line.value} path={resultPath(line.id)} isResult />
        ) : (
          <span class="message-text input">{isInput ? line.code : line.text}</span>
        )}
      </div>
    </>
  );
}
