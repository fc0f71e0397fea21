import { signal, type Signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { indentJson, isJson } from '../../src/protocol/json';
import type { MockDraft, MockOrigin, RequestDraft } from '../../src/protocol/network-panel';
import { Button } from '../ui/controls';
import { act, failure, report, request } from '../ui/host';
import { Detail } from '../ui/split';
import { countText, t } from '../ui/text';
import { useRequest } from '../ui/use-request';

type Form =
  | { key: string; kind: 'mock'; origin: MockOrigin; draft: Signal<MockDraft> }
  | { key: string; kind: 'resend'; id: number; draft: Signal<RequestDraft> };

/** A form keeps its edits while the person looks at other requests. Drafts hold secrets, so they are never saved. */
const forms = new Map<string, Form>();
export const openForm = signal<Form | undefined>(undefined);

function open(key: string, create: () => Promise<Form>): void {
  Promise.resolve(forms.get(key) ?? create()).then((form) => forms.set(key, (openForm.value = form)), report);
}

function discard({ key }: Form): void {
  forms.delete(key);
  openForm.value = undefined;
}

export function openMockForm(origin: MockOrigin): void {
  const key = `mock ${origin.id} ${origin.rule}`;
  open(key, async () => {
    const { body, ...fields } = await request('mockDraft', origin);
    const draft = signal<MockDraft>({ ...fields, body: body && isJson(body) ? indentJson(body) : body });
    return { key, kind: 'mock', origin, draft };
  });
}

export function openResendForm(id: number): void {
  const key = `resend ${id}`;
  open(key, async () => ({ key, kind: 'resend', id, draft: signal(await request('resendDraft', { id })) }));
}

/** The props that tie a control to a field of the draft. */
function bind<Draft extends RequestDraft>(draft: Signal<Draft>, name: keyof Draft) {
  const value = draft.value[name] as string | number;
  const onInput = (event: Event) => {
    const input = event.currentTarget as HTMLInputElement;
    draft.value = { ...draft.value, [name]: input.type === 'number' ? input.valueAsNumber : input.value };
  };
  return { value: Number.isNaN(value) ? '' : value, onInput, spellcheck: false };
}

function Field({ label, grows, children }: { label: string; grows?: boolean; children: ComponentChildren }) {
  return (
    <label class={grows ? 'grows' : undefined}>
      <span>{label}</span>
      {children}
    </label>
  );
}

function Content({ draft }: { draft: Signal<RequestDraft> }) {
  const { headers, body } = draft.value;
  return (
    <>
      <Field label={t('Headers')}>
        <textarea
          rows={Math.min(4, headers.split('\n').length)}
          placeholder="name: value"
          {...bind(draft, 'headers')}
        />
      </Field>
      {body === undefined ? (
        <p class="muted grows">
          {t('The body is binary or very long, and stays as it is.')}{' '}
          <button type="button" class="link" onClick={() => (draft.value = { ...draft.value, body: '' })}>
            {t('Replace')}
          </button>
        </p>
      ) : (
        <Field label={t('Body')} grows>
          <textarea {...bind(draft, 'body')} />
        </Field>
      )}
    </>
  );
}

function MockFields({ origin, draft }: { origin: MockOrigin; draft: Signal<MockDraft> }) {
  const { url, method } = draft.value;
  const count = async () => (url.trim() ? request('mockMatches', { ...origin, url, method }) : undefined);
  const { value: matches, error } = useRequest(count, draft, `${method} ${url}`);
  return (
    <>
      <div class="form-row">
        <Field label={t('URL pattern')} grows>
          <input type="text" required placeholder="/api/items/*" {...bind(draft, 'url')} />
        </Field>
        <Field label={t('Method')}>
          <input type="text" maxLength={20} pattern="[A-Za-z\-]*" placeholder={t('Any')} {...bind(draft, 'method')} />
        </Field>
        <Field label={t('Status')}>
          <input type="number" min={200} max={599} required {...bind(draft, 'status')} />
        </Field>
        <Field label={t('Delay (ms)')}>
          <input type="number" min={0} max={120_000} required {...bind(draft, 'delay')} />
        </Field>
      </div>
      <p class={error ? 'form-hint error-text' : 'form-hint muted'}>
        {error ?? t('* matches anything, and re: starts a regular expression.')}{' '}
        {matches !== undefined && t('Requests so far that match: {0}', countText(matches))}
      </p>
    </>
  );
}

function ResendFields({ draft }: { draft: Signal<RequestDraft> }) {
  return (
    <div class="form-row">
      <Field label={t('Method')}>
        <input type="text" required maxLength={20} pattern="[A-Za-z\-]+" {...bind(draft, 'method')} />
      </Field>
      <Field label="URL" grows>
        <input type="text" required {...bind(draft, 'url')} />
      </Field>
    </div>
  );
}

export function FormView({ form }: { form: Form }) {
  const isMock = form.kind === 'mock';
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    // It stays open, for the next try.
    if (form.kind === 'resend') return act('resend', { id: form.id, edited: form.draft.value });
    failure.value = undefined;
    request('mock', { ...form.origin, draft: form.draft.value }).then(() => {
      // A request's form keeps the edits, which its recorded response lacks. A rule has them itself.
      if (form.origin.id === undefined) discard(form);
      openForm.value = undefined;
    }, report);
  }
  const bar = (
    <>
      <strong class="detail-title">{isMock ? t('Mock Response') : t('Edit and Resend')}</strong>
      <div class="buttons form-buttons">
        <button type="submit" form="request-form" class="button primary">
          {isMock ? t('Answer with This') : t('Send')}
        </button>
        <Button label={t('Discard')} onClick={() => discard(form)} />
      </div>
    </>
  );
  return (
    <Detail bar={bar} onClose={() => (openForm.value = undefined)}>
      <form key={form.key} id="request-form" class="request-form" onSubmit={submit}>
        {form.kind === 'mock' ? (
          <MockFields origin={form.origin} draft={form.draft} />
        ) : (
          <ResendFields draft={form.draft} />
        )}
        <Content draft={form.draft} />
      </form>
    </Detail>
  );
}
