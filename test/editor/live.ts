import { expect } from 'vitest';
import { openPage, run, showPanel } from './window';

export const value = (code) => expect.poll(() => run(code));

export async function showPage(html) {
  await openPage(html);
  return showScreen();
}

/** Shows Live View, once it has the current tab. */
export async function showScreen() {
  const panel = await showPanel('live');
  const url = await run('location.href');
  await expect.poll(() => panel.getByLabel('Address').inputValue()).toBe(/http[^\s"]+/.exec(url)[0]);
  const screen = panel.locator('.screen img');
  /** Where an element's centre is, as shares of the viewport. It must be asked before the tab is taken over. */
  const locate = async (name) =>
    JSON.parse(
      await run(`const box = document.querySelector('#${name}, .${name}').getBoundingClientRect();
        ({ x: (box.x + box.width / 2) / innerWidth, y: (box.y + box.height / 2) / innerHeight, ratio: innerWidth / innerHeight })`),
    );
  /** Clicks the picture where the element is. */
  const click = async (element) => {
    const { x, y, ratio } = typeof element === 'string' ? await locate(element) : element;
    await expect.poll(() => screen.boundingBox().then(({ width, height }) => width / height)).toBeCloseTo(ratio, 1);
    const { width, height } = await screen.boundingBox();
    await screen.click({ position: { x: x * width, y: y * height } });
  };
  return { panel, screen, locate, click };
}
