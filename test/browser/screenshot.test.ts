import fs from 'node:fs';
import path from 'node:path';
import { PNG } from 'pngjs';
import { expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const t = useEngine();
const [RED, BLUE, WHITE] = ['255,0,0', '0,0,255', '255,255,255'];
const block = (color, style) => `<div id="${color}" style="background:${color};${style}"></div>`;
const page = (body) => t.open(`<body style="margin:0">${body}`);

function decode(bytes) {
  const { width, height, data } = PNG.sync.read(bytes);
  return {
    size: [width, height],
    data,
    at: (x, y) =>
      data
        .subarray((y * width + x) * 4)
        .subarray(0, 3)
        .join(),
  };
}

async function shoot(args = {}) {
  const { images, data, text } = await t.dispatch('screenshot', args);
  expect(images, text).toHaveLength(1);
  const picture = decode(Buffer.from(images[0].data, 'base64'));
  expect(picture.size).toEqual([data.width, data.height]);
  return { ...picture, text };
}

test('the viewport as it is scrolled, an element, a clip and the full page', async () => {
  await page(block('red', 'height:1000px') + block('blue', 'height:900px;width:200px'));
  await t.evaluate('scrollTo(0, 900)');
  const view = await shoot();
  expect([view.size, view.at(5, 95), view.at(5, 105), view.at(300, 105)]).toEqual([[1280, 720], RED, BLUE, WHITE]);
  const clip = await shoot({ clip: { x: 0, y: 90, width: 20, height: 20 } });
  expect([clip.size, clip.at(5, 5), clip.at(5, 15)]).toEqual([[20, 20], RED, BLUE]);
  const element = await shoot({ selector: '#blue' });
  expect([element.size, element.at(0, 0), element.at(199, 899)]).toEqual([[200, 900], BLUE, BLUE]);
  const full = await shoot({ full_page: true });
  expect([full.size[1], full.at(5, 5), full.at(5, 1895)]).toEqual([1900, RED, BLUE]);
});

test('an element in a cross-site frame', async () => {
  const inner = t.site.crossUrl(t.site.add(block('red', 'width:50px;height:40px')));
  await t.text('navigate', {
    url: t.site.url(t.site.add(`<iframe style="margin:1500px 100px" src="${inner}"></iframe>`)),
    wait_until: 'load',
  });
  const { size, at } = await shoot({ selector: '#red' });
  expect([size, at(1, 1), at(48, 38)]).toEqual([[50, 40], RED, RED]);
});

test('width and height are capped, and last only for the picture', async () => {
  await page(`<style>@media (max-width: 500px) { html { background: blue } }</style>`);
  expect((await shoot({ width: 2560, height: 1440 })).size).toEqual([1440, 960]);
  const narrow = await shoot({ width: 400 });
  expect([narrow.size, narrow.at(9, 9)]).toEqual([[400, 720], BLUE]);
  expect(await t.evaluate('innerWidth')).toBe(1280);
});

test('a 20,000 px page is capped inline, and saved whole', { timeout: 120_000 }, async () => {
  await page(block('red', 'height:19990px') + block('blue', 'height:10px'));
  const { size, text } = await shoot({ full_page: true, path: 'shots/tall.png', timeout: 100_000 });
  expect(Math.max(...size)).toBeLessThanOrEqual(2000);
  expect(text).toMatch(/at 0\.\d+ of the page's CSS pixels\.\nIt shows the top \d+ of 20000 px/);
  const saved = decode(fs.readFileSync(path.join(t.workspace, 'shots/tall.png')));
  expect([saved.size[1], saved.at(5, 19_995)]).toEqual([20_000, BLUE]);
});

test('on a dense display the picture is in CSS pixels, and the file in device pixels', async () => {
  await page(block('red', 'width:100px;height:100px'));
  const tab = t.runtime.tabs.current(t.caller);
  await tab.setViewport({ width: 1728, height: 1000, deviceScaleFactor: 2, mobile: false });
  const { size, at } = await shoot({ path: 'dense.png' });
  await tab.setViewport(tab.defaultViewport);
  expect([size, at(95, 95), at(105, 105)]).toEqual([[1728, 1000], RED, WHITE]);
  expect(decode(fs.readFileSync(path.join(t.workspace, 'dense.png'))).size).toEqual([3456, 2000]);
});

test('a picture too heavy as PNG becomes JPEG', async () => {
  await page(`<canvas id=c width=1280 height=700></canvas><script>const noise = new ImageData(1280, 700);
    noise.data.forEach((_, i) => noise.data[i] = i % 4 === 3 ? 255 : Math.random() * 255); c.getContext('2d').putImageData(noise, 0, 0)</script>`);
  const [image] = (await t.dispatch('screenshot')).images;
  expect([image.mimeType, image.data.slice(0, 4)]).toEqual(['image/jpeg', '/9j/']);
  expect(image.data.length).toBeLessThanOrEqual(1_000_000);
});

test('annotate draws refs, and leaves nothing in the page', async () => {
  await page('<button style="margin:50px">Go</button>');
  const before = await t.evaluate('document.documentElement.outerHTML');
  expect((await shoot({ annotate: true })).at(51, 39)).toBe('214,0,108');
  expect(await t.evaluate('document.documentElement.outerHTML')).toBe(before);
});

test('a tab in the background is captured as it is now, and stays there', async () => {
  await page(block('red', 'height:100px'));
  const { tab_id } = await t.data('read_page');
  const front = await t.data('tabs', { action: 'open' });
  await t.text('execute_js', { tab_id, code: 'red.style.background = "blue"' });
  const sent = [];
  const trace = t.runtime.browsers.browser.link.connection.traced.on(({ method }) => sent.push(method));
  expect((await shoot({ tab_id })).at(5, 5)).toBe(BLUE);
  await t.text('read_page', { tab_id });
  trace.dispose();
  expect(sent).toContain('Page.captureScreenshot');
  expect(sent.filter((method) => /bringToFront|activateTarget/.test(method))).toEqual([]);
  await t.text('tabs', { action: 'close', tab_id: front.tab_id });
});

test.each([
  [{ path: '../out.png' }, /^E_DENIED: .*outside the workspace/],
  [{ path: '.git/hooks/x.png' }, /^E_DENIED/],
  [{ path: 'package.json' }, /^E_INVALID_ARGS: .*\.png/],
  [{ selector: 'p' }, /^E_NOT_INTERACTABLE: p is hidden/],
  [{ selector: 'p', full_page: true }, /^E_INVALID_ARGS/],
])('%j is refused', async (args, error) => {
  await page('<p hidden>x</p>');
  expect(await t.failure('screenshot', args)).toMatch(error);
});
