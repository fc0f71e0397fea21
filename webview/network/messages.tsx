import { useSignal } from '@preact/signals';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { RequestRow, StreamRow } from '../../src/protocol/network-panel';
import { Code, coloured } from '../ui/code';
import { Chip, FilterBox, Icon, IconButton } from '../ui/controls';
import { parseFilter, rowTest } from '../ui/filter';
import { act, report, request } from '../ui/host';
import { isRevealed } from '../ui/reveal';
import { upsert } from '../ui/sorted';
import { classes, clockText, countText, sizeText, t } from '../ui/text';
import { VirtualGrid } from '../ui/virtual-grid';
import { hexDump } from './body';

/** The host keeps fewer, so these are what arrived while the list was open. */
const MAX_KEPT = { count: 10_000, characters: 20_000_000 };
const MAX_LINE_LENGTH = 400;

function newest(messages: StreamRow[]): StreamRow[] {
  let room = MAX_KEPT.characters;
  return messages.slice(messages.findLastIndex(({ data }) => (room -= data.length) < 0) + 1).slice(-MAX_KEPT.count);
}

/** `through` is the number of the last message that the host has told of. */
function useMessages({ id, messageCount = 0 }: RequestRow, reveal: boolean) {
  const state = useSignal({ messages: [] as StreamRow[], through: 0, reveal });
  const isAsking = useRef(false);
  const known = state.value;
  useEffect(() => {
    const isStale = known.reveal !== reveal;
    if (isAsking.current || (!isStale && known.through >= messageCount)) return;
    isAsking.current = true;
    request('streamMessages', { id, reveal, after: isStale ? 0 : known.through }).then((fresh) => {
      isAsking.current = false;
      // Messages that the host has dropped cannot be masked again.
      const messages = newest(upsert(isStale && !reveal ? [] : known.messages, fresh));
      state.value = { messages, reveal, through: Math.max(messageCount, fresh.at(-1)?.id ?? 0) };
    }, report);
  }, [known, messageCount, reveal]);
  return known;
}

function Message({ message, expanded }: { message: StreamRow; expanded: boolean }) {
  const { time, direction, data, binary, event, mocked, fullLength } = message;
  const [base64 = ''] = binary ? data.split('…') : [];
  const bytes = fullLength ? Math.floor((3 * fullLength) / 4) : atob(base64).length;
  return (
    <div role="gridcell">
      <div class="stream-line">
        <Icon
          name={direction === 'sent' ? 'arrow-up' : 'arrow-down'}
          label={direction === 'sent' ? t('Sent') : t('Received')}
        />
        {mocked && <span class="tag">{t('mock')}</span>}
        {(binary ?? event) && <span class="tag">{binary ? 'base64' : event}</span>}
        <span class="stream-data">{coloured(data.slice(0, MAX_LINE_LENGTH))}</span>
        <span class="muted stream-length" title={t('Length')}>
          {binary ? sizeText(bytes) : countText(fullLength ?? data.length)}
        </span>
        <span class="muted">{clockText(time, true)}</span>
      </div>
      {expanded && (
        <div class="stream-content" onClick={(click) => click.stopPropagation()}>
          {binary ? <pre class="code hex">{hexDump(base64)}</pre> : <Code text={data} />}
          <IconButton icon="copy" label={t('Copy')} onClick={() => act('copy', { text: data })} />
        </div>
      )}
    </div>
  );
}

/** A socket's or an event stream's messages. The list stays at the newest until the person scrolls away. */
export function Messages({ row }: { row: RequestRow }) {
  const { messages, through } = useMessages(row, isRevealed(row.id));
  const [query, directions, clearedThrough] = [useSignal(''), useSignal<string[]>([]), useSignal(0)];
  const [selected, expanded] = [useSignal<number | undefined>(undefined), useSignal<number[]>([])];
  const filter = useMemo(() => parseFilter(query.value), [query.value]);
  const passes = useMemo(
    () => rowTest<StreamRow>(filter, ({ event, data }) => (event ? `${event} ${data}` : data)),
    [filter],
  );
  const present = useMemo(
    () => messages.filter(({ id }) => id > clearedThrough.value),
    [messages, clearedThrough.value],
  );
  const shown = useMemo(
    () =>
      present.filter((one) => (!directions.value.length || directions.value.includes(one.direction)) && passes(one)),
    [present, passes, directions.value],
  );
  const dropped = through - clearedThrough.value - present.length;
  const toggle = (id: number) =>
    (expanded.value = expanded.value.includes(id)
      ? expanded.value.filter((other) => other !== id)
      : [...expanded.value, id]);
  const onSelect = ({ id }: StreamRow, by: 'mouse' | 'keyboard') => {
    selected.value = id;
    if (by === 'mouse') toggle(id);
  };
  return (
    <div class="stream">
      <div class="toolbar">
        <IconButton icon="clear-all" label={t('Clear Messages')} onClick={() => (clearedThrough.value = through)} />
        <FilterBox query={query} problem={filter.problem} />
        {row.resourceType === 'websocket' && (
          <div class="chips">
            <Chip chosen={directions} value="sent" icon="arrow-up" label={t('Sent')} />
            <Chip chosen={directions} value="received" icon="arrow-down" label={t('Received')} />
          </div>
        )}
      </div>
      {dropped > 0 && <div class="dropped">{t('{0} earlier messages are no longer kept.', countText(dropped))}</div>}
      {shown.length > 0 ? (
        <VirtualGrid
          label={t('Messages')}
          rowIdPrefix="message"
          rows={shown}
          selected={selected.value}
          onSelect={onSelect}
          onKey={({ key }, { id }) => key === 'Enter' && Boolean(toggle(id))}
          rowClass={({ direction }) => classes('stream-row', direction)}
        >
          {(message) => <Message message={message} expanded={expanded.value.includes(message.id)} />}
        </VirtualGrid>
      ) : (
        <p class="note">
          {present.length
            ? t('The filters hide all {0} rows.', countText(present.length))
            : t('There are no messages yet.')}
        </p>
      )}
    </div>
  );
}
