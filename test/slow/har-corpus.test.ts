import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const CORPUS = process.env.WEB_DEBUG_CORPUS;
const web = useEngine();
const monitor = (command, args) => web.text('page_monitor', { command, ...args });
const get = (url, init = {}) =>
  web.evaluate(
    `fetch(${JSON.stringify(url)}, ${JSON.stringify(init)}).then((response) => response.text(), () => 'failed')`,
  );

beforeEach(() => web.open('<title>Page</title>'));

test("other tools' HAR files answer with their recorded responses", async ({ skip }) => {
  skip(!CORPUS, 'WEB_DEBUG_CORPUS is not set');
  const names = fs.readdirSync(path.join(CORPUS, 'har'));
  expect(names.length).toBeGreaterThan(0);
  // Whatever a file leaves unanswered goes nowhere.
  await monitor('block', { url: '*' });
  for (const name of names) {
    const text = fs.readFileSync(path.join(CORPUS, 'har', name), 'utf8');
    fs.writeFileSync(path.join(web.workspace, name), text);
    await monitor('mock', { har: name });
    const { request, response } = JSON.parse(text.trim()).log.entries.find(
      (entry) => entry.response.status === 200 || entry.response.status === 204,
    );
    const { text: body = '', encoding } = response.content;
    expect(await get(request.url, { method: request.method }), name).toBe(Buffer.from(body, encoding).toString());
  }
});
