import { useRef, useState } from 'preact/hooks';
import { Icon } from '../ui/controls';
import { failure, report, saved } from '../ui/host';
import { t } from '../ui/text';
import { clear, evaluate } from './lines';

const MAX_HISTORY = 100;
const history = saved<string[]>('history', []);

export function Prompt() {
  const [code, setCode] = useState('');
  /** How far back in the history the prompt is, and what was being typed before. */
  const place = useRef({ back: 0, draft: '' });

  function recall(step: number, current: string): void {
    const back = Math.max(0, Math.min(history.value.length, place.current.back + step));
    place.current = { back, draft: place.current.back === 0 ? current : place.current.draft };
    setCode(back === 0 ? place.current.draft : (history.value.at(-back) ?? ''));
  }

  function run(text: string): void {
    if (!text.trim()) return;
    history.value = [...history.value.filter((other) => other !== text), text].slice(-MAX_HISTORY);
    place.current = { back: 0, draft: '' };
    failure.value = undefined;
    setCode('');
    evaluate(text).then(() => document.querySelector('.grid')?.scrollTo({ top: Number.MAX_SAFE_INTEGER }), report);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { value, selectionStart } = event.currentTarget as HTMLTextAreaElement;
    if (event.isComposing || event.shiftKey) return;
    if (event.key === 'Enter') run(value);
    else if (event.key === 'ArrowUp' && !value.slice(0, selectionStart).includes('\n')) recall(1, value);
    else if (event.key === 'ArrowDown' && !value.slice(selectionStart).includes('\n')) recall(-1, value);
    else if (event.key === 'l' && event.ctrlKey) clear();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div class="prompt">
      <Icon name="chevron-right" />
      <textarea
        rows={Math.min(8, code.split('\n').length)}
        value={code}
        aria-label={t('Run JavaScript in the page')}
        placeholder={t('Run JavaScript in the page')}
        spellcheck={false}
        onInput={(event) => setCode(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}
