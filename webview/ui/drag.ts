/** Reports how far the pointer has moved from where it went down, until it comes up. */
export function drag(start: PointerEvent, onMove: (x: number, y: number) => void): void {
  const element = start.currentTarget as HTMLElement;
  const ended = new AbortController();
  const { signal } = ended;
  start.preventDefault();
  element.setPointerCapture(start.pointerId);
  element.addEventListener('pointermove', (at) => onMove(at.clientX - start.clientX, at.clientY - start.clientY), {
    signal,
  });
  element.addEventListener('lostpointercapture', () => ended.abort(), { signal });
}
