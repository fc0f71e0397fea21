import { Virtualizer, elementScroll, observeElementOffset, observeElementRect } from '@tanstack/virtual-core';
import { createContext, type ComponentChildren } from 'preact';
import { useCallback, useLayoutEffect, useReducer, useRef, useState } from 'preact/hooks';
import { classes } from './text';

const ROW_HEIGHT = 22;
const HEADER_HEIGHT = 24;

/** The `tabIndex` for controls in a row: Tab visits only those of the selected one. */
export const RowTabIndex = createContext(0);

export interface GridProps<Row> {
  label: string;
  rows: readonly Row[];
  selected: number | undefined;
  onSelect(row: Row, by: 'mouse' | 'keyboard'): void;
  /** Says whether it used the key. */
  onKey?(event: KeyboardEvent, row: Row): boolean;
  onMenu?(row: Row, at: { x: number; y: number }): void;
  rowClass?(row: Row): string;
  /** The cells of a row. */
  children(row: Row): ComponentChildren;
  header?: ComponentChildren;
  /** Stay at the newest row until the user scrolls away from it. */
  follows?: boolean;
  /** For a second list in one panel, whose rows may have the same ids. */
  rowIdPrefix?: string;
  style?: Record<string, string>;
}

const isAtEnd = ({ scrollTop, scrollHeight, clientHeight }: Element) => scrollHeight - scrollTop - clientHeight < 2;

/** A list that draws only the rows in view, and works by keyboard. */
export function VirtualGrid<Row extends { id: number }>(props: GridProps<Row>) {
  const { label, rows, selected, onSelect, header, follows = true, rowIdPrefix = 'row' } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const position = useRef({ atEnd: true, top: 0 });
  /** The rows at the user's last interaction. A row that expands then must not trigger auto-scroll. */
  const touched = useRef<readonly Row[] | undefined>(undefined);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const offset = header ? HEADER_HEIGHT : 0;
  const options = {
    count: rows.length,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    scrollMargin: offset,
    scrollPaddingStart: offset,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => redraw(undefined),
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLDivElement, HTMLDivElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => {
    virtualizer._willUpdate();
    const element = scroller.current;
    // Its scroll event may not have come yet.
    if (element && element.scrollTop !== position.current.top) noteScroll(element);
    if (element && touched.current === rows) position.current.atEnd = isAtEnd(element);
    else if (element && follows && position.current.atEnd) element.scrollTop = element.scrollHeight;
  });
  // A detail that opens below the list must not hide its row.
  useLayoutEffect(() => {
    const index = touched.current === rows ? rows.findIndex(({ id }) => id === selected) : -1;
    if (index >= 0) virtualizer.scrollToIndex(index);
  }, [virtualizer.scrollRect?.height]);

  function noteScroll(element: HTMLElement): void {
    const { scrollTop } = element;
    const { atEnd, top } = position.current;
    position.current = { atEnd: isAtEnd(element) || (atEnd && scrollTop >= top), top: scrollTop };
  }

  function onKeyDown(event: KeyboardEvent): void {
    touched.current = rows;
    if (event.target !== scroller.current) return;
    const index = rows.findIndex(({ id }) => id === selected);
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT);
    const last = rows.length - 1;
    const from = index < 0 ? rows.length : index;
    const moves: Record<string, number> = {
      ArrowDown: index + 1,
      ArrowUp: from - 1,
      PageDown: index + page,
      PageUp: from - page,
      Home: 0,
      End: last,
    };
    const to = moves[event.key] === undefined ? -1 : Math.max(0, Math.min(last, moves[event.key] ?? 0));
    const [next, current] = [rows[to], rows[index]];
    if (next) {
      position.current.atEnd = to === last;
      onSelect(next, 'keyboard');
      virtualizer.scrollToIndex(to);
    } else if (!current || !props.onKey?.(event, current)) return;
    event.preventDefault();
  }

  function onContextMenu(event: MouseEvent): void {
    // The menu key sends its event to the list, not to a row.
    const element = (event.target as Element).closest('.row') ?? document.getElementById(`${rowIdPrefix}-${selected}`);
    const row = rows[Number(element?.getAttribute('data-index') ?? -1)];
    if (!props.onMenu || !element || !row) return;
    event.preventDefault();
    onSelect(row, 'keyboard');
    props.onMenu(row, { x: event.clientX, y: element.getBoundingClientRect().bottom });
  }

  const items = virtualizer.getVirtualItems();
  const chosen = items.find(({ key }) => key === selected);
  const sizeBefore = useRef(chosen);
  // A row that has just been opened is brought into view, if it fits.
  useLayoutEffect(() => {
    const grew = chosen && chosen.key === sizeBefore.current?.key && chosen.size > sizeBefore.current.size;
    sizeBefore.current = chosen;
    if (grew && chosen.size < (scroller.current?.clientHeight ?? 0)) virtualizer.scrollToIndex(chosen.index);
  });
  return (
    <div
      ref={scroller}
      class="grid"
      style={props.style}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={rows.length + (header ? 1 : 0)}
      aria-activedescendant={items.some(({ key }) => key === selected) ? `${rowIdPrefix}-${selected}` : undefined}
      onScroll={(event) => noteScroll(event.currentTarget)}
      onKeyDown={onKeyDown}
      onClickCapture={() => (touched.current = rows)}
      onContextMenu={onContextMenu}
    >
      {header}
      <div class="grid-body" role="rowgroup" style={{ height: `${virtualizer.getTotalSize()}px` }}>
        {items.map(({ index, start }) => {
          const row = rows[index];
          return (
            row && (
              <div
                key={row.id}
                ref={virtualizer.measureElement}
                id={`${rowIdPrefix}-${row.id}`}
                class={classes('row', props.rowClass?.(row))}
                style={{ top: `${start - offset}px` }}
                role="row"
                data-index={index}
                aria-rowindex={index + (header ? 2 : 1)}
                aria-selected={row.id === selected}
                onClick={(event) =>
                  (event.target as Element).closest('[role=gridcell] .link') ?? onSelect(row, 'mouse')
                }
              >
                <RowTabIndex.Provider value={row.id === selected ? 0 : -1}>{props.children(row)}</RowTabIndex.Provider>
              </div>
            )
          );
        })}
      </div>
    </div>
  );
}
