import type { Signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { act, browser, canRun } from './host';
import type { Rows } from './rows';
import { classes, countText, t } from './text';

export function Icon({ name, label }: { name: string; label?: string }) {
  const role = label ? 'img' : undefined;
  return (
    <span class={`codicon codicon-${name}`} role={role} aria-label={label} aria-hidden={label ? undefined : true} />
  );
}

interface ButtonProps {
  label: string;
  onClick(): void;
  icon?: string;
  pressed?: boolean;
  disabled?: boolean;
  primary?: boolean;
  tabIndex?: number;
}

export function IconButton({ icon = '', label, onClick, pressed, disabled, tabIndex }: ButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      {...{ onClick, disabled, tabIndex }}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Button({ icon, label, onClick, disabled, primary }: ButtonProps) {
  return (
    <button type="button" class={classes('button', primary && 'primary')} {...{ onClick, disabled }}>
      {icon && <Icon name={icon} />}
      {label}
    </button>
  );
}

export function Toggle({ state, icon, label }: { state: Signal<boolean>; icon: string; label: string }) {
  return <IconButton {...{ icon, label }} pressed={state.value} onClick={() => (state.value = !state.value)} />;
}

/** Chips narrow a list to the chosen kinds. With none chosen it shows everything. */
export function Chip(props: { chosen: Signal<string[]>; value: string; label: string; count?: number; icon?: string }) {
  const { chosen, value, label, count, icon } = props;
  const pressed = chosen.value.includes(value);
  const toggle = () =>
    (chosen.value = pressed ? chosen.value.filter((other) => other !== value) : [...chosen.value, value]);
  return (
    <button
      type="button"
      class={classes('chip', Boolean(count) && value)}
      aria-pressed={pressed}
      title={label}
      onClick={toggle}
    >
      {icon && <Icon name={icon} />}
      <span class={classes(icon && 'wide-only')}>{label}</span>
      {count !== undefined && <span class="chip-count">{countText(count)}</span>}
    </button>
  );
}

export function FilterBox({
  query,
  problem,
  placeholder,
}: {
  query: Signal<string>;
  problem?: string;
  placeholder?: string;
}) {
  return (
    <div class="filter">
      <input
        type="text"
        value={query.value}
        aria-label={t('Filter')}
        aria-invalid={Boolean(problem)}
        placeholder={placeholder ?? t('Filter: text, -text, /pattern/')}
        spellcheck={false}
        onInput={(event) => (query.value = event.currentTarget.value)}
        onKeyDown={(event) => event.key === 'Escape' && (query.value = '')}
      />
      {problem && (
        <div class="input-problem" role="alert">
          {problem}
        </div>
      )}
    </div>
  );
}

export function ListButtons({ rows, onClear }: { rows: Rows<{ id: number }>; onClear?(): void }) {
  return (
    <>
      <IconButton icon="clear-all" label={t('Clear')} onClick={() => (onClear ? onClear() : rows.clear())} />
      <Toggle state={rows.paused} icon="debug-pause" label={t('Pause')} />
    </>
  );
}

export function Dropped({ rows: { dropped, clearedThrough } }: { rows: Rows<{ id: number }> }) {
  if (!dropped.value || clearedThrough.value) return null;
  return <div class="dropped">{t('{0} older rows are no longer kept.', countText(dropped.value))}</div>;
}

export function Empty({ icon, title, children }: { icon: string; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** What a panel shows until there is a page. */
export function NoPage({ icon, about }: { icon: string; about: string }) {
  if (browser.value.state === 'starting')
    return <Empty icon="loading codicon-modifier-spin" title={t('Starting the browser')} />;
  return (
    <Empty icon={icon} title={t('No page is open.')}>
      <p>{about}</p>
      <div class="buttons">
        <Button primary label={t('Open URL…')} onClick={() => act('command', { name: 'openUrl' })} />
        {canRun('attachBrowser') && (
          <Button label={t('Attach to Browser…')} onClick={() => act('command', { name: 'attachBrowser' })} />
        )}
      </div>
    </Empty>
  );
}

export function NoMatches({ hidden, onReset }: { hidden: number; onReset(): void }) {
  return (
    <Empty icon="filter" title={t('The filters hide all {0} rows.', countText(hidden))}>
      <Button label={t('Reset Filters')} onClick={onReset} />
    </Empty>
  );
}

interface TabsProps<Name extends string> {
  names: [Name, string][];
  current: Name;
  onChange(name: Name): void;
}

export function Tabs<Name extends string>({ names, current, onChange }: TabsProps<Name>) {
  const step = (event: KeyboardEvent) => {
    const by = { ArrowRight: 1, ArrowLeft: names.length - 1 }[event.key];
    if (!by) return;
    const index = (names.findIndex(([name]) => name === current) + by) % names.length;
    const next = (event.currentTarget as HTMLElement).children[index] as HTMLElement;
    next.focus();
    next.click();
  };
  return (
    <div class="tabs" role="tablist" onKeyDown={step}>
      {names.map(([name, label]) => (
        <button
          type="button"
          role="tab"
          key={name}
          aria-selected={name === current}
          tabIndex={name === current ? 0 : -1}
          onClick={() => onChange(name)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** Marks a line as a server's. */
export function ServerTag({ name }: { name: string }) {
  return (
    <span class="tag server" title={name}>
      <Icon name="server" label={t('Server')} />
      {name.length > 24 ? `${name.slice(0, 23)}…` : name}
    </span>
  );
}
