import { expect, test } from 'vitest';

import { useEngine } from '../support/engine';

const engine = useEngine();

test('a stream that starts at any moment of a navigation delivers a frame', async () => {
  for (const event of ['Page.frameStartedLoading', 'Network.responseReceived', 'Page.frameNavigated']) {
    const tab = await engine.runtime.tabs.open(engine.caller);
    let stream;
    const frame = new Promise((resolve) => {
      tab.session.on(event, () => (stream ??= tab.state.screencast.watch({ width: 640, height: 640 }, resolve)));
    });
    await engine.open('<h1>Hello</h1>');
    expect(await frame).toMatchObject({ width: 1280, height: 720 });
    stream.dispose();
    expect(tab.streaming).toBe(false);
  }
});
