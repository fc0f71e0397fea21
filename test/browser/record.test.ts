import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const web = useEngine(
  {},
  { '/api': (_request, response) => response.writeHead(500).end('<b>Locked</b> token=k9x7f3a1b2c4d5e6') },
);
const inWorkspace = (name) => path.join(web.workspace, name);

/** Red until the recording has a red frame, since the browser skips frames on a busy machine. */
async function recordFlicker(file) {
  await web.open(`<button onclick="document.body.style.background = 'red'">Flash</button>`);
  await web.text('record', { action: 'start', path: file });
  await web.text('click', { selector: 'button' });
  const { frames } = web.runtime.tabs.current(web.caller).state.video;
  const lastIsRed = () =>
    web.evaluate(`const image = new Image();
      image.src = 'data:image/jpeg;base64,${frames.findLast(({ data }) => data).data}';
      await image.decode();
      (${isRed})(image, 600, 400)`);
  await expect.poll(lastIsRed, { timeout: 20_000 }).toBe(true);
  await web.evaluate(`await new Promise((resolve) => setTimeout(resolve, 300)); document.body.style.background = ''`);
  await web.text('screenshot');
}

/** The colour in the middle of a picture or a video's frame. Runs in the page. */
function isRed(source, x, y) {
  const context = new OffscreenCanvas(1, 1).getContext('2d');
  context.drawImage(source, x, y, 1, 1, 0, 0, 1, 1);
  const [red, green] = context.getImageData(0, 0, 1, 1).data;
  return red > 200 && green < 60;
}

test('the video plays in Chrome, and the filmstrip shows the flicker', async () => {
  await recordFlicker('flash.webm');
  const { data, images, text } = await web.dispatch('record', { action: 'stop' });
  expect(text).toMatch(/^Saved [\d.]+ s to .*flash\.webm\nThe picture changed \d+ times/);
  web.site.routes['/flash.webm'] = (_request, response) => response.end(fs.readFileSync(inWorkspace('flash.webm')));
  await web.open(`<video muted></video><img src="data:image/jpeg;base64,${images[0].data}">`);
  const seen =
    await web.evaluate(`const isRed = ${isRed}, video = document.querySelector('video'), strip = document.images[0];
    await strip.decode();
    video.src = URL.createObjectURL(await (await fetch('/flash.webm')).blob());
    await video.play();
    await new Promise((resolve) => (video.onended = resolve));
    const cells = [200, 560].flatMap((y) => [100, 700, 1300].map((x) => isRed(strip, x, y)));
    ({ width: video.videoWidth, red: cells.indexOf(true) })`);
  expect(seen.width).toBe(1280);
  expect(seen.red).toBeGreaterThan(0);
  const [from, to] = data.filmstrip_ms.slice(seen.red);
  // A seek to a frame's very start may show the one before, and the picture follows the seek a moment later.
  for (const [ms, red] of [
    [0, false],
    [(from + to) / 2, true],
    [to + 400, false],
  ]) {
    await web.evaluate(`document.querySelector('video').currentTime = ${ms / 1000}`);
    const shown = () => web.evaluate(`(${isRed})(document.querySelector('video'), 600, 400)`);
    await expect.poll(shown, { timeout: 15_000 }).toBe(red);
  }
});

test('a file that cannot be written keeps the recording, which can be a GIF', async () => {
  await recordFlicker();
  fs.writeFileSync(inWorkspace('taken'), '');
  expect(await web.failure('record', { action: 'start' })).toContain('being recorded already');
  expect(await web.failure('record', { action: 'stop', path: 'flash.mp4' })).toContain('.webm');
  expect(await web.failure('record', { action: 'stop', path: 'taken/flash.gif' })).toContain('The recording is kept');
  await web.text('record', { action: 'stop', path: 'flash.gif' });
  const base64 = fs.readFileSync(inWorkspace('flash.gif'), 'base64');
  const frames =
    await web.evaluate(`const decoder = new ImageDecoder({ type: 'image/gif', data: await (await fetch('data:;base64,${base64}')).arrayBuffer() });
    await decoder.tracks.ready; await decoder.completed; decoder.tracks[0].frameCount`);
  expect(frames).toBeGreaterThan(2);
  expect(await web.failure('record', { action: 'stop' })).toContain('is not being recorded');
});

test('a recording that reaches its limit ends, and keeps what it has', async () => {
  await recordFlicker();
  const { screencast, video } = web.runtime.tabs.current(web.caller).state;
  for (let x = 0; x < 5000; x++) screencast.pointer.emit({ type: 'mouseMoved', x, y: 0 });
  expect(video.endedBy).toBe('2000 frames');
  expect(web.runtime.tabs.current(web.caller).streaming).toBe(false);
  video.frames.length = 20;
  expect(await web.text('record', { action: 'stop' })).toContain('It ended at its limit of 2000 frames.');
});

test('a recording ends with the replay or the caller that began it', async () => {
  await web.open('<button>Go</button>');
  await web.text('click', { selector: 'button' });
  await web.text('flow', { action: 'save', name: 'go' });
  const tab = web.runtime.tabs.current(web.caller);
  const abort = new AbortController();
  const listener = web.runtime.flows.progress.on(() => abort.abort());
  await web.failure('flow', { action: 'replay', name: 'go', record: true }, { signal: abort.signal });
  listener.dispose();
  await expect.poll(() => [tab.state.video, tab.streaming]).toEqual([undefined, false]);

  const caller = { id: 'other', label: 'Other' };
  await web.text('record', { action: 'start', tab_id: tab.id }, { caller });
  web.runtime.release(caller);
  expect([tab.state.video, tab.streaming]).toEqual([undefined, false]);
});

test('a replay records itself, and a bug report holds it all, masked and as text', async () => {
  const script = `document.querySelector('button').onclick = async () => {\n  await fetch('/api');\n  missing.total;\n};\n`;
  fs.writeFileSync(inWorkspace('pay.js'), (web.site.routes['/pay.js'] = script));
  await web.open('<button>Pay</button><script src="/pay.js"></script>');
  await web.text('click', { selector: 'button' });
  await web.text('flow', { action: 'save', name: 'pay' });
  const replay = await web.dispatch('flow', { action: 'replay', name: 'pay', record: 'pay.webm' });
  expect(replay.text).toMatch(/^Failed[^]*Saved [\d.]+ s to .*pay\.webm/);
  expect(replay.images).toHaveLength(1);

  expect(await web.text('flow', { action: 'export', name: 'pay', path: 'pay.html' })).toMatch(
    /^Failed.*\nWrote pay\.html/,
  );
  await web.text('navigate', { url: 'pay.html' });
  const { text, bold, picture } = await web.evaluate(
    `({ text: document.body.innerText, bold: document.querySelectorAll('b').length, picture: document.images[0].naturalWidth })`,
  );
  for (const part of [
    'click button "Pay" (failed)',
    'pay.js:3:3',
    'missing.total;',
    '500',
    '<b>Locked</b> token=[masked]',
  ])
    expect(text).toContain(part);
  expect(fs.readFileSync(inWorkspace('pay.html'), 'utf8')).not.toContain('k9x7f3a1b2c4d5e6');
  expect([bold, picture > 0]).toEqual([0, true]);
});
