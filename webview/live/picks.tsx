import { useEffect, useRef } from 'preact/hooks';
import { MAX_COMMENT_LENGTH, type ElementPick, type LiveState } from '../../src/protocol/live';
import { Button, IconButton } from '../ui/controls';
import { abilities, act, askLabel } from '../ui/host';
import { t } from '../ui/text';

function Pick({ tabId, id, selector, source, comment }: ElementPick & { tabId: number }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current) input.current.value = comment;
    // Straight after the click that picked it.
    if (document.hasFocus() && document.activeElement?.matches('.keys')) input.current?.focus();
  }, []);
  return (
    <li>
      <span class="pick-name one-line" title={source ? `${selector}\n${source}` : selector}>
        <code>{selector}</code> <span class="muted">{source}</span>
      </span>
      <input
        ref={input}
        type="text"
        maxLength={MAX_COMMENT_LENGTH}
        aria-label={t('Comment on {0}', selector)}
        placeholder={t('What should change?')}
        onInput={(event) => act('commentPick', { tabId, id, comment: event.currentTarget.value })}
      />
      <Button label={t('Why?')} onClick={() => act('whyPick', { tabId, id })} />
      <IconButton icon="close" label={t('Remove')} onClick={() => act('removePick', { tabId, id })} />
    </li>
  );
}

/** The picked elements, each with the user's comment. */
export function Picks({ tabId, picks, picking }: LiveState) {
  if (!picks.length) return null;
  return (
    <section class="picks" aria-label={t('Picked elements')}>
      <ol>
        {picks.map((pick) => (
          <Pick key={pick.id} {...{ tabId, ...pick }} />
        ))}
      </ol>
      <div class="buttons">
        <Button
          primary
          label={abilities.value.chat ? t('Send to Chat') : askLabel()}
          onClick={() => act('sendPicks', { tabId })}
        />
        <Button
          label={t('Pick Another')}
          disabled={picking !== undefined}
          onClick={() => act('pick', { tabId, purpose: 'chat' })}
        />
        <Button label={t('Remove All')} onClick={() => act('removePick', { tabId })} />
      </div>
    </section>
  );
}
