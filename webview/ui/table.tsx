import type { Signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { Icon } from './controls';
import { drag } from './drag';
import { classes } from './text';
import { VirtualGrid, type GridProps } from './virtual-grid';

const MIN_COLUMN_WIDTH = 40;
const KEY_STEP = 16;

export interface Column<Row> {
  key: string;
  title: string;
  /** In pixels. */
  width: number;
  /** It shares the spare room, until the user gives it a width. */
  grows?: boolean;
  numeric?: boolean;
  /** It is left out of a table narrower than this. */
  needs?: number;
  sortBy?(row: Row): string | number;
  cell(row: Row): ComponentChildren;
}

export interface TableLayout {
  widths: Record<string, number>;
  sort?: { key: string; descending: boolean };
}

interface TableProps<Row> extends Omit<GridProps<Row>, 'children' | 'header' | 'style' | 'follows'> {
  columns: Column<Row>[];
  layout: Signal<TableLayout>;
  width: number;
}

function sorted<Row>(rows: readonly Row[], by: Column<Row>['sortBy'], descending: boolean): readonly Row[] {
  if (!by) return rows;
  const keyed = rows.map((row) => ({ row, key: by(row) }));
  return keyed.sort((a, b) => (a.key === b.key ? 0 : a.key < b.key !== descending ? -1 : 1)).map(({ row }) => row);
}

function Heading<Row>({
  column: { key, title, numeric, sortBy },
  layout,
}: {
  column: Column<Row>;
  layout: Signal<TableLayout>;
}) {
  const sort = layout.value.sort?.key === key ? layout.value.sort : undefined;
  // A third click goes back to the order of arrival.
  const cycle = () =>
    sortBy &&
    (layout.value = { ...layout.value, sort: sort?.descending ? undefined : { key, descending: Boolean(sort) } });
  const resizer = ({ currentTarget }: Event) => {
    const from = (currentTarget as Element).parentElement?.offsetWidth ?? 0;
    return (by: number) =>
      (layout.value = {
        ...layout.value,
        widths: { ...layout.value.widths, [key]: Math.max(MIN_COLUMN_WIDTH, from + by) },
      });
  };
  const resizeByKey = (event: KeyboardEvent) => {
    const by = { ArrowLeft: -KEY_STEP, ArrowRight: KEY_STEP }[event.key];
    if (by) resizer(event)(by);
  };
  return (
    <div
      role="columnheader"
      class={classes(numeric && 'numeric')}
      aria-sort={sort && (sort.descending ? 'descending' : 'ascending')}
    >
      <button type="button" onClick={cycle} onKeyDown={resizeByKey}>
        <span>{title}</span>
        {sort && <Icon name={sort.descending ? 'arrow-small-down' : 'arrow-small-up'} />}
      </button>
      <div class="column-sash" onPointerDown={(event) => drag(event, resizer(event))} />
    </div>
  );
}

/** A virtual list with columns that sort and resize. */
export function Table<Row extends { id: number }>({ columns, layout, width, rows, ...grid }: TableProps<Row>) {
  const { widths, sort } = layout.value;
  const shown = columns.filter(({ needs = 0 }) => width >= needs);
  const ordered = useMemo(
    () => sorted(rows, columns.find(({ key }) => key === sort?.key)?.sortBy, sort?.descending ?? false),
    [rows, sort],
  );
  const fallback = shown.some(({ grows }) => grows) ? undefined : shown[0]?.key;
  const track = ({ key, width: usual, grows }: Column<Row>) =>
    ((grows ?? key === fallback) && !widths[key]) || shown.length === 1
      ? `minmax(${usual}px, ${usual}fr)`
      : `${widths[key] ?? usual}px`;
  const least = shown.length === 1 ? 0 : shown.reduce((sum, column) => sum + (widths[column.key] ?? column.width), 0);
  const header = (
    <div class="grid-header" role="row" aria-rowindex={1}>
      {shown.map((column) => (
        <Heading key={column.key} {...{ column, layout }} />
      ))}
    </div>
  );
  return (
    <VirtualGrid
      {...grid}
      rows={ordered}
      header={header}
      follows={!sort}
      rowClass={(row) => classes('table-row', grid.rowClass?.(row))}
      style={{ '--columns': shown.map(track).join(' '), '--least-width': `${least}px` }}
    >
      {(row) =>
        shown.map((column) => (
          <div key={column.key} role="gridcell" class={classes(`cell-${column.key}`, column.numeric && 'numeric')}>
            {column.cell(row)}
          </div>
        ))
      }
    </VirtualGrid>
  );
}
