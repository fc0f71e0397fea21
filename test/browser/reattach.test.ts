import { afterEach, beforeEach, expect, test } from 'vitest';
import { startEngine, useEngine } from '../support/engine';
import { entryOnce, textOnceItHas } from '../support/monitors';

const waiting = new Map();
// `page` stands for the user, whose browser keeps running while `agent` comes and goes.
const page = useEngine({}, { '/data.json': '{}', '/held': (request, response) => waiting.set(request.url, response) });
let agent;

async function attach() {
  const { tabs } = await agent.data('tabs');
  await agent.text('tabs', { action: 'select', tab_id: tabs.find(({ url }) => url.includes('/page-')).tab_id });
  // Answered after the replay.
  await agent.evaluate('0');
}
const detach = () => agent.runtime.browsers.close();
const messages = async () =>
  (await agent.data('page_log')).data.flatMap(({ message, count }) => Array(count).fill(message));
const requests = async (part) => (await agent.data('page_network')).data.filter(({ url }) => url.includes(part));

async function hold(name) {
  await page.evaluate(`void fetch('/held?${name}').then((response) => response.text())`);
  await expect.poll(() => waiting.has(`/held?${name}`), { timeout: 30_000 }).toBe(true);
}

beforeEach(async () => {
  await page.open(`<script>console.log('before')</script>`);
  agent = startEngine({ endpoint: page.runtime.browsers.browser.link.socketUrl });
});
afterEach(() => agent.stop());

test('no message is lost or doubled', async () => {
  await attach();
  await page.evaluate(`console.log('same'); console.log('same'); void fetch('/gone?seen')`);
  await textOnceItHas(agent, 'page_errors', '/gone?seen');
  await detach();
  await page.evaluate(`console.log('same'); console.log('while away'); fetch('/gone?unseen').then(() => {})`);
  await attach();
  await page.evaluate(`console.log('after')`);
  await textOnceItHas(agent, 'page_log', 'after');
  expect(await messages()).toEqual(['before', 'same', 'same', 'same', 'while away', 'after']);
  const errors = await textOnceItHas(agent, 'page_errors', '/gone?unseen');
  expect(errors.match(/gone\?\w+/g)).toEqual(['gone?seen', 'gone?unseen']);
});

test('a replay that was cut short repeats nothing, and says that it was cut', async () => {
  await attach();
  await page.evaluate(`for (let i = 0; i < 1500; i++) console.log('line ' + i)`);
  await textOnceItHas(agent, 'page_log', 'line 1499');
  await detach();
  // Each of these makes a notice from the browser.
  await page.evaluate(`for (let i = 0; i < 1100; i++) document.createElement('iframe').sandbox = 'bad' + i; 0`);
  await attach();
  await textOnceItHas(agent, 'page_log', /log entries are not shown/, {
    filters: { console: { contains: 'not shown' } },
  });
  expect((await messages()).filter((message) => message.startsWith('line '))).toHaveLength(1500);
});

test('half-seen requests are completed or marked partial', async () => {
  await attach();
  await hold('ends-later');
  await hold('ends-unseen');
  await entryOnce(agent, 'page_network', ({ url }) => url.endsWith('ends-unseen'));
  await detach();
  waiting.get('/held?ends-unseen').end('one');
  await hold('begins-unseen');
  await page.evaluate(`fetch('/data.json?all-unseen').then((response) => response.text())`);
  await attach();
  for (const name of ['ends-later', 'begins-unseen']) {
    waiting.get(`/held?${name}`).end('two');
    await entryOnce(agent, 'page_network', ({ url, status }) => url.endsWith(name) && status === 200);
  }
  await entryOnce(agent, 'page_network', ({ url }) => url.endsWith('all-unseen'));

  const [whole] = await requests('ends-later');
  expect([whole.method, whole.partial]).toEqual(['GET', undefined]);
  expect(await requests('ends-unseen')).toMatchObject([{ method: 'GET', partial: true }]);
  expect(await requests('all-unseen')).toMatchObject([{ status: 200, partial: true }]);
  expect(await requests('/page-')).toMatchObject([{ resource_type: 'document', partial: true }]);
  expect(await agent.text('page_network')).toMatch(/#\d+ \? \/held\?begins-unseen 200 .*\(partial\)/);
});
