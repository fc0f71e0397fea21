import { computed, signal } from '@preact/signals';
import type { LiveState, ValuePicker } from '../../src/protocol/live';
import type { ResultOf } from '../../src/protocol/panels';
import { tab } from '../ui/tab-picker';

export const reported = signal<LiveState | undefined>(undefined);
/** The shown tab's state. There is none for a moment after another tab is chosen. */
export const state = computed(() =>
  tab.value?.closed === false && reported.value?.tabId === tab.value.id ? reported.value : undefined,
);
export const frame = signal<ResultOf<'frame'> | undefined>(undefined);
export const valuePicker = signal<(ValuePicker & { tabId: number }) | undefined>(undefined);

/** Never takes the keyboard from another part of the editor. */
export function focusPage(): void {
  if (document.hasFocus()) document.querySelector<HTMLElement>('.keys')?.focus();
}
