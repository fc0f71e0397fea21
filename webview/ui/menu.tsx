import { signal } from '@preact/signals';
import { useLayoutEffect, useRef } from 'preact/hooks';

export interface MenuItem {
  label: string;
  run(): void;
  disabled?: boolean;
  /** It has the focus when the menu opens. */
  current?: boolean;
  /** For an item that switches something on and off. */
  checked?: boolean;
  /** A line goes above it. */
  startsGroup?: boolean;
  /** The heading over it and its neighbours of the same group. */
  group?: string;
}

interface OpenMenu {
  items: MenuItem[];
  x: number;
  y: number;
  opener: Element | null;
}

const shown = signal<OpenMenu | undefined>(undefined);

/** Opens at a point, or below the control that has the focus. */
export function openMenu(items: MenuItem[], at?: { x: number; y: number }): void {
  const opener = document.activeElement;
  const { left = 0, bottom = 0 } = opener?.getBoundingClientRect() ?? {};
  shown.value = { items, x: at?.x ?? left, y: at?.y ?? bottom, opener };
}

function close(): void {
  const opener = shown.value?.opener;
  shown.value = undefined;
  if (opener instanceof HTMLElement) opener.focus();
}

export function Menu() {
  const menu = shown.value;
  const element = useRef<HTMLDivElement>(null);
  const buttons = () => [...(element.current?.querySelectorAll<HTMLElement>('button:enabled') ?? [])];
  useLayoutEffect(() => {
    if (!menu || !element.current) return;
    const { style, offsetWidth, offsetHeight } = element.current;
    style.left = `${Math.max(0, Math.min(menu.x, innerWidth - offsetWidth - 4))}px`;
    style.top = `${Math.max(0, Math.min(menu.y, innerHeight - offsetHeight - 4))}px`;
    (buttons().find((button) => button.dataset.current) ?? buttons()[0])?.focus();
  }, [menu]);
  if (!menu) return null;

  function onKeyDown(event: KeyboardEvent): void {
    const all = buttons();
    const index = all.indexOf(document.activeElement as HTMLElement);
    const startsWithKey = (button: HTMLElement) => button.textContent.toLowerCase().startsWith(event.key.toLowerCase());
    if (event.key === 'Escape' || event.key === 'Tab') close();
    else if (event.key === 'ArrowDown') all[(index + 1) % all.length]?.focus();
    else if (event.key === 'ArrowUp') all.at(index - 1)?.focus();
    else if (/^\S$/.test(event.key)) [...all.slice(index + 1), ...all].find(startsWithKey)?.focus();
    else return;
    event.preventDefault();
  }
  const choose = (item: MenuItem) => {
    close();
    item.run();
  };
  return (
    <div class="menu-backdrop" onClick={(event) => event.target === event.currentTarget && close()}>
      <div ref={element} class="menu" role="menu" onKeyDown={onKeyDown}>
        {menu.items.map((item, at) => [
          item.group !== undefined && item.group !== menu.items[at - 1]?.group && (
            <div class="menu-heading" role="separator" aria-label={item.group}>
              {item.group}
            </div>
          ),
          <button
            class={item.group === undefined ? undefined : 'grouped'}
            type="button"
            role={item.checked === undefined ? 'menuitem' : 'menuitemcheckbox'}
            aria-checked={item.checked}
            data-starts-group={item.startsGroup}
            disabled={item.disabled}
            data-current={item.current || undefined}
            onClick={() => choose(item)}
          >
            {item.label}
          </button>,
        ])}
      </div>
    </div>
  );
}
