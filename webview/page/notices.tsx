import { signal } from '@preact/signals';
import { Icon, IconButton } from '../ui/controls';
import { classes, t } from '../ui/text';

const SHOWN_MS = 5000;

interface Notice {
  text: string;
  failed?: boolean;
  /** Something that a browser allows only on a click. */
  action?: { label: string; run(): void };
}

const notice = signal<Notice | undefined>(undefined);
const dismiss = () => (notice.value = undefined);

/** A failure, or a notice with an action, stays until it is dismissed. */
export function notify(next: Notice): void {
  notice.value = next;
  if (!next.failed && !next.action) setTimeout(() => notice.value === next && dismiss(), SHOWN_MS);
}

export function Notices() {
  if (!notice.value) return null;
  const { text, failed, action } = notice.value;
  const act = () => {
    dismiss();
    action?.run();
  };
  return (
    <div class={classes('banner toast', failed && 'failure')} role={failed ? 'alert' : 'status'}>
      <Icon name={failed ? 'error' : 'info'} />
      <span class="banner-text">{text}</span>
      {action && (
        <button type="button" class="button primary" onClick={act}>
          {action.label}
        </button>
      )}
      <IconButton icon="close" label={t('Dismiss')} onClick={dismiss} />
    </div>
  );
}
