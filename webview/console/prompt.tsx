import { computed, signal } from '@preact/signals';
import { useRef, useState } from 'preact/hooks';
import type { PromptTarget } from '../../src/protocol/console';
import { Icon } from '../ui/controls';
import { failure, saved } from '../ui/host';
import { t } from '../ui/text';
import { Suggestions, usePreview, useSuggestions } from './completion';
import { clear, evaluate } from './lines';
import { isIncomplete } from './syntax';
import { Typed } from './value';

const MAX_HISTORY = 300;
const history = saved<string[]>('history', []);

export const targets = signal<PromptTarget[]>([]);
const chosenTarget = signal('');
/** Nothing for the top frame, which also takes over from a frame that has gone. */
const target = computed(() => targets.value.slice(1).find(({ id }) => id === chosenTarget.value)?.id);

function TargetPicker() {
  if (targets.value.length < 2) return null;
  return (
    <select
      aria-label={t('Frame or worker')}
      title={t('Frame or worker')}
      value={target.value ?? ''}
      onChange={(event) => (chosenTarget.value = event.currentTarget.value)}
    >
      {targets.value.map(({ id, label, depth }, index) => (
        <option key={id} value={index ? id : ''}>
          {'\u00a0\u00a0'.repeat(depth) + label}
        </option>
      ))}
    </select>
  );
}

/** The code before the cursor, while it is being typed. `moved` says that a suggestion was chosen with the arrows. */
interface Typing {
  before: string;
  forced?: boolean;
  chosen: number;
  moved?: boolean;
}

export function Prompt() {
  const field = useRef<HTMLTextAreaElement>(null);
  const [code, setCode] = useState('');
  const [typing, setTyping] = useState<Typing>();
  /** How far back in the history the prompt is, and what was being typed before. */
  const place = useRef({ back: 0, draft: '' });
  const { names, prefix } = useSuggestions(typing?.before, Boolean(typing?.forced), target.value);
  const suggestion = names[typing?.chosen ?? 0];
  const preview = usePreview(code, target.value);

  /** Replaces the text before the cursor, or all of it. */
  function write(text: string, replaced?: number): void {
    const element = field.current;
    if (!element) return;
    if (replaced === undefined) element.value = text;
    else element.setRangeText(text, element.selectionStart - replaced, element.selectionEnd, 'end');
    setCode(element.value);
    setTyping(undefined);
  }

  function recall(step: number, current: string): void {
    const back = Math.max(0, Math.min(history.value.length, place.current.back + step));
    place.current = { back, draft: place.current.back === 0 ? current : place.current.draft };
    write(back === 0 ? place.current.draft : (history.value.at(-back) ?? ''));
  }

  function run(text: string): void {
    if (!text.trim()) return;
    history.value = [...history.value.filter((other) => other !== text), text].slice(-MAX_HISTORY);
    place.current = { back: 0, draft: '' };
    failure.value = undefined;
    write('');
    const toEnd = () => document.querySelector('.grid')?.scrollTo({ top: Number.MAX_SAFE_INTEGER });
    toEnd();
    void evaluate(text, target.value).then(toEnd);
  }

  function onSuggestionKey({ key }: KeyboardEvent, atEnd: boolean): boolean {
    if (!typing || suggestion === undefined) return false;
    const step = { ArrowDown: 1, ArrowUp: names.length - 1 }[key];
    if (step) setTyping({ ...typing, chosen: (typing.chosen + step) % names.length, moved: true });
    else if (key === 'Escape') setTyping(undefined);
    else if (key === 'Tab' || (key === 'ArrowRight' && atEnd) || (key === 'Enter' && typing.moved))
      write(suggestion, prefix.length);
    else return false;
    return true;
  }

  function onPromptKey({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent, before: string, after: string): boolean {
    const continues = shiftKey || (!ctrlKey && !metaKey && !after.trim() && isIncomplete(before));
    if (key === 'Enter' && continues) {
      const indent = /^ */.exec(before.slice(before.lastIndexOf('\n') + 1))?.[0] ?? '';
      write(`\n${indent}${/[{[(]$/.test(before) ? '  ' : ''}`, 0);
    } else if (key === 'Enter') run(before + after);
    else if (key === 'ArrowUp' && !shiftKey && !before.includes('\n')) recall(1, before + after);
    else if (key === 'ArrowDown' && !shiftKey && !after.includes('\n')) recall(-1, before + after);
    else if (key === ' ' && ctrlKey) setTyping({ before, forced: true, chosen: 0 });
    else if (key === 'l' && ctrlKey) clear();
    else return false;
    return true;
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { value, selectionStart } = event.currentTarget as HTMLTextAreaElement;
    if (event.isComposing) return;
    const [before, after] = [value.slice(0, selectionStart), value.slice(selectionStart)];
    if ((!event.shiftKey && onSuggestionKey(event, !after)) || onPromptKey(event, before, after)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (/^(Arrow|Home|End|Page)/.test(event.key)) setTyping(undefined);
  }

  const line = typing?.before.slice(typing.before.lastIndexOf('\n') + 1) ?? '';
  return (
    <div class="prompt">
      <Icon name="chevron-right" />
      <div class="prompt-field">
        {suggestion !== undefined && (
          <Suggestions
            names={names}
            chosen={typing?.chosen ?? 0}
            column={line.length - prefix.length}
            onPick={(name) => write(name, prefix.length)}
          />
        )}
        <textarea
          ref={field}
          rows={Math.min(8, code.split('\n').length)}
          aria-label={t('Run JavaScript in the page')}
          aria-autocomplete="list"
          aria-controls={suggestion && 'suggestions'}
          aria-activedescendant={suggestion && `suggestion-${typing?.chosen}`}
          placeholder={t('Run JavaScript in the page')}
          spellcheck={false}
          onInput={({ currentTarget: { value, selectionStart } }) => {
            setCode(value);
            setTyping({ before: value.slice(0, selectionStart), chosen: 0 });
          }}
          onKeyDown={onKeyDown}
          onBlur={() => setTyping(undefined)}
          onMouseDown={() => setTyping(undefined)}
        />
        {code && (
          <div class="prompt-preview">
            {preview && (
              <Typed
                type={preview.type}
                text={preview.type === 'string' ? JSON.stringify(preview.text) : preview.text}
              />
            )}
          </div>
        )}
      </div>
      <TargetPicker />
    </div>
  );
}
