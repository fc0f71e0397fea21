import { signal } from '@preact/signals';
import { useEffect, useRef } from 'preact/hooks';
import type { LiveInput } from '../../src/protocol/live';
import { act, browser, report, request, saved } from '../ui/host';
import { openMenu } from '../ui/menu';
import { classes, t } from '../ui/text';
import { focusPage, frame, valuePicker } from './state';

const BUTTONS = ['left', 'middle', 'right', 'back', 'forward'] as const;
const RESIZE_DEBOUNCE_MS = 120;
/** How long after a key or a click the keyboard goes along to a popup, or back to its opener. */
const KEYBOARD_FOLLOWS_MS = 10_000;
const IS_MAC = /Mac|iP(ad|hone)/.test(navigator.userAgent);

export const fitsPanel = saved('fit', false);
/** The picture's size, as a share of the page's. */
export const shownScale = signal<number | undefined>(undefined);

const modifiersOf = (event: MouseEvent | KeyboardEvent) =>
  Number(event.altKey) | (Number(event.ctrlKey) << 1) | (Number(event.metaKey) << 2) | (Number(event.shiftKey) << 3);
let lastPress = { x: 0, y: 0 };
let lastUse: { tabId: number; time: number } | undefined;

/** Input belongs to the tab whose picture was on screen when it was given. */
interface Addressed {
  tabId: number;
  input: LiveInput;
}

async function send(addressed: Addressed): Promise<void> {
  const { tabId } = addressed;
  const popup = await request('input', addressed).catch(report);
  if (!popup) return;
  if (!('options' in popup)) return void (valuePicker.value = { ...popup, tabId });
  const items = popup.options.map(({ index, ...option }) => ({
    ...option,
    current: index === popup.selected,
    run: () => act('choose', { tabId, choice: index }),
  }));
  openMenu(items, lastPress);
}

/** Mouse moves and wheel events come faster than a remote page handles them, so pending ones are coalesced. */
let [waiting, busy]: [Addressed | undefined, boolean] = [undefined, false];
function sendMerged(tabId: number, input: LiveInput): void {
  const earlier = waiting?.tabId === tabId ? waiting.input : undefined;
  if (input.kind === 'wheel' && earlier?.kind === 'wheel') {
    const sum = { ...input, deltaX: input.deltaX + earlier.deltaX, deltaY: input.deltaY + earlier.deltaY };
    waiting = { tabId, input: sum };
  } else if (earlier?.kind !== 'wheel') waiting = { tabId, input };
  if (!busy) void drain();
}
async function drain(): Promise<void> {
  for (busy = true; waiting;) {
    const next = waiting;
    waiting = undefined;
    await send(next);
  }
  busy = false;
}
function sendNow(tabId: number, input: LiveInput): void {
  lastUse = { tabId, time: performance.now() };
  if (waiting) void send(waiting);
  waiting = undefined;
  void send({ tabId, input });
}

function pointOf(event: MouseEvent, image: Element) {
  const box = image.getBoundingClientRect();
  const scale = (frame.value?.width ?? 0) / box.width;
  return { x: (event.clientX - box.left) * scale, y: (event.clientY - box.top) * scale, modifiers: modifiersOf(event) };
}

function onKey(event: KeyboardEvent, tabId: number, picking: boolean): void {
  const { key, code, keyCode } = event;
  const shortcut = event.ctrlKey || event.metaKey ? key.toLowerCase() : '';
  const down = event.type === 'keydown';
  // IME composition, paste and Command Palette keys are not forwarded to the page.
  if (event.isComposing || keyCode === 229 || key === 'Dead' || key === 'F1' || shortcut === 'v' || shortcut === 'p')
    return;
  event.preventDefault();
  event.stopPropagation();
  if ((key === 'Escape' && event.shiftKey) || shortcut === 'l')
    return document.querySelector<HTMLElement>('.address')?.focus();
  if (key === 'Escape' && picking) return down ? act('pick', { tabId, purpose: 'chat' }) : undefined;
  if (key === 'F5' || shortcut === 'r') return down ? act('go', { tabId, action: 'reload' }) : undefined;
  const modifiers = modifiersOf(event);
  const forward = () => sendNow(tabId, { kind: 'key', down, key, code, keyCode, modifiers, isMac: IS_MAC });
  if (down && (shortcut === 'c' || shortcut === 'x')) request('copySelection', { tabId }).then(forward, report);
  else forward();
}

