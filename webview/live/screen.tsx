import { signal } from '@preact/signals';
import { useEffect, useRef } from 'preact/hooks';
import type { LiveFrame, LiveInput } from '../../src/protocol/live';
import { act, report, request, saved } from '../ui/host';
import { openMenu } from '../ui/menu';
import { classes, t } from '../ui/text';

const BUTTONS = ['left', 'middle', 'right', 'back', 'forward'] as const;
const RESIZE_DEBOUNCE_MS = 120;

export const frame = signal<LiveFrame | undefined>(undefined);
export const fitsPanel = saved('fit', false);

const modifiersOf = (event: MouseEvent | KeyboardEvent) =>
  Number(event.altKey) | (Number(event.ctrlKey) << 1) | (Number(event.metaKey) << 2) | (Number(event.shiftKey) << 3);
let lastPress = { x: 0, y: 0 };

async function send(input: LiveInput): Promise<void> {
  const menu = await request('input', input).catch(report);
  if (!menu) return;
  const items = menu.options.map((option, index) => ({
    ...option,
    current: index === menu.selected,
    run: () => act('choose', { index }),
  }));
  openMenu(items, lastPress);
}

/** Mouse moves and wheel events come faster than a remote page handles them, so pending ones are coalesced. */
let [waiting, busy]: [LiveInput | undefined, boolean] = [undefined, false];
function sendMerged(input: LiveInput): void {
  if (input.kind === 'wheel' && waiting?.kind === 'wheel') {
    waiting = { ...input, deltaX: input.deltaX + waiting.deltaX, deltaY: input.deltaY + waiting.deltaY };
  } else if (waiting?.kind !== 'wheel') waiting = input;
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
function sendNow(input: LiveInput): void {
  if (waiting) void send(waiting);
  waiting = undefined;
  void send(input);
}

function pointOf(event: MouseEvent, image: Element) {
  const box = image.getBoundingClientRect();
  const scale = (frame.value?.width ?? 0) / box.width;
  return { x: (event.clientX - box.left) * scale, y: (event.clientY - box.top) * scale, modifiers: modifiersOf(event) };
}

function onKey(event: KeyboardEvent, picking: boolean): void {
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
  if (key === 'Escape' && picking) return down ? act('command', { name: 'pickElement' }) : undefined;
  if (key === 'F5' || shortcut === 'r') return down ? act('go', { action: 'reload' }) : undefined;
  const forward = () => sendNow({ kind: 'key', down, key, code, keyCode, modifiers: modifiersOf(event) });
  if (down && (shortcut === 'c' || shortcut === 'x')) request('copySelection', {}).then(forward, report);
  else forward();
}

/** Pasted and composed text arrives in the field, and is passed on whole. */
function onText({ currentTarget, isComposing }: { currentTarget: HTMLTextAreaElement; isComposing?: boolean }): void {
  if (isComposing || !currentTarget.value) return;
  sendNow({ kind: 'text', text: currentTarget.value });
  currentTarget.value = '';
}

/** The streamed page. A hidden textarea has the focus, so that input methods and pasting work. */
export function Screen({ picking }: { picking: boolean }) {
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

  const onMouse = (type: 'mousePressed' | 'mouseReleased' | 'mouseMoved') => (event: MouseEvent) => {
    if (!image.current) return;
    const { buttons, detail: clickCount } = event;
    const held = buttons & 1 ? 'left' : 'none';
    const button = type === 'mouseMoved' ? held : (BUTTONS[event.button] ?? 'none');
    (type === 'mouseMoved' ? sendMerged : sendNow)({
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
      sendMerged({
        kind: 'wheel',
        deltaX: event.deltaX * unit,
        deltaY: event.deltaY * unit,
        ...pointOf(event, image.current),
      });
  };

  const shown = frame.value;
  return (
    <div ref={area} class={classes('screen', picking && 'picking')}>
      <textarea
        ref={keys}
        class="keys"
        aria-label={t('The page. Keys go to it; Shift+Escape leaves it.')}
        onKeyDown={(event) => onKey(event, picking)}
        onKeyUp={(event) => onKey(event, picking)}
        onInput={onText}
        onCompositionEnd={onText}
      />
      {shown && (
        <img
          ref={image}
          src={`data:image/jpeg;base64,${shown.data}`}
          alt={t('The page')}
          style={{ '--ratio': String(shown.width / shown.height) }}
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
