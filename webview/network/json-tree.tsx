import { useMemo, useState } from 'preact/hooks';
import { coloured } from '../ui/code';
import { Icon } from '../ui/controls';
import { countText, t } from '../ui/text';

const PAGE_SIZE = 100;
const MAX_PREVIEW_LENGTH = 100;

/** A number as it was written, since a long id does not survive as a double. */
class LongNumber {
  constructor(readonly source: string) {}
}

function parse(text: string): unknown {
  // A reviver makes parsing several times slower.
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    typeof value === 'number' && context?.source ? new LongNumber(context.source) : value,
  );
}

const isBranch = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !(value instanceof LongNumber);

function previewOf(value: unknown, depth: number): string {
  if (!isBranch(value)) return value instanceof LongNumber ? value.source : JSON.stringify(value);
  const [isList, keys] = [Array.isArray(value), Object.keys(value)];
  let inside = '';
  for (const key of keys) {
    const part = depth > 0 ? (isList ? '' : `${key}: `) + previewOf(value[key], depth - 1) : undefined;
    const fits = part !== undefined && inside.length + part.length <= MAX_PREVIEW_LENGTH;
    inside += (inside && ', ') + (fits ? part : '…');
    if (!fits) break;
  }
  return isList ? `[${inside}]` : `{${inside}}`;
}

function Members({ value }: { value: Record<string, unknown> }) {
  const [shown, setShown] = useState(PAGE_SIZE);
  const keys = Object.keys(value);
  return (
    <ul>
      {keys.slice(0, shown).map((key) => (
        <Member key={key} name={key} value={value[key]} isOnly={keys.length === 1} />
      ))}
      {keys.length > shown && (
        <li class="json-leaf">
          <button type="button" class="link" onClick={() => setShown(shown * 4)}>
            {t('Show more of the other {0}', countText(keys.length - shown))}
          </button>
        </li>
      )}
    </ul>
  );
}

function Member({ name, value, isOnly }: { name: string; value: unknown; isOnly: boolean }) {
  const [open, setOpen] = useState(isOnly);
  const label = [<span class="token-name">{name}</span>, ': '];
  if (!isBranch(value) || Object.keys(value).length === 0)
    return (
      <li class="json-leaf">
        {label}
        {coloured(previewOf(value, 0))}
      </li>
    );
  return (
    <li>
      <button type="button" class="json-branch" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        <span>
          {label}
          <span class="muted">
            {Array.isArray(value) && `(${countText(value.length)}) `}
            {previewOf(value, open ? 0 : 2)}
          </span>
        </span>
      </button>
      {open && <Members value={value} />}
    </li>
  );
}

/** `text` is a JSON object or array. */
export function JsonTree({ text }: { text: string }) {
  const root = useMemo(() => parse(text), [text]);
  const hasMembers = isBranch(root) && Object.keys(root).length > 0;
  return <div class="json-tree">{hasMembers ? <Members value={root} /> : previewOf(root, 0)}</div>;
}
