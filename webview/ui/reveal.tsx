import { signal } from '@preact/signals';
import { createContext, type ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import { MASK } from '../../src/protocol/panels';
import { IconButton, Toggle } from './controls';
import { t } from './text';
import { RowTabIndex } from './virtual-grid';

// Neither is saved, so a panel always opens with its secrets masked.
const revealsAll = signal(false);
const revealedIds = signal<ReadonlySet<number>>(new Set());

/** The id of the record that a click on a mask reveals. */
export const RevealedRecord = createContext<number | undefined>(undefined);

/** Whether the person asked to see a record's secrets. Send it to the host as `reveal`. */
export const isRevealed = (id: number) => revealsAll.value || revealedIds.value.has(id);

export function setRevealed(id: number, on: boolean): void {
  const ids = new Set(revealedIds.value);
  if (on) ids.add(id);
  else ids.delete(id);
  revealedIds.value = ids;
  if (!on) revealsAll.value = false;
}

function Mask() {
  const [id, tabIndex] = [useContext(RevealedRecord), useContext(RowTabIndex)];
  if (id === undefined || isRevealed(id)) return <>{MASK}</>;
  const reveal = (event: Event) => {
    // It may be inside a row or a summary, which a click would fold.
    event.preventDefault();
    event.stopPropagation();
    setRevealed(id, true);
  };
  return (
    <button type="button" class="mask" title={t('Show the real value')} tabIndex={tabIndex} onClick={reveal}>
      {MASK}
    </button>
  );
}

/** The text, with each mask as a button that reveals the enclosing `RevealedRecord`. */
export function withMasks(text: string): ComponentChildren {
  if (!text.includes(MASK)) return text;
  return text.split(MASK).flatMap((part, index) => (index ? [<Mask />, part] : [part]));
}

/** Shows or hides one record's secrets. */
export function RevealButton({ id }: { id: number }) {
  const shown = isRevealed(id);
  return (
    <IconButton
      icon={shown ? 'eye' : 'eye-closed'}
      label={t('Show secrets')}
      pressed={shown}
      onClick={() => setRevealed(id, !shown)}
    />
  );
}

/** For a toolbar: shows the secrets of every record in this panel. Agents still get masks. */
export function RevealAllToggle() {
  return (
    <Toggle
      state={revealsAll}
      icon={revealsAll.value ? 'eye' : 'eye-closed'}
      label={t('Show all secrets in this panel')}
    />
  );
}
