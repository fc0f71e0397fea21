import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createLogger } from '../../src/base/log';
import { Connection } from '../../src/cdp/connection';
import { openSocket } from '../../src/cdp/transport';

/** The floor: the fewest protocol commands that do each thing, with no server, no checks and no report. */
export async function rawCdp({ chrome, folder, domains = ['Page', 'Runtime', 'Network'] }) {
  const flags = [
    '--headless',
    '--no-first-run',
    '--no-startup-window',
    '--remote-debugging-port=0',
    `--user-data-dir=${fs.mkdtempSync(path.join(folder, 'raw-'))}`,
  ];
  const child = spawn(chrome, flags, { stdio: ['ignore', 'ignore', 'pipe'] });
  const url = await new Promise((resolve) =>
    child.stderr.on('data', (data) => /ws:\S+/.test(data) && resolve(/ws:\S+/.exec(data)[0])),
  );
  const connection = await Connection.open(
    await openSocket(url, { timeout: 10_000 }),
    createLogger('off', console.error),
  );
  const { targetId } = await connection.root.send('Target.createTarget', { url: 'about:blank' });
  const page = connection.session(
    (await connection.root.send('Target.attachToTarget', { targetId, flatten: true })).sessionId,
  );
  const send = (method, params) => page.send(method, params, { timeout: 300_000 });
  await Promise.all([
    ...domains.map((domain) => send(`${domain}.enable`)),
    send('Emulation.setDeviceMetricsOverride', { width: 1280, height: 720, deviceScaleFactor: 1, mobile: false }),
  ]);

  const seen = { messages: [], requests: [] };
  page.on('Runtime.consoleAPICalled', ({ args }) => seen.messages.push(args[0].value));
  page.on('Network.responseReceived', ({ response }) => seen.requests.push(`${response.status} ${response.url}`));
  const evaluate = async (expression) =>
    (await send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true })).result.value;
  const text = (value = '') => ({ text: value, content: [] });
  return {
    async stop() {
      connection.root.post('Browser.close');
      await once(child, 'exit');
    },
    async navigate(address) {
      seen.messages = [];
      seen.requests = [];
      let watch;
      await Promise.all([
        new Promise((resolve) => (watch = page.on('Page.domContentEventFired', resolve))),
        send('Page.navigate', { url: address }),
      ]);
      watch.dispose();
      return text();
    },
    async snapshot() {
      const { nodes } = await send('Accessibility.getFullAXTree');
      return text(
        nodes
          .filter((node) => !node.ignored && node.role.value !== 'InlineTextBox')
          .map((node) => `${node.role.value} ${node.name?.value ?? ''}`)
          .join('\n'),
      );
    },
    async click({ id }) {
      const { x, y } = await evaluate(`document.getElementById('${id}').getBoundingClientRect().toJSON()`);
      await Promise.all(
        ['mousePressed', 'mouseReleased'].map((type) =>
          send('Input.dispatchMouseEvent', { type, x: x + 5, y: y + 5, button: 'left', clickCount: 1 }),
        ),
      );
      return text();
    },
    async fill(fields) {
      for (const { id, value } of fields) {
        await evaluate(`document.getElementById('${id}').select()`);
        await send('Input.insertText', { text: value });
      }
      return text();
    },
    evaluate: async (code) => text(String(await evaluate(code))),
    screenshot: async () => ({ text: '', content: [{ type: 'image', ...(await send('Page.captureScreenshot')) }] }),
    messages: async () => text(seen.messages.join('\n')),
    requests: async () => text(seen.requests.join('\n')),
  };
}
