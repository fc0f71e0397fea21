import type { CopyFormat, RequestRow } from '../../src/protocol/network-panel';
import { IconButton } from '../ui/controls';
import { act, askLabel } from '../ui/host';
import { openMenu, type MenuItem } from '../ui/menu';
import { RevealButton } from '../ui/reveal';
import { t } from '../ui/text';
import { openMockForm, openResendForm } from './forms';
import { copyRequest, exportBody } from './hand-over';

export function requestMenu({ id, url }: RequestRow): MenuItem[] {
  const disabled = !/^https?:/.test(url);
  const copy = (label: string, as: CopyFormat) => ({ label, disabled, run: () => copyRequest(id, as) });
  return [
    { label: askLabel(), run: () => act('ask', { id }) },
    { label: t('Open Response in Editor'), disabled, run: () => exportBody(id, 'response', 'open') },
    { ...copy(t('Copy URL'), 'url'), disabled: false, startsGroup: true },
    copy(t('Copy as cURL (bash)'), 'curl'),
    copy(t('Copy as cURL (PowerShell)'), 'powershell'),
    copy(t('Copy as cURL (cmd)'), 'cmd'),
    copy(t('Copy as fetch'), 'fetch'),
    { label: t('Copy Response'), disabled, run: () => exportBody(id, 'response', 'copy') },
    { label: t('Resend'), disabled, startsGroup: true, run: () => act('resend', { id }) },
    { label: t('Edit and Resend…'), disabled, run: () => openResendForm(id) },
    { label: t('Mock Response…'), disabled, run: () => openMockForm({ id }) },
    {
      label: t('Block URL'),
      disabled: !/^(http|ws)s?:/.test(url),
      run: () => act('block', { id, wholeOrigin: false }),
    },
    { label: t('Block Origin'), disabled, run: () => act('block', { id, wholeOrigin: true }) },
  ];
}

export function ActionButtons({ row }: { row: RequestRow }) {
  return (
    <div class="detail-actions">
      <RevealButton id={row.id} />
      <IconButton icon="sparkle" label={askLabel()} onClick={() => act('ask', { id: row.id })} />
      <IconButton icon="ellipsis" label={t('More Actions')} onClick={() => openMenu(requestMenu(row))} />
    </div>
  );
}