/** Whether the user was just working in this tab's popup or opener. Any other tab gets the keyboard only by a click. */
function inheritsKeyboard(tabId: number): boolean {
  if (!lastUse || performance.now() - lastUse.time > KEYBOARD_FOLLOWS_MS) return false;
  const openerOf = (id: number) => browser.value.tabs.find((tab) => tab.id === id)?.opener;
  return openerOf(tabId) === lastUse.tabId || openerOf(lastUse.tabId) === tabId;
}

/** Pasted and composed text arrives in the field, and is passed on whole. */
function onText(tabId: number, event: { currentTarget: HTMLTextAreaElement; isComposing?: boolean }): void {
  const { currentTarget: field, isComposing } = event;
  if (isComposing || !field.value) return;
  sendNow(tabId, { kind: 'text', text: field.value });
  field.value = '';
}

/**
 * The streamed page. A hidden textarea has the focus, so that input methods and pasting work. Give each tab its own
 * `key`, so that the focus does not pass from one to the next.
 */
export function Screen({ tabId, picking }: { tabId: number; picking: boolean }) {
  const shown = frame.value?.tabId === tabId ? frame.value : undefined;
  const hasPicture = shown !== undefined;
  const [area, image, keys] = [
    useRef<HTMLDivElement>(null),
    useRef<HTMLImageElement>(null),
    useRef<HTMLTextAreaElement>(null),
  ];
  const fit = fitsPanel.value;
  useEffect(() => {
    let timer: number | undefined;
    const observer = new ResizeObserver(([entry]) => {
      const [width, height] = [Math.floor(entry?.contentRect.width ?? 0), Math.floor(entry?.contentRect.height ?? 0)];
      const tell = () => request('resize', { width, height, scale: devicePixelRatio, fit }).catch(report);
      clearTimeout(timer);
      if (width > 0 && height > 0) timer = setTimeout(() => void tell(), timer ? RESIZE_DEBOUNCE_MS : 0);
    });
    if (area.current) observer.observe(area.current);
    return () => observer.disconnect();
  }, [fit]);
  useEffect(() => void (picking && keys.current?.focus()), [picking]);
  useEffect(() => {
    if (hasPicture && document.activeElement === document.body && inheritsKeyboard(tabId)) focusPage();
  }, [hasPicture]);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      shownScale.value = entry && shown && entry.contentRect.width / shown.width;
    });
    if (image.current) observer.observe(image.current);
    return () => observer.disconnect();
  }, [shown?.width]);

  const onMouse = (type: 'mousePressed' | 'mouseReleased' | 'mouseMoved') => (event: MouseEvent) => {
    if (!image.current) return;
    const { buttons, detail: clickCount } = event;
    const held = buttons & 1 ? 'left' : 'none';
    const button = type === 'mouseMoved' ? held : (BUTTONS[event.button] ?? 'none');
    (type === 'mouseMoved' ? sendMerged : sendNow)(tabId, {
      kind: 'mouse',
      type,
      button,
      buttons,
      clickCount,
      ...pointOf(event, image.current),
    });
    if (type !== 'mousePressed') return;
    event.preventDefault();
    lastPress = { x: event.clientX, y: event.clientY };
    keys.current?.focus();
  };
  const onWheel = (event: WheelEvent) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40;
    if (image.current)
      sendMerged(tabId, {
        kind: 'wheel',
        deltaX: event.deltaX * unit,
        deltaY: event.deltaY * unit,
        ...pointOf(event, image.current),
      });
  };

  return (
    <div ref={area} class={classes('screen', picking && 'picking')}>
      <textarea
        ref={keys}
        class="keys"
        aria-label={t('The page. Keys go to it; Shift+Escape leaves it.')}
        onFocus={() => document.querySelector<HTMLElement>('.dialog [data-first]')?.focus()}
        onKeyDown={(event) => hasPicture && onKey(event, tabId, picking)}
        onKeyUp={(event) => hasPicture && onKey(event, tabId, picking)}
        readOnly={!hasPicture}
        onInput={(event) => onText(tabId, event)}
        onCompositionEnd={(event) => onText(tabId, event)}
      />
      {shown && (
        <img
          ref={image}
          src={`data:image/jpeg;base64,${shown.data}`}
          alt={t('The page')}
          style={{ '--ratio': String(shown.width / shown.height), '--width': fit ? '100cqw' : `${shown.width}px` }}
          draggable={false}
          onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
          onMouseDown={onMouse('mousePressed')}
          onMouseUp={onMouse('mouseReleased')}
          onMouseMove={onMouse('mouseMoved')}
          onContextMenu={(event) => event.preventDefault()}
          onWheel={onWheel}
        />
      )}
      <span class="leave-hint badge">{t('Shift+Escape leaves the page')}</span>
    </div>
  );
}
