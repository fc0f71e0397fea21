import type { Tab, Viewport } from '../browser/tab';

/** The browser's zoom of a page, such as 1.25: device-independent pixels for each CSS pixel. It is kept by host name. */
export async function pageZoom(tab: Tab): Promise<number> {
  return (await tab.session.send('Page.getLayoutMetrics')).cssVisualViewport.zoom ?? 1;
}

/** Sets a viewport whose size is in CSS pixels, whatever the page zoom, and returns that zoom. */
export async function setCssViewport(tab: Tab, viewport: Viewport): Promise<number> {
  // This comes first because a mobile viewport, which may be in force, ignores the zoom.
  await tab.setViewport(viewport);
  const zoom = viewport.mobile ? 1 : await pageZoom(tab);
  if (zoom === 1 || tab.viewport !== viewport) return zoom;
  const { width, height, deviceScaleFactor } = viewport;
  // The zoom is a float, so 800 * 1.1 comes out a little over 880.
  const zoomed = (length: number) => Math.ceil(length * zoom - 0.01);
  await tab.setViewport({
    ...viewport,
    width: zoomed(width),
    height: zoomed(height),
    deviceScaleFactor: deviceScaleFactor / zoom,
  });
  return zoom;
}
