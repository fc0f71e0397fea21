import type { ReadonlySignal } from '@preact/signals';
import type { ParamsOf } from '../../src/protocol/panels';
import { IconButton } from './controls';
import { act } from './host';
import { openMenu, type MenuItem } from './menu';
import type { Rows } from './rows';
import { t } from './text';

type Format = ParamsOf<'exportRows'>['format'];

interface ExportProps {
  list: Pick<Rows<{ id: number }>, 'clearedThrough'>;
  /** The rows that pass the panel's filters. */
  shown: ReadonlySignal<readonly { id: number }[]>;
  formats: Format[];
}

/** Saves the rows that are shown. Secrets are masked, whatever the panel reveals, unless that item is chosen. */
export function ExportButton({ list, shown, formats }: ExportProps) {
  const save = (format: Format, reveal: boolean) => () =>
    act('exportRows', {
      ids: shown.value.map(({ id }) => id),
      clearedThrough: list.clearedThrough.value,
      format,
      reveal,
    });
  const items: MenuItem[] = formats.map((format) => ({ label: format.toUpperCase(), run: save(format, false) }));
  if (formats.includes('har')) items.push({ label: t('HAR with Secrets'), startsGroup: true, run: save('har', true) });
  return (
    <IconButton icon="export" label={t('Export…')} disabled={!shown.value.length} onClick={() => openMenu(items)} />
  );
}
