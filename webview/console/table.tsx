import { useContext, useState } from 'preact/hooks';
import type { Table } from '../../src/protocol/console';
import { coloured } from '../ui/code';
import { Icon } from '../ui/controls';
import { withMasks } from '../ui/reveal';
import { classes, t } from '../ui/text';
import { RowTabIndex } from '../ui/virtual-grid';

const collator = new Intl.Collator(undefined, { numeric: true });

function compare(a: string, b: string): number {
  const difference = a && b ? Number(a) - Number(b) : NaN;
  return Number.isNaN(difference) ? collator.compare(a, b) : difference;
}

/** What `console.table` was given. A click on a heading sorts by that column. */
export function TableView({ table: { columns, rows, cut } }: { table: Table }) {
  const [order, setOrder] = useState<{ column: number; sign: number }>();
  const tabIndex = useContext(RowTabIndex);
  const lines = rows.map(({ name, cells }) => [name, ...columns.map((_, at) => cells[at] ?? '')]);
  if (order) lines.sort((a, b) => order.sign * compare(a[order.column] ?? '', b[order.column] ?? ''));
  const signOf = (column: number) => (order?.column === column ? order.sign : 0);
  return (
    <>
      <div class="console-table" tabIndex={tabIndex}>
        <table>
          <thead>
            <tr>
              {[t('(index)'), ...columns].map((name, column) => (
                <th
                  scope="col"
                  aria-sort={signOf(column) ? (signOf(column) > 0 ? 'ascending' : 'descending') : undefined}
                >
                  <button
                    type="button"
                    class={classes(!signOf(column) && 'unsorted')}
                    tabIndex={tabIndex}
                    onClick={() => setOrder({ column, sign: -signOf(column) || 1 })}
                  >
                    {name ?? t('Value')}
                    <Icon name={signOf(column) < 0 ? 'arrow-small-down' : 'arrow-small-up'} />
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {lines.map((cells) => (
              <tr>
                {cells.map((cell, column) => (
                  <td title={cell.length > 30 ? cell : undefined}>{column ? coloured(cell) : withMasks(cell)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {cut && <div class="muted">{t('Some rows or columns are left out. Open the value for the rest.')}</div>}
    </>
  );
}
