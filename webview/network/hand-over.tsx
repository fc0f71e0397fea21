import { signal } from '@preact/signals';
import type { BodyAction, BodySide, CopyFormat } from '../../src/protocol/network-panel';
import { Button, Icon, IconButton } from '../ui/controls';
import { failure, report, request } from '../ui/host';
import { isRevealed } from '../ui/reveal';
import { t } from '../ui/text';

/** The last copy, tab or file has masks in it, and can be made again without them. */
const offer = signal<{ action: BodyAction; repeat(): void } | undefined>(undefined);

function handOver(action: BodyAction, reveal: boolean, run: (reveal: boolean) => Promise<{ masked: boolean }>): void {
  [offer.value, failure.value] = [undefined, undefined];
  run(reveal).then(({ masked }) => {
    if (masked) offer.value = { action, repeat: () => handOver(action, true, run) };
  }, report);
}

export function copyRequest(id: number, as: CopyFormat): void {
  handOver('copy', isRevealed(id), (reveal) => request('copyRequest', { id, as, reveal }));
}

/** Chat reads the open editor, and anything can read a file, so those get secrets only when the offer is taken. */
export function exportBody(id: number, side: BodySide, action: BodyAction): void {
  handOver(action, action === 'copy' && isRevealed(id), (reveal) =>
    request('exportBody', { id, side, action, reveal }),
  );
}

export const dismissOffer = () => void (offer.value = undefined);

export function RealValuesOffer() {
  if (!offer.value) return null;
  const [text, label] = {
    copy: [t('Copied with secrets masked.'), t('Copy with Real Values')],
    open: [t('Opened with secrets masked.'), t('Open with Real Values')],
    save: [t('Saved with secrets masked.'), t('Save with Real Values')],
  }[offer.value.action];
  return (
    <div class="banner" role="status">
      <Icon name="eye-closed" />
      <span class="banner-text">{text}</span>
      <Button primary label={label ?? ''} onClick={offer.value.repeat} />
      <IconButton icon="close" label={t('Dismiss')} onClick={dismissOffer} />
    </div>
  );
}
