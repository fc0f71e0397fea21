import { beforeAll, expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { writeFiles } from '../support/servers';

const engine = useEngine();
const why = (args) => engine.text('trace', { action: 'why', ...args });
const PRICES = '\uFEFF{\r\n  "items": [\r\n    { "price": 4 },\r\n    { "price": 4 }\r\n  ]\r\n}';
/** As a bundler compiles them: the page loads no file of messages. */
const MESSAGES = {
  'cart.title': 'Korb',
  'cart.total': 'Summe: {sum}',
  about: 'Erster Absatz.\nZweiter Absatz.\n',
  ok: 'OK',
};

async function open(script) {
  writeFiles(engine.workspace, { 'app.js': script });
  engine.site.routes['/app.js'] = script;
  await engine.open('<p id=out></p><script src="/node_modules/translate.js"></script><script src="/app.js"></script>');
  await engine.text('wait_for', { selector: '#out:not(:empty)' });
}

beforeAll(async () => {
  writeFiles(engine.workspace, {
    'public/data/prices.json': PRICES,
    'locales/de.YML': [
      'home:',
      '  title: Korb',
      'cart:',
      '  title: Korb',
      "  total: 'Summe: {sum}'",
      'about: |',
      '  Erster Absatz.',
      '  Zweiter Absatz.',
      'ok: OK',
    ].join('\r\n'),
    'locales/en.json':
      '{"cart": {"title": "Cart", "total": "Total: {sum}"}, "ok": "OK", "about": "One. Zweiter Absatz."}',
    'locales/fr.json': '{"ok": "OK", "cart": {"title": ',
  });
  engine.site.routes['/node_modules/translate.js'] =
    `window.t = (key, sum) => (${JSON.stringify(MESSAGES)})[key].replace('{sum}', sum);`;
  await engine.text('trace', { action: 'start' });
});

test('a response that is a file of the workspace has a line, unless the file holds another value', async () => {
  const script = `fetch('/data/prices.json').then((response) => response.json()).then(({ items }) => {
    out.textContent = items[1].price * 2;
  });`;
  const serve = (text) =>
    (engine.site.routes['/data/prices.json'] = (_, response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(text));
  serve(PRICES);
  await open(script);
  expect(await why({ selector: '#out' })).toMatch(
    /items\[1\]\.price .*prices\.json, at public\/data\/prices\.json:4$/m,
  );
  serve(PRICES.replaceAll('4', '5'));
  await open(script);
  expect(await why({ selector: '#out' })).toMatch(/items\[1\]\.price in the response of .*prices\.json$/m);
});

test.each([
  ["t('cart.title')", { selector: '#out' }, 'locales/de.YML:4'],
  ["t(['cart', 'total'].join('.'), 7)", { selector: '#out' }, 'locales/de.YML:5'],
  ["t('about')", { value: 'Zweiter Absatz' }, 'locales/de.YML:8'],
])("%s leads to its message in the page's language", async (call, question, line) => {
  await open(`const text = ${call};\nout.textContent = text;`);
  const rows = (await why(question)).split('\n').filter((row) => row.includes('locales/'));
  expect(rows).toEqual([expect.stringMatching(new RegExp(`${line} .*\\(inferred from equal values\\)$`))]);
});

test.each([
  ['many languages share', "t('ok')"],
  ['only reads like a message', "'Ko' + 'rb'"],
])('no message is named for a text that %s', async (_name, code) => {
  await open(`out.textContent = ${code};`);
  const text = await why({ selector: '#out' });
  expect(text).toContain('app.js:1');
  expect(text).not.toContain('locales/');
});
