import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { indentJson, isJson } from './json';

/** Beyond this, colour would cost more elements than it is worth. */
const MAX_COLOURED_LENGTH = 40_000;
const VALUE =
  /("(?:[^"\\\n]|\\.)*")(:)?|(?<![\w.#$-])(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|true|false|null|undefined)(?![\w.])/g;

/** JSON or an object's preview, with its strings, keys and numbers coloured. */
export function coloured(text: string): ComponentChildren {
  if (text.length > MAX_COLOURED_LENGTH) return text;
  const parts: ComponentChildren[] = [];
  let end = 0;
  for (const { 0: all, 1: string, 2: colon = '', 3: literal, index } of text.matchAll(VALUE)) {
    const type = literal ? 'number' : colon ? 'name' : 'string';
    parts.push(text.slice(end, index), <span class={`token-${type}`}>{string ?? literal}</span>, colon);
    end = index + all.length;
  }
  return [...parts, text.slice(end)];
}

export function Code({ text, cut, raw }: { text: string; cut?: boolean; raw?: boolean }) {
  const content = useMemo(() => (!raw && isJson(text, cut) ? coloured(indentJson(text)) : text), [text, raw]);
  return <pre class="code">{content}</pre>;
}
