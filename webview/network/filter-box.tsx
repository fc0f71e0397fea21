import { useState } from 'preact/hooks';
import { FilterBox } from '../ui/controls';
import { t } from '../ui/text';
import { FIELDS, FILTER_KEYS, STATES } from './request-filter';
import { filter, present, query } from './requests';

const MAX_SUGGESTIONS = 20;
const SAMPLED_ROWS = 2000;

function valuesOf(key: string): string[] {
  if (key === 'is') return Object.keys(STATES);
  const fieldOf = Object.hasOwn(FIELDS, key) ? FIELDS[key] : undefined;
  return [...new Set(present.value.slice(-SAMPLED_ROWS).map((row) => fieldOf?.(row)[0] ?? ''))].filter(Boolean).sort();
}

/** What the last word could become: a key, or one of the values that the listed requests have for it. */
function suggestionsFor(word: string): string[] {
  const key = /^([\w-]+):/.exec(word)?.[1]?.toLowerCase();
  const all = key ? valuesOf(key).map((value) => `${key}:${value}`) : FILTER_KEYS.map((name) => `${name}:`);
  const lower = word.toLowerCase();
  return all.filter((one) => one.toLowerCase().startsWith(lower) && one.length > word.length).slice(0, MAX_SUGGESTIONS);
}

/** The filter, with completion. Down lists every key. */
export function RequestFilterBox() {
  // Nothing while the list is closed, and -1 while nothing in it is chosen.
  const [chosen, setChosen] = useState<number>();
  const word = query.value.split(/\s/).at(-1)?.replace(/^-/, '') ?? '';
  const suggestions = chosen === undefined ? [] : suggestionsFor(word);
  const accept = (suggestion: string) => {
    query.value = query.value.slice(0, query.value.length - word.length) + suggestion;
    setChosen(suggestion.endsWith(':') ? -1 : undefined);
  };
  function onKeyDownCapture(event: KeyboardEvent): void {
    const [{ key }, count] = [event, suggestions.length];
    const taken =
      suggestions[key === 'Tab' && !event.shiftKey ? Math.max(0, chosen ?? 0) : key === 'Enter' ? (chosen ?? -1) : -1];
    if (taken) accept(taken);
    else if (key === 'ArrowDown') setChosen(count ? ((chosen ?? -1) + 1) % count : 0);
    else if (key === 'ArrowUp' && count) setChosen((Math.max(0, chosen ?? 0) + count - 1) % count);
    else if ((key === 'Escape' || key === 'Enter') && count) setChosen(undefined);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
  const { problem } = filter.value;
  return (
    <div
      class="request-filter"
      onKeyDownCapture={onKeyDownCapture}
      onInput={({ target }) => setChosen(/[^\s-]$|\S-$/.test((target as HTMLInputElement).value) ? -1 : undefined)}
      onFocusOut={() => setChosen(undefined)}
    >
      <FilterBox
        query={query}
        placeholder={t('Filter: text, -text, method:POST, body:text')}
        problem={problem && !suggestions.length ? t('{0} is ignored: {1}', problem.term, problem.reason) : undefined}
      />
      {suggestions.length > 0 && (
        <div
          class="menu filter-suggestions"
          role="listbox"
          aria-label={t('Suggestions')}
          onMouseDown={(event) => event.preventDefault()}
        >
          {suggestions.map((suggestion, index) => (
            <div
              role="option"
              aria-selected={index === chosen}
              ref={(option) => void (index === chosen && option?.scrollIntoView({ block: 'nearest' }))}
              onClick={() => accept(suggestion)}
            >
              {suggestion}
            </div>
          ))}
        </div>
      )}
    </div>
  );
}
