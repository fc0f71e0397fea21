// The browser draws its dialogs and pickers outside the page, so the stream never has them.
import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { LiveState, SignIn } from '../../src/protocol/live';
import { Button } from '../ui/controls';
import { act } from '../ui/host';
import { t } from '../ui/text';
import { focusPage, valuePicker } from './state';

/** The refused request whose prompt the user has answered or closed. */
const answeredSignIn = signal<number | undefined>(undefined);

interface DialogProps {
  title: string;
  accept?: string;
  /** It has only one answer. */
  plain?: boolean;
  onAnswer(fields: Record<string, string> | undefined): void;
  children: ComponentChildren;
}

/** It takes the keyboard from the page, and gives it back. Enter accepts, and Escape cancels. */
function Dialog({ title, accept = t('OK'), plain, onAnswer, children }: DialogProps) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const first = box.current?.querySelector<HTMLElement>('input, button');
    first?.setAttribute('data-first', '');
    // Not from the editor or from another of the panel's fields: an agent can open a dialog too.
    if (!document.hasFocus() || document.activeElement?.matches('input')) return;
    first?.focus();
    if (first instanceof HTMLInputElement) first.select();
  }, []);
  useLayoutEffect(() => {
    const element = box.current;
    return () => void (element?.contains(document.activeElement) && setTimeout(focusPage));
  }, []);
  const submit = () => {
    const inputs = [...(box.current?.querySelectorAll('input') ?? [])];
    onAnswer(Object.fromEntries(inputs.map(({ name, value }) => [name, value])));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || event.repeat) return;
    if (event.key === 'Escape') onAnswer(undefined);
    else if (event.key === 'Enter' && event.target instanceof HTMLInputElement) submit();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <div ref={box} class="dialog" role="alertdialog" aria-label={title} onKeyDown={onKeyDown}>
      <strong>{title}</strong>
      {children}
      <div class="buttons">
        <Button primary label={accept} onClick={submit} />
        {!plain && <Button label={t('Cancel')} onClick={() => onAnswer(undefined)} />}
      </div>
    </div>
  );
}

function PageDialog({ tabId, type, message, default_text }: NonNullable<LiveState['dialog']> & { tabId: number }) {
  return (
    <Dialog
      title={t('The page says')}
      plain={type === 'alert'}
      onAnswer={(fields) => act('answerDialog', { tabId, accept: fields !== undefined, text: fields?.text })}
    >
      <p>{type === 'beforeunload' ? t('Leave this page? Changes may not be saved.') : message}</p>
      {type === 'prompt' && <input type="text" name="text" aria-label={t('Answer')} defaultValue={default_text} />}
    </Dialog>
  );
}

function SignInDialog({ tabId, id, origin, reloads }: SignIn & { tabId: number }) {
  const onAnswer: DialogProps['onAnswer'] = (fields) => {
    answeredSignIn.value = id;
    if (fields) act('signIn', { tabId, origin, username: fields.username ?? '', password: fields.password ?? '' });
  };
  return (
    <Dialog title={t('Sign in to {0}', origin)} accept={t('Sign In')} onAnswer={onAnswer}>
      {!reloads && <p>{t("One of the page's requests was refused. Sign in, then try it again.")}</p>}
      <label>
        {t('User name')}
        <input type="text" name="username" autocomplete="off" spellcheck={false} />
      </label>
      <label>
        {t('Password')}
        <input type="password" name="password" autocomplete="off" />
      </label>
    </Dialog>
  );
}

function PickerDialog({ tabId, value, ...limits }: NonNullable<typeof valuePicker.value>) {
  const onAnswer: DialogProps['onAnswer'] = (fields) => {
    valuePicker.value = undefined;
    if (fields) act('choose', { tabId, choice: fields.value ?? '' });
  };
  return (
    <Dialog title={t('Choose a value')} onAnswer={onAnswer}>
      <input {...(limits as object)} name="value" aria-label={t('Value')} defaultValue={value} />
    </Dialog>
  );
}

/** One at a time. A page's own dialog comes first, since it blocks the page. */
export function Dialogs({ tabId, dialog, signIn }: LiveState) {
  if (dialog) return <PageDialog key={JSON.stringify(dialog)} {...{ tabId, ...dialog }} />;
  if (valuePicker.value?.tabId === tabId) return <PickerDialog {...valuePicker.value} />;
  // Keyed by origin, so that a page that keeps asking does not clear what has been typed.
  if (signIn && signIn.id !== answeredSignIn.value)
    return <SignInDialog key={signIn.origin} {...{ tabId, ...signIn }} />;
  return null;
}
