import fs from 'node:fs';
import path from 'node:path';
import { PNG } from 'pngjs';
import { afterAll, describe, expect, test } from 'vitest';
import { eventually, zoomedProfile } from '../support/browsers';
import { MODE, useEngine } from '../support/engine';
import { removeFolder } from '../support/offline';

const [RED, BLUE, WHITE] = ['255,0,0', '0,0,255', '255,255,255'];
const TALL = `<body style="margin:0"><div style="height:1000px;background:red"></div>
  <div id=blue style="margin-left:200px;width:101px;height:85px;background:blue"></div><div style="height:915px"></div>`;

function decode(bytes) {
  const { width, height, data } = PNG.sync.read(bytes);
  return { size: [width, height], at: (x, y) => data.subarray((y * width + x) * 4, (y * width + x) * 4 + 3).join() };
}

describe.each([1.25, 0.8])('at a page zoom of %d', (zoom) => {
  const profile = zoomedProfile(zoom);
  afterAll(() => removeFolder(profile));
  const t = useEngine({ args: [...MODE.args, `--user-data-dir=${profile}`] });
  async function shoot(args = {}) {
    const { images, data, text } = await t.dispatch('screenshot', args);
    expect(images, text).toHaveLength(1);
    const picture = decode(Buffer.from(images[0].data, 'base64'));
    expect(picture.size).toEqual([data.width, data.height]);
    return picture;
  }

  test('screenshots show the region that was asked for, in CSS pixels', async () => {
    await t.open(TALL);
    await t.evaluate('scrollTo(0, 900)');
    const view = await shoot();
    expect(view.size).toEqual([1280 / zoom, 720 / zoom]);
    expect([view.at(205, 97), view.at(205, 103), view.at(195, 103)]).toEqual([RED, BLUE, WHITE]);
    const clip = await shoot({ clip: { x: 200, y: 90, width: 20, height: 20 } });
    expect([clip.size, clip.at(5, 7), clip.at(5, 13)]).toEqual([[20, 20], RED, BLUE]);
    const element = await shoot({ selector: '#blue', path: 'blue.png' });
    expect([element.size, element.at(1, 1), element.at(99, 83)]).toEqual([[101, 85], BLUE, BLUE]);
    expect(decode(fs.readFileSync(path.join(t.workspace, 'blue.png'))).size[0]).toBe(Math.round(101 * zoom));
    const full = await shoot({ full_page: true });
    expect([full.size[1], full.at(205, 995), full.at(205, 1005), full.at(205, 1090)]).toEqual([2000, RED, BLUE, WHITE]);
    expect((await shoot({ width: 800, height: 600 })).size).toEqual([800, 600]);
    expect(await t.text('health_check')).toContain(`zoomed to ${zoom * 100}%`);
  });

  test('the full page of an app shell is as wide as its viewport', async () => {
    await t.open(`<body style="margin:0"><div style="height:100vh;overflow:auto">
      <div style="height:1500px;background:red"></div><div style="height:100px;background:blue"></div></div>`);
    const full = await shoot({ full_page: true });
    expect([full.size, full.at(5, 1595)]).toEqual([[1280 / zoom, 1600], BLUE]);
  });

  test('clicks land on an element, at a point, and in frames of this site and another', async () => {
    const button = (name) =>
      `<button id=${name} style="position:absolute;left:240px;top:120px;width:12px;height:12px;padding:0" onclick="top.postMessage(id, '*')"></button>`;
    const frame = (url) => `<iframe style="margin:160px 0 0 90px;width:300px;height:200px" src="${url}"></iframe>`;
    await t.open(`<script>hits = []; onmessage = ({ data }) => hits.push(data)</script>${button('own')}
      ${frame(t.site.url(t.site.add(button('same'))))}${frame(t.site.crossUrl(t.site.add(button('cross'))))}`);
    for (const args of [{ selector: '#own' }, { x: 246, y: 126 }, { selector: '#same' }, { selector: '#cross' }])
      await t.text('click', args);
    await eventually(() => t.evaluate('hits')).toEqual(['own', 'own', 'same', 'cross']);
  });

  test('an emulated viewport is in CSS pixels, as is a phone', async () => {
    await t.open(`<meta name=viewport content="width=device-width">${TALL}`);
    await t.text('emulate', { device: 'Pixel 8' });
    await eventually(() => t.evaluate('innerWidth')).toBe(412);
    const element = await shoot({ selector: '#blue' });
    expect([element.size, element.at(1, 1), element.at(99, 83)]).toEqual([[101, 85], BLUE, BLUE]);
    await t.text('emulate', { reset: true, viewport: '600x400' });
    await eventually(() => t.evaluate('[innerWidth, innerHeight]')).toEqual([600, 400]);
  });
});
