import fs from 'node:fs';
import path from 'node:path';
import { beforeAll } from 'vitest';
import { WebSocketServer } from 'ws';
import { useEngine } from './engine';
import { shopFiles } from './trace-shop';

export const files = shopFiles(['notes'], '');
export const lineOf = (code) =>
  `notes.js:${files['notes.js'].split('\n').findIndex((line) => line.includes(code)) + 1}`;
export const json = (response, data) =>
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(data));
export const SAME = /\nFrom repeating the load( and \d+ steps?)? in the background, with the same result\.$/;

/** An engine with the notes app. `writes` lists all that reached its server and could change something. */
export function useNotes() {
  const writes = [];
  const notes = [];
  let held;
  const engine = useEngine(
    {},
    {
      '/notes.html': files['notes.html'],
      '/notes.js': files['notes.js'],
      '/notes': (request, response) => json(response, request.method === 'POST' ? { id: notes.push('note') } : notes),
      '/search': (request, response) =>
        request.url.endsWith('old') ? (held = response) : json(response, { title: 'New results' }),
    },
  );

  beforeAll(() => {
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(engine.workspace, name), text);
    engine.site.server.on('request', ({ method, url }) => method !== 'GET' && writes.push(`${method} ${url}`));
    new WebSocketServer({ server: engine.site.server }).on('connection', (socket) => {
      writes.push('connect');
      socket.on('message', (data) => socket.send(JSON.stringify({ text: `pong ${writes.push(String(data))}` })));
    });
  });

  return {
    engine,
    writes,
    async open(query = '') {
      await engine.text('navigate', { url: 'about:blank' });
      writes.length = notes.length = 0;
      await engine.text('navigate', { url: engine.site.url(`/notes.html${query}`) });
      await engine.text('wait_for', { text: '0 notes' });
    },
    answerOldSearch: () => json(held, { title: 'Old results' }),
    sent: () => writes.filter((write) => write !== 'POST /left'),
    why: (selector, args) => engine.text('trace', { action: 'why', selector, ...args }),
    textOf: (id) => engine.evaluate(`document.getElementById('${id}').textContent`),
    tab: () => engine.runtime.tabs.current(engine.caller),
  };
}
