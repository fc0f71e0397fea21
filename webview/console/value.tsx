import type { ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import { MAX_SHOWN_LENGTH, type ValueNode } from '../../src/protocol/console';
import { coloured } from '../ui/code';
import { Icon } from '../ui/controls';
import { act, report, request } from '../ui/host';
import { openMenu } from '../ui/menu';
import { RevealedRecord, isRevealed, withMasks } from '../ui/reveal';
import { classes, countText, t } from '../ui/text';
import { RowTabIndex } from '../ui/virtual-grid';
import { addLine } from './lines';
import { getterResult, isOpen, keepGetterResult, lengthOf, setOpen, showMore, useAnswer } from './opened';

const FIRST_LENGTH = 1000;
const TOKENS: Partial<Record<ValueNode['type'], string>> = {
  string: 'token-string',
  symbol: 'token-string',
  number: 'token-number',
  bigint: 'token-number',
  boolean: 'token-number',
  null: 'token-empty',
  undefined: 'token-empty',
  range: 'muted',
};

const useReveal = () => isRevealed(useContext(RevealedRecord) ?? -1);

/** An element's tags, with their attributes coloured. */
function markup(text: string): ComponentChildren {
  const [, start, attributes = '', inside = '', end] =
    /^(<[^\s>!]+)((?: [^\s=>]+(?:="[^"]*")?)*)>(.*?)(<\/[^\s<>]+>)?$/s.exec(text) ?? [];
  if (!start) return <span class={/^[<#]/.test(text) ? 'muted' : undefined}>{withMasks(text)}</span>;
  return (
    <>
      <span class="token-tag">{start}</span>
      {attributes.split(/(?<==)("[^"]*")/).map((part, at) => (
        <span class={at % 2 ? 'token-string' : 'token-name'}>{withMasks(part)}</span>
      ))}
      <span class="token-tag">{'>'}</span>
      {withMasks(inside)}
      <span class="token-tag">{end}</span>
    </>
  );
}

/** A value's text in the colours of its type. */
export function Typed({ type, text, handle }: Pick<ValueNode, 'type' | 'text' | 'handle'>) {
  const highlight = (element?: number) => () => void request('highlightValue', { handle: element }).catch(report);
  if (type === 'node')
    return (
      <span onMouseEnter={highlight(handle)} onMouseLeave={highlight()}>
        {markup(text)}
      </span>
    );
  if (type === 'object') return <>{coloured(text)}</>;
  return <span class={TOKENS[type]}>{withMasks(text)}</span>;
}

/** A click opens a value, unless it ends a drag that selected text. */
export const unlessSelecting = (run: () => void) => (event: MouseEvent) => {
  if (!(event.target as Element).closest('button') && getSelection()?.isCollapsed !== false) run();
};

export function Twisty({ label, open, onClick }: { label: string; open: boolean; onClick(): void }) {
  return (
    <button
      type="button"
      class="opener"
      aria-label={label}
      aria-expanded={open}
      tabIndex={useContext(RowTabIndex)}
      onClick={onClick}
    >
      <Icon name={open ? 'chevron-down' : 'chevron-right'} />
    </button>
  );
}

/** Follows a text that is cut. */
export function More({
  path,
  shown,
  remaining,
  onCopy,
}: {
  path: string;
  shown: number;
  remaining?: number;
  onCopy(): void;
}) {
  const tabIndex = useContext(RowTabIndex);
  if (!remaining) return null;
  return (
    <span class="more">
      {shown < MAX_SHOWN_LENGTH - 1 && (
        <button type="button" class="link" tabIndex={tabIndex} onClick={() => showMore(path, shown)}>
          {t('Show more ({0} characters left)', countText(remaining))}
        </button>
      )}
      <button type="button" class="link" tabIndex={tabIndex} onClick={onCopy}>
        {t('Copy all')}
      </button>
    </span>
  );
}

/** Opens the menu of a value, which may have to be read first. */
export function valueMenu(event: MouseEvent, read: () => Promise<ValueNode>, reveal: boolean, isObject: boolean): void {
  if (getSelection()?.isCollapsed === false) return;
  event.preventDefault();
  event.stopPropagation();
  const copy = ({ handle = 0 }: ValueNode) => request('copyValue', { handle, reveal });
  async function store(value: ValueNode): Promise<void> {
    addLine({ kind: 'input', code: await request('storeValue', { handle: value.handle ?? 0 }) });
    addLine({ kind: 'result', value: { ...value, name: undefined } });
  }
  const items = [
    { label: t('Copy Value'), run: () => void read().then(copy).catch(report) },
    { label: t('Store as Global Variable'), run: () => void read().then(store).catch(report), disabled: !isObject },
  ];
  openMenu(items, { x: event.clientX, y: event.clientY });
}

export function Members({ handle, path }: { handle: number; path: string }) {
  const reveal = useReveal();
  const { value: members, error } = useAnswer(`${path}members`, reveal, () =>
    request('properties', { handle, reveal }),
  );
  return (
    <div class="properties">
      {error && <div class="value leaf muted">{error}</div>}
      {members?.length === 0 && <div class="value leaf muted">{t('Nothing here')}</div>}
      {members?.map((node, index) => (
        <Value key={index} node={node} path={`${path}${index} ${node.name}/`} />
      ))}
    </div>
  );
}

/** The value as it is shown now: with its getter run, more of its text, or its secrets, if those were asked for. */
function useShown(given: ValueNode, path: string, isResult: boolean): { node: ValueNode; error?: string } {
  const reveal = useReveal();
  const got = given.type === 'accessor' ? getterResult(path) : undefined;
  const node = got ?? given;
  const { handle } = node;
  const length = lengthOf(path);
  const differs = handle !== undefined && (length !== undefined || (reveal && (isResult || got !== undefined)));
  const ask = () => request('readValue', { handle: handle ?? 0, reveal, length: length ?? FIRST_LENGTH });
  const again = useAnswer(`${path}again`, [handle, reveal, length], differs && ask);
  return { node: again.value ?? node, error: again.error };
}

/** A value of the page. An object opens to its members, as they are at that moment. */
export function Value({ node: given, path, isResult = false }: { node: ValueNode; path: string; isResult?: boolean }) {
  const [tabIndex, reveal] = [useContext(RowTabIndex), useReveal()];
  const { node, error } = useShown(given, path, isResult);
  const { name, text, type, handle, role, threw, remaining } = node;
  const inner = `${path}open/`;
  const open = Boolean(node.opens) && isOpen(inner);
  const toggle = () => setOpen(inner, !open);
  const label = name === undefined ? '' : `${name}${role === 'entry' ? ' => ' : ': '}`;
  const hasMenu = handle !== undefined && type !== 'accessor' && type !== 'range';
  const onMenu = (event: MouseEvent) => valueMenu(event, () => Promise.resolve(node), reveal, Boolean(node.opens));
  const runGetter = () =>
    void request('runGetter', { handle: handle ?? 0 }).then((got) => keepGetterResult(path, got), report);
  const quoted = () => (remaining ? `${JSON.stringify(text).slice(0, -1)}…` : JSON.stringify(text));
  return (
    <div class={classes('value', !node.opens && 'leaf', threw && 'threw')}>
      <div
        class="value-line"
        onClick={node.opens ? unlessSelecting(toggle) : undefined}
        onContextMenu={hasMenu ? onMenu : undefined}
      >
        {node.opens && <Twisty label={label + text} open={open} onClick={toggle} />}
        <span class="value-text">
          {label && <span class={role === 'hidden' ? 'muted' : 'token-name'}>{withMasks(label)}</span>}
          {threw && (isResult ? 'Uncaught ' : `${t('Threw')} `)}
          {type === 'accessor' ? (
            <button type="button" class="link" title={t('Run the getter')} tabIndex={tabIndex} onClick={runGetter}>
              {text}
            </button>
          ) : (
            <Typed type={type} handle={handle} text={type === 'string' ? quoted() : text} />
          )}
          {error && <span class="muted"> {error}</span>}
          <More
            {...{ path, remaining }}
            shown={text.length}
            onCopy={() => act('copyValue', { handle: handle ?? 0, reveal })}
          />
        </span>
      </div>
      {open && handle !== undefined && <Members handle={handle} path={inner} />}
    </div>
  );
}
