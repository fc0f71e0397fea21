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
  contact: 'Contact',
  item: '{sum} items',
  'shop.name': 'Laden',
  password: 'Dein Passwort',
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
      'shop: { name: Laden }',
      'name: Laden',
      'password: Dein Passwort',
      '# Dein Passwort',
    ].join('\r\n'),
    'locales/en.json':
      '{"cart": {"title": "Cart", "total": "Total: {sum}"}, "ok": "OK", "about": "One. Zweiter Absatz."}',
    'locales/es.json': '{"contact": "Contacto", "title": "Shipping address"}',
    'locales/gb.json': '{\n"contact": "Contact",\n"item": "{{sum}} item",\n"item_other": "{{sum}} items"\n}',
    'locales/deep.json': `{"cart": ${'['.repeat(20_000)}`,
    'fixtures/data/prices.json': PRICES.replace('4', '9'),
    'locales/fr.json': '{"ok": "OK", "cart": {"title": ',
  });
  engine.site.routes['/node_modules/translate.js'] =
    `window.t = (key, sum) => (${JSON.stringify(MESSAGES)})[key].replace('{sum}', sum);`;
});

test('a response that is a file of the workspace has a line, unless the file differs', async () => {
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
  // That came from repeating the load. The rest come from a recording.
  await engine.text('trace', { action: 'start' });
  serve(PRICES.replace('4', '5'));
  await open(script);
  expect(await why({ selector: '#out' })).toMatch(/items\[1\]\.price in the response of .*prices\.json$/m);
});

test.each([
  ["t('cart.title')", { selector: '#out' }, 'locales/de.YML:4'],
  ["t(['cart', 'total'].join('.'), 7)", { selector: '#out' }, 'locales/de.YML:5'],
  ["t('about')", { value: 'Zweiter Absatz' }, 'locales/de.YML:8'],
  ["t('contact')", { value: 'Contact' }, 'locales/gb.json:2'],
  ["t('item', 3)", { selector: '#out' }, 'locales/gb.json:4'],
  ["t('shop.name')", { selector: '#out' }, 'locales/de.YML:10'],
  ["t('password')", { selector: '#out' }, '"Dein Passwort" +locales/de.YML:12'],
])("%s leads to its message in the page's language", async (call, question, line) => {
  await open(`const text = ${call};\nout.textContent = text;`);
  const rows = (await why(question)).split('\n').filter((row) => row.includes('locales/'));
  expect(rows).toEqual([expect.stringMatching(new RegExp(`${line} .*\\(inferred from equal values\\)$`))]);
});

test.each([
  ['many languages share', "t('ok')"],
  ['only reads like a message', "'Ko' + 'rb'"],
  ['is part of a message', "'title' && 'Shipping'"],
])('no message is named for a text that %s', async (_name, code) => {
  await open(`out.textContent = ${code};`);
  const text = await why({ selector: '#out' });
  expect(text).toContain('app.js:1');
  expect(text).not.toContain('locales/');
});
