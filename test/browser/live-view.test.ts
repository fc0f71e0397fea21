import { afterAll, expect, test } from 'vitest';
import { eventually, zoomedProfile } from '../support/browsers';
import { MODE, useEngine } from '../support/engine';
import { removeFolder } from '../support/offline';
import { usePanels } from '../support/ui';

// Live View in `web-debug ui`, on a page that is zoomed to 125%. The editor's suites cover the rest.
const profile = zoomedProfile(1.25);
afterAll(() => removeFolder(profile));
const web = useEngine({ args: [...MODE.args, `--user-data-dir=${profile}`] });
const open = usePanels(web);

const CORNER = `<button id="corner" style="position: fixed; left: 70%; top: 70%; width: 4%; height: 4%"
  onclick="document.title = 'Hit'"></button>`;

async function showCorner() {
  await web.open(CORNER);
  const viewer = await open('live');
  const picture = viewer.frame.locator('.screen img');
  const width = await web.evaluate('innerWidth');
  const shownWidth = () => picture.evaluate(({ style }) => parseFloat(style.getPropertyValue('--width')));
  await eventually(shownWidth).toBeCloseTo(width, -1);
  const click = async () => {
    const box = await picture.boundingBox();
    await picture.click({ position: { x: box.width * 0.72, y: box.height * 0.72 } });
  };
  return { ...viewer, click };
}

test('a click lands where it was aimed', async () => {
  const { click } = await showCorner();
  expect(await web.evaluate('devicePixelRatio')).toBe(1.25);
  await click();
  await eventually(() => web.evaluate('document.title')).toBe('Hit');
});

test('a picked element and its comment are read by an outside agent, or copied for it', async () => {
  const { frame, click, clipboard } = await showCorner();
  await frame.getByLabel('Pick Element', { exact: true }).click();
  await frame.locator('.screen.picking').waitFor();
  await click();
  await frame.getByLabel('Comment on #corner').fill('Has no label');
  const listed = () => web.text('tabs', {}, { caller: { id: 'outside', label: 'Outside' } });
  await eventually(listed).toMatch(/The user picked in tab \d+:\n1\. selector: #corner\n.*"Has no label"/);
  await frame.getByRole('button', { name: 'Copy for Agent' }).click();
  await eventually(clipboard).toMatch(/#corner.*Has no label/s);
  await eventually(listed).not.toContain('picked');
});
