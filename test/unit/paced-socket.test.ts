import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { listenInTurns } from '../../src/cdp/paced-socket';

test('a burst arrives whole, in order and before the close, and other work runs in between', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const sent = Array.from({ length: 20 }, (_, index) => String(index));
  server.on('connection', (socket) => {
    sent.forEach((text) => socket.send(text));
    socket.close(1000);
  });
  const [heard, turns] = [[], new Set()];
  let turn = 0;
  const ticking = setInterval(() => turn++, 1);
  onTestFinished(() => clearInterval(ticking));
  const code = await new Promise((close) =>
    listenInTurns(new WebSocket(`ws://127.0.0.1:${server.address().port}`), {
      message(text) {
        heard.push(text);
        turns.add(turn);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6);
      },
      close,
    }),
  );
  expect([heard, code]).toEqual([sent, 1000]);
  expect(turns.size).toBeGreaterThanOrEqual(sent.length - 1);
});
