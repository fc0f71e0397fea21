import { signal } from '@preact/signals';
import { useEffect, useRef } from 'preact/hooks';
import { Button } from '../ui/controls';
import { t } from '../ui/text';
import { send } from './connection';

/** The addresses to suggest, while the dialog is open. */
export const askingUrl = signal<string[] | undefined>(undefined);

export function OpenUrlDialog({ suggestions }: { suggestions: string[] }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    dialog.current?.showModal();
    input.current?.select();
  }, []);
  const close = () => (askingUrl.value = undefined);
  const submit = (event: Event) => {
    event.preventDefault();
    const url = input.current?.value.trim();
    if (url) send({ type: 'openUrl', url });
    close();
  };
  return (
    <dialog ref={dialog} aria-label={t('Open URL')} onClose={close}>
      <form onSubmit={submit}>
        <label>
          {t('An address such as localhost:3000, or a file of the workspace')}
          <input ref={input} list="addresses" defaultValue={suggestions[0]} spellcheck={false} required />
        </label>
        <datalist id="addresses">
          {suggestions.map((url) => (
            <option value={url} />
          ))}
        </datalist>
        <div class="buttons">
          <button type="submit" class="button primary">
            {t('Open URL')}
          </button>
          <Button label={t('Cancel')} onClick={close} />
        </div>
      </form>
    </dialog>
  );
}
