import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startSite } from './site';

const PRODUCTS = [
  { name: 'Mouse', price: 15, handling: 2, stock: 4 },
  { name: 'Keyboard', price: 40, handling: '5', stock: 9 },
  { name: 'Webcam', price: 60, handling: 4, stock: 1 },
];

/** The files of one framework's shop, under the folder that its template keeps sources in. */
export function shopFiles(kinds, folder) {
  const entries = kinds.flatMap((kind) => {
    const from = path.join(__dirname, '../fixtures/trace', kind);
    return fs.readdirSync(from).map((name) => [folder + name, fs.readFileSync(path.join(from, name), 'utf8')]);
  });
  return Object.fromEntries(entries);
}

/** The shop's API. The reply to the search for "old" is held back until `releaseOld`. */
export async function startShopApi() {
  const json = (response, data) =>
    response
      .writeHead(200, { 'content-type': 'application/json', 'access-control-allow-origin': '*' })
      .end(JSON.stringify(data));
  let held;
  const site = await startSite({
    '/products': (_request, response) => json(response, PRODUCTS),
    '/search': (request, response) =>
      request.url.endsWith('old') ? (held = response) : json(response, { title: 'New results' }),
  });
  return { ...site, releaseOld: () => json(held, { title: 'Old results' }) };
}

/** Six silent bugs, each found from a selector alone. A comment in the fixture marks the line of each. */
export function testShopBugs(app, files, open, isMinified = false) {
  let api;
  const lineOf = (bug) => {
    const [file, text] = Object.entries(files).find(([, source]) => source.includes(`// bug: ${bug}`));
    return `${file}:${text.split('\n').findIndex((line) => line.includes(`// bug: ${bug}`)) + 1} `;
  };
  const trace = async (args) => {
    const text = await app.text('trace', args);
    if (process.env.SHOW_TRACE) console.log(text);
    return text;
  };
  const why = (selector) => trace({ action: 'why', selector });
  /** A hop's line, with the findings under it. */
  const hop = (text, bug) => text.slice(text.indexOf(lineOf(bug))).match(/^.*(\n {4}!.*)*/)[0];
  const findings = (text) => text.match(/^ {4}!.*/gm) ?? [];

  beforeAll(async () => {
    api = await startShopApi();
    await app.text('trace', { action: 'start' });
    await open(`?api=${api.url('')}`);
    await app.text('wait_for', { text: 'Add Keyboard', timeout: 60_000 });
  });
  afterAll(() => api.close());

  test('a string added to a number', async () => {
    await app.text('click', { selector: 'text=Add Keyboard' });
    const text = await why('#total');
    expect(text).toMatch(/^p#total "Total: \$93" \[e\d+\] is written at /);
    expect(hop(text, 'total')).toMatch(/item\.handling: "5".*\n {4}! A string is added to a number/);
    expect(text).toMatch(/"5" +is \[1\]\.handling in the response of #\d+ GET \S*\/products\n/);
    expect(text).toContain('Last changed by: click on button "Add Keyboard"');
    expect(findings(text).filter((line) => !line.includes('dropped'))).toHaveLength(1);
  });

  test('a stale value', async () => {
    expect(findings(await why('#stale'))).toEqual([]);
    await app.text('click', { selector: 'text=More' });
    expect(hop(await why('#stale'), 'stale')).toMatch(/! Stale: .*\b1\b.*(became 2|changed)/);
  });

  test('a race', async () => {
    await app.evaluate(
      `[...document.querySelectorAll('button')].find((button) => button.textContent === 'Old').click()`,
    );
    await app.text('click', { selector: 'text=New' });
    await app.text('wait_for', { text: 'New results' });
    expect(findings(await why('#race'))).toEqual([]);
    api.releaseOld();
    await app.text('wait_for', { text: 'Old results' });
    expect(hop(await why('#race'), 'race')).toMatch(
      /! Race: the reply to #\d+ GET \S+q=old came late, and overwrote "New results" from the newer #\d+ GET \S+q=new/,
    );
  });

  test('a wrong constant', async () => {
    const text = await why('#tax');
    expect(text).toContain('TAX_RATE: 2.5');
    // A production build has the value in place of the constant, and nothing of the file that declared it.
    if (!isMinified) expect(text).toMatch(new RegExp(`^  2\\.5 +${lineOf('tax')}`, 'm'));
  });

  test('a dropped row', async () => {
    expect(hop(await why('#rows'), 'rows')).toMatch(
      /product\.stock: 1\n {4}! This dropped 1 of 3, such as \{name: "Webcam"/,
    );
  });

  test('a dead button', async () => {
    await app.text('click', { selector: 'text=Check out' });
    const text = await trace({ action: 'calls' });
    expect(text).toMatch(/ on click[^]*checkOut\(\) |checkOut\(\) .* on click/);
    expect(hop(text.slice(text.indexOf('\n', text.indexOf('checkOut('))), 'dead')).toMatch(
      /agreed: false.* → (true|false), which ended the call/,
    );
  });
}
