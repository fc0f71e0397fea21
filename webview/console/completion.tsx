import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ValueNode } from '../../src/protocol/console';
import { request } from '../ui/host';
import { t } from '../ui/text';
import { useRequest } from '../ui/use-request';
import { KEYWORDS, completionAt, isIncomplete, ranked } from './syntax';

const MAX_SUGGESTIONS = 200;
const PREVIEW_DELAY_MS = 120;
/** Longer code is pasted, not typed, and is not parsed for each key. */
const MAX_CODE_LENGTH = 20_000;

/** The names that complete the code before the cursor. The page is asked once for each word. */
export function useSuggestions(before: string | undefined, forced: boolean, target: string | undefined) {
  const at = before !== undefined && before.length < MAX_CODE_LENGTH ? completionAt(before) : undefined;
  const { expression = '', prefix = '' } = at ?? {};
  const isWanted = at !== undefined && (forced || expression !== '' || prefix !== '');
  const key = isWanted && `${target} ${before?.slice(0, before.length - prefix.length)}`;
  const ask = async () => (isWanted ? request('completions', { expression, target }) : []);
  const { value } = useRequest(ask, key);
  const names = isWanted && value ? ranked(expression ? value : [...KEYWORDS, ...value], prefix) : [];
  return { prefix, names: names.length === 1 && names[0] === prefix ? [] : names.slice(0, MAX_SUGGESTIONS) };
}

/** What the code would give, if it has no side effect. */
export function usePreview(code: string, target: string | undefined): ValueNode | undefined {
  const [preview, setPreview] = useState<{ code: string; value?: ValueNode }>();
  useEffect(() => {
    if (!code.trim() || code.length > MAX_CODE_LENGTH || isIncomplete(code)) return setPreview(undefined);
    const ask = () =>
      void request('previewCode', { code, target }).then(
        (value) => setPreview({ code, value }),
        () => setPreview(undefined),
      );
    const timer = setTimeout(ask, PREVIEW_DELAY_MS);
    return () => clearTimeout(timer);
  }, [code, target]);
  return preview?.code === code ? preview.value : undefined;
}

export function Suggestions(props: { names: string[]; chosen: number; column: number; onPick(name: string): void }) {
  const { names, chosen, column } = props;
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void list.current?.children[chosen]?.scrollIntoView({ block: 'nearest' }), [chosen, names[0]]);
  return (
    <div
      ref={list}
      id="suggestions"
      class="suggestions"
      role="listbox"
      tabIndex={-1}
      aria-label={t('Suggestions')}
      style={{ '--column': String(column) }}
    >
      {names.map((name, index) => (
        <div
          key={name}
          id={`suggestion-${index}`}
          role="option"
          aria-selected={index === chosen}
          onMouseDown={(event) => {
            // The prompt keeps the focus.
            event.preventDefault();
            props.onPick(name);
          }}
        >
          {name}
        </div>
      ))}
    </div>
  );
}
