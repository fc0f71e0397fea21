import type { RequestDetail } from '../../src/protocol/monitor';
import { Button } from '../ui/controls';
import { report, request } from '../ui/host';
import { indentJson, isJson } from '../ui/json';
import { t } from '../ui/text';

/** Starts from the real response, where all of it is here as text. */
export function MockForm({
  detail: { request: record, responseBody },
  onDone,
}: {
  detail: RequestDetail;
  onDone(): void;
}) {
  const text = responseBody?.base64 || responseBody?.cut ? '' : (responseBody?.text ?? '');
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const field = (name: string) => form.get(name) as string;
    const [status, delay] = [Number(field('status')), Number(field('delay'))];
    request('mock', { id: record.id, status, delay, contentType: field('type'), body: field('body') }).then(
      onDone,
      report,
    );
  }
  return (
    <form class="mock-form" onSubmit={submit}>
      <div class="mock-fields">
        <label>
          {t('Status')}
          <input
            name="status"
            type="number"
            min={200}
            max={599}
            required
            defaultValue={Math.max(200, record.status ?? 200)}
          />
        </label>
        <label class="grows">
          {t('Content type')}
          <input
            name="type"
            type="text"
            maxLength={200}
            defaultValue={record.responseHeaders['content-type'] ?? 'application/json'}
          />
        </label>
        <label>
          {t('Delay (ms)')}
          <input name="delay" type="number" min={0} max={60_000} required defaultValue={0} />
        </label>
      </div>
      <textarea
        name="body"
        aria-label={t('Body')}
        spellcheck={false}
        defaultValue={isJson(text) ? indentJson(text) : text}
      />
      <div class="buttons">
        <button type="submit" class="button primary">
          {t('Answer with This')}
        </button>
        <Button label={t('Cancel')} onClick={onDone} />
      </div>
    </form>
  );
}
