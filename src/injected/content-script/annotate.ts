import type { ContentScript } from '../../protocol/content-script';

let layer: HTMLElement | undefined;

export const annotate: ContentScript['annotate'] = (marks) => {
  layer?.remove();
  layer = undefined;
  if (!marks.length) return;
  layer = document.createElement('web-debug-marks');
  // As a popover it is drawn above modal dialogs too.
  layer.popover = 'manual';
  layer.style.cssText = 'all:initial;position:absolute;left:0;top:0;pointer-events:none';
  const root = layer.attachShadow({ mode: 'closed' });
  for (const { x, y, width, height, label } of marks) {
    const frame = root.appendChild(document.createElement('div'));
    frame.style.cssText = `position:absolute;left:${x}px;top:${y}px;width:${width}px;height:${height}px;outline:1px solid #d6006c`;
    const tag = frame.appendChild(document.createElement('div'));
    tag.style.cssText = `position:absolute;top:${y < 12 ? 0 : -12}px;padding:0 2px;font:bold 11px/12px monospace;color:#fff;background:#d6006c`;
    tag.textContent = label;
  }
  document.documentElement.append(layer);
  layer.showPopover();
};
