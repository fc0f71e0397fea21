import type { RequestRow } from '../../src/protocol/panels';
import { IconButton } from '../ui/controls';
import { act, askLabel } from '../ui/host';
import { openMenu, type MenuItem } from '../ui/menu';
import { t } from '../ui/text';

export function requestMenu({ id, url }: RequestRow, onMock: () => void): MenuItem[] {
  const disabled = !/^https?:/.test(url);
  return [
    { label: askLabel(), run: () => act('ask', { id }) },
    { label: t('Copy URL'), run: () => act('copyRequest', { id, as: 'url' }) },
    { label: t('Copy as cURL (bash)'), disabled, run: () => act('copyRequest', { id, as: 'curl' }) },
    { label: t('Copy as fetch'), disabled, run: () => act('copyRequest', { id, as: 'fetch' }) },
    { label: t('Resend'), disabled, run: () => act('resend', { id }) },
    { label: t('Block URL'), disabled, run: () => act('block', { id }) },
    { label: t('Mock Response…'), disabled, run: onMock },
  ];
}

export function ActionButtons({ row, onMock }: { row: RequestRow; onMock(): void }) {
  return (
    <div class="detail-actions">
      <IconButton icon="sparkle" label={askLabel()} onClick={() => act('ask', { id: row.id })} />
      <IconButton icon="ellipsis" label={t('More Actions')} onClick={() => openMenu(requestMenu(row, onMock))} />
    </div>
  );
}
