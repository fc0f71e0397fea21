import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { indentJson, isJson } from '../../src/protocol/json';
import { withMasks } from './reveal';

/** Beyond this, colour would cost more elements than it is worth. */
const MAX_COLOURED_LENGTH = 40_000;
const VALUE =
  /("(?:[^"\\\n]|\\.)*")(:)?|(?<![\w.#$-])(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|true|false|null|undefined)(?![\w.])/g;

/** JSON or an object's preview, with its strings, keys and numbers coloured. */
export function coloured(text: string): ComponentChildren {
  if (text.length > MAX_COLOURED_LENGTH) return withMasks(text);
  const parts: ComponentChildren[] = [];
  let end = 0;
  for (const { 0: all, 1: string, 2: colon = '', 3: literal, index } of text.matchAll(VALUE)) {
    const type = literal ? 'number' : colon ? 'name' : 'string';
    const token = <span class={`token-${type}`}>{withMasks(string ?? literal ?? '')}</span>;
    parts.push(withMasks(text.slice(end, index)), token, colon);
    end = index + all.length;
  }
  return [...parts, withMasks(text.slice(end))];
}

export function Code({ text, cut, raw }: { text: string; cut?: boolean; raw?: boolean }) {
  const content = useMemo(
    () => (!raw && isJson(text, cut) ? coloured(indentJson(text)) : withMasks(text)),
    [text, raw],
  );
  return <pre class="code">{content}</pre>;
}
