import { signal } from '@preact/signals';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { ShownText, SourcePlace, WhyLine } from '../../src/protocol/ui';
import { Icon, IconButton } from '../ui/controls';
import { saved } from '../ui/host';
import { classes, t } from '../ui/text';
import { send } from './connection';
import { copy, download } from './transfers';

export const shownText = signal<ShownText | undefined>(undefined);
export const whyAnswer = signal<{ heading: string; lines: WhyLine[] } | undefined>(undefined);

/** By the URL scheme with which each opens a file. */
const EDITORS = { vscode: 'VS Code', cursor: 'Cursor', windsurf: 'Windsurf', zed: 'Zed' };
const editor = saved('editor', 'vscode');

function editorLink({ file, line, column }: SourcePlace): string {
  const path = file.split(/[\\/]/).filter(Boolean).map(encodeURIComponent).join('/').replace('%3A', ':');
  return `${editor.value}://file/${path}:${line}:${column}`;
}

function SourceBar({ place }: { place: SourcePlace }) {
  const position = `${place.file}:${place.line}:${place.column}`;
  return (
    <div class="toolbar">
      <span class="path muted" title={position}>
        <bdi>{position}</bdi>
      </span>
      <IconButton icon="copy" label={t('Copy Path')} onClick={() => void copy(position)} />
      <a class="link" href={editorLink(place)}>
        {t('Open in')}
      </a>
      <select
        aria-label={t('Editor')}
        value={editor.value}
        onChange={(event) => (editor.value = event.currentTarget.value)}
      >
        {Object.entries(EDITORS).map(([scheme, name]) => (
          <option value={scheme}>{name}</option>
        ))}
      </select>
    </div>
  );
}

/** The numbers and the text are one element each, so that a long file is quick to show. */
function Source({ text, line }: { text: string; line: number }) {
  const mark = useRef<HTMLDivElement>(null);
  const numbers = useMemo(() => Array.from(text.split('\n'), (_line, index) => index + 1).join('\n'), [text]);
  useEffect(() => mark.current?.scrollIntoView({ block: 'center', inline: 'start' }), [shownText.value]);
  return (
    <div class="source">
      <div class="current-line" ref={mark} style={{ '--line': line }} />
      <pre class="line-numbers" aria-hidden>
        {numbers}
      </pre>
      <pre>{text}</pre>
    </div>
  );
}

export function TextView() {
  if (!shownText.value) return null;
  const { name, text, place } = shownText.value;
  return (
    <>
      {place ? (
        <SourceBar place={place} />
      ) : (
        <div class="toolbar">
          <IconButton icon="copy" label={t('Copy')} onClick={() => void copy(text)} />
          <IconButton icon="save" label={t('Save…')} onClick={() => download(name, text)} />
        </div>
      )}
      <div class="scroller" tabIndex={0} role="group" aria-label={name}>
        {place ? <Source text={text} line={place.line} /> : <pre class="plain-text">{text}</pre>}
      </div>
    </>
  );
}

function WhyLines({ lines }: { lines: WhyLine[] }) {
  return (
    <ul>
      {lines.map(({ label, description, icon, warning, place, children }) => (
        <li>
          <div class={classes('why-line', warning && 'warn')}>
            <Icon name={icon} />
            <div>
              {place ? (
                <button type="button" class="link" onClick={() => send({ type: 'openSource', place })}>
                  {label}
                </button>
              ) : (
                label
              )}
              {description && <div class="muted">{description}</div>}
            </div>
          </div>
          {children.length > 0 && <WhyLines lines={children} />}
        </li>
      ))}
    </ul>
  );
}

export function WhyView() {
  return (
    <div class="scroller why">
      <p role="status">{whyAnswer.value?.heading}</p>
      <WhyLines lines={whyAnswer.value?.lines ?? []} />
    </div>
  );
}
