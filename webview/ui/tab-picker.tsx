import { computed, signal, untracked } from '@preact/signals';
import { browser, report, request } from './host';
import { nameOf, t } from './text';

export const pinned = signal<number | undefined>(undefined);

/** The tab that the panel shows: the chosen one, else whichever was last worked in. */
export const tab = computed(() => {
  const { tabs, followed } = browser.value;
  return tabs.find(({ id }) => id === pinned.value) ?? tabs.find(({ id }) => id === followed);
});
export const tabId = computed(() => tab.value?.id);

/** Tells the host which tab to watch whenever that changes. `onChange` runs first. */
export function watchTab(onChange: (id: number | undefined) => void): void {
  tabId.subscribe((id) => {
    untracked(() => onChange(id));
    request('watch', { tabId: id }).catch(report);
  });
}

/** Shown only where there is a choice. */
export function TabPicker({ openOnly }: { openOnly?: boolean }) {
  const tabs = browser.value.tabs.filter(({ id, closed }) => !openOnly || !closed || id === tabId.value);
  if (tabs.length < 2) return null;
  const chosen = pinned.value === tabId.value ? pinned.value : '';
  return (
    <select
      class="tab-picker"
      aria-label={t('Tab')}
      value={chosen}
      onChange={(event) => (pinned.value = Number(event.currentTarget.value) || undefined)}
    >
      <option value="">{t('Active tab ({0})', browser.value.followed ?? '')}</option>
      {tabs.map(({ id, title, url, closed }) => (
        <option key={id} value={id}>
          {`${id}: ${title || nameOf(url)}${closed ? ` (${t('closed')})` : ''}`}
        </option>
      ))}
    </select>
  );
}
