import fs from 'node:fs';
import path from 'node:path';
import { PNG } from 'pngjs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startDisplay } from '../../scripts/setup/display';
import { sleep } from '../../src/base/async';
import { eventually, zoomedProfile } from '../support/browsers';
import { OFFLINE_ARGS, startEngine, temporaryFolder } from '../support/engine';
import { removeFolder } from '../support/offline';
import { startSite } from '../support/site';

const WINDOW = [...OFFLINE_ARGS, '--window-position=0,0', '--window-size=1000,700'];
const GREEN = '0,128,0';

describe.runIf(process.platform === 'linux')('a browser with a window', () => {
  let display, screen, site;
  let posts = 0;
  beforeAll(async () => {
    screen = temporaryFolder();
    display = await startDisplay(screen);
    for (const [name, value] of Object.entries(display.env)) vi.stubEnv(name, value);
    site = await startSite({
      '/login':
        '<form method=post action=/in><input name=username><input name=password type=password><button>Go</button></form>',
      '/in': (_request, response) =>
        response
          .writeHead(200, { 'content-type': 'text/html' })
          .end(
            `<title>In ${++posts}</title><body style="background:green"><a href="#" onclick="location.reload()">Again</a>`,
          ),
      '/report.csv': (_request, response) =>
        response.writeHead(200, { 'content-disposition': 'attachment' }).end('a,b'),
    });
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await Promise.all([display.stop(), site.close()]);
    fs.rmSync(screen, { recursive: true });
  });

  function engineWith(profile = undefined) {
    const web = startEngine({
      headless: undefined,
      args: [...WINDOW, ...(profile ? [`--user-data-dir=${profile}`] : [])],
    });
    onTestFinished(async () => {
      await web.stop();
      if (profile) await removeFolder(profile);
    }, 30_000);
    return web;
  }

  /** What the X display shows in the page's left half, and below the toolbar's icons where bubbles open. */
  function onScreen() {
    const xwd = fs.readFileSync(path.join(screen, 'Xvfb_screen0'));
    const [pixels, row] = [xwd.readUInt32BE(0) + xwd.readUInt32BE(76) * 12, xwd.readUInt32BE(48)];
    const at = (x, y) => [2, 1, 0].map((channel) => xwd[pixels + y * row + x * 4 + channel]).join();
    return at(100, 600) !== GREEN ? 'another page' : at(750, 250) === GREEN ? 'the page' : 'a bubble';
  }

  async function logIn(web) {
    await web.text('navigate', { url: site.url('/login') });
    const fields = ['username', 'password'].map((name) => ({ selector: `[name=${name}]`, value: 'admin' }));
    await web.text('fill', { fields, submit: true });
  }

  test('a profile that the user chose keeps its password bubble, and doctor warns of it', async () => {
    const web = engineWith(temporaryFolder());
    await logIn(web);
    await eventually(onScreen).toBe('a bubble');
    expect(await web.text('health_check')).toContain('warns of leaked passwords');
  });

  test('in our own profile nothing covers the page after a login, and a reload asks nothing', async () => {
    const web = engineWith();
    await logIn(web);
    await eventually(onScreen).toBe('the page');
    // No event says that a bubble will not come.
    await sleep(1500);
    expect(onScreen()).toBe('the page');
    const next = `In ${posts + 1}`;
    await web.text('click', { selector: 'a' });
    await eventually(() => web.evaluate('document.title')).toBe(next);
  });

  test('keys, a dialog, a download and a screenshot work in a tab that is not in front, at a zoom of 125%', async () => {
    const web = engineWith(zoomedProfile());
    const { tab_id } = await web.data('navigate', {
      url: site.url(
        site.add(`<input><button onclick="document.title = confirm('Sure?')">Ask</button><a href=/report.csv>Save</a>
        <div style="margin:1500px 300px;width:40px;height:40px;background:green"></div>`),
      ),
    });
    await web.text('tabs', { action: 'open', url: site.url('/login') });
    await web.text('keyboard_action', { tab_id, action_type: 'type', text: 'né', target_selector: 'input' });
    const { images } = await web.dispatch('screenshot', { tab_id, selector: 'div' });
    const { width, data } = PNG.sync.read(Buffer.from(images[0].data, 'base64'));
    expect([width, data.subarray(164, 167).join()]).toEqual([40, GREEN]);
    expect(await web.text('click', { tab_id, selector: 'button' })).toContain('Sure?');
    await web.text('handle_dialog', { tab_id, action: 'accept' });
    const read = async () =>
      (await web.data('execute_js', { tab_id, code: 'document.title + document.querySelector("input").value' })).result;
    await eventually(read).toBe('truené');
    await web.text('click', { tab_id, selector: 'a' });
    await eventually(() => fs.readdirSync(path.join(web.runtime.outputFolder, 'downloads'))).toEqual(['report.csv']);
  });
});
