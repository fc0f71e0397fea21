import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { useEngine } from '../support/engine';

const asked = [];
const web = useEngine(
  {},
  {
    '/search': (request, response) => {
      asked.push(request.url);
      response.end(`Results for ${request.url.split('=')[1]}`);
    },
    '/partitioned': (_request, response) =>
      response.setHeader('set-cookie', 'seat=7; Secure; Partitioned; SameSite=None').end('Set'),
  },
);
const monitor = (args) => web.text('page_monitor', args);

afterEach(() => monitor({ command: 'unmock' }));

test('a delayed response and an action that does not wait reproduce a race', async () => {
  await web.open(`<button id=old>Old</button><button id=new>New</button><p id=out></p><script>
    onclick = async ({ target }) => (out.textContent = await (await fetch('/search?q=' + target.id)).text());
  </script>`);
  expect(await monitor({ command: 'delay', url: '/search?q=old', delay: 100_000 })).toMatch(
    /^Added rule \d+: delay \/search\?q=old by 100000 ms/,
  );
  const first = await web.text('click', { selector: '#old', wait: false });
  expect(first).toContain('Did not wait');
  expect(first).not.toContain('Nothing changed');
  await expect.poll(() => asked).toEqual(['/search?q=old']);
  expect(await web.text('click', { selector: '#new' })).toContain('Results for new');
  await monitor({ command: 'unmock' });
  await web.text('wait_for', { text: 'Results for old' });
});

test('a bad delay is refused', async () => {
  expect(await web.failure('page_monitor', { command: 'delay', url: '/search' })).toContain('delay needs a delay');
  expect(await web.failure('page_monitor', { command: 'delay', url: '/search', delay: -1 })).toContain(
    'delay cannot be -1',
  );
  expect(await web.failure('page_monitor', { command: 'delay', delay: 5 })).toContain('delay needs a url');
});

describe('WebSockets', () => {
  let sockets;
  let connections = 0;
  const CHAT = `<p id=out></p><script>
    const socket = new WebSocket('/chat?room=1');
    socket.onopen = () => socket.send('{"type":"ping"}');
    socket.addEventListener('message', ({ data }) => out.append(data, ';'));
    socket.onclose = ({ code }) => out.append('closed ', code);
  </script>`;
  beforeAll(() => {
    sockets = new WebSocketServer({ server: web.site.server });
    sockets.on('connection', (socket) => socket.send(`real ${++connections}`));
  });
  afterAll(() => sockets.close());

  test('a mock stands in for the server, until it is removed', async () => {
    await monitor({ command: 'mock', url: '/chat', response: { messages: [{ n: 1 }], replies: { ping: 'pong' } } });
    await web.open(CHAT);
    await web.text('wait_for', { text: 'pong;{"n":1};' });
    expect(await web.evaluate('socket instanceof WebSocket && socket.readyState')).toBe(1);
    expect(connections).toBe(0);
    expect((await web.data('page_monitor', { command: 'unmock' })).data.removed[0].hits).toBe(1);
    await web.open(CHAT);
    await web.text('wait_for', { text: 'real 1;' });
  });

  test('a socket that is open gets the messages, and a block refuses a new one', async () => {
    await web.open(CHAT);
    await web.text('wait_for', { text: 'real' });
    await monitor({ command: 'mock', url: 'ws://*/chat', response: { messages: ['pushed'] } });
    await web.text('wait_for', { text: 'pushed;' });
    await monitor({ command: 'block', url: 'ws://*/chat' });
    await web.open(CHAT);
    await web.text('wait_for', { text: 'closed 1006' });
  });
});

test('a storage state keeps a partitioned cookie in its partition', async () => {
  await web.text('navigate', { url: web.site.crossUrl('/partitioned') });
  await web.text('storage', { action: 'save' });
  await web.text('storage', { action: 'clear', area: 'cookies' });
  await web.text('storage', { action: 'load' });
  expect(await web.text('storage', { action: 'get', area: 'cookies' })).toMatch(
    /seat.*Partitioned for http:\/\/localhost/,
  );
});

test('a click that closes its own tab is reported, however long the report takes', async () => {
  const popup = web.site.add('<button onclick="window.close()">Done</button>');
  await web.open(`<button onclick="window.open('${popup}')">Open</button>`);
  const [{ tab_id }] = (await web.data('click', { selector: 'button' })).effects.new_tabs;
  const { servers } = web.runtime;
  const output = servers.addOutput({ name: 'api', kind: 'file', ports: [], stop() {} });
  const sync = vi.spyOn(servers, 'sync').mockImplementation(() => sleep(300));
  onTestFinished(() => (output.dispose(), sync.mockRestore()));
  expect(await web.text('click', { selector: 'button', tab_id })).toMatch(/^Clicked button "Done"/);
  expect(sync).toHaveBeenCalled();
});
