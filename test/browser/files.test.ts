import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { useEngine } from '../support/engine';
import { refIn } from '../support/pages';

let held;
const attachment = (name) => ({ 'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent(name)}` });
// The browser must manage without a locale, as in a container.
for (const name of ['LANG', 'LC_ALL', 'LC_CTYPE']) vi.stubEnv(name, undefined);
afterAll(() => vi.unstubAllEnvs());

const t = useEngine(
  {},
  {
    '/named': (_, response) => response.writeHead(200, attachment('résumé 简历.txt')).end('hi'),
    '/held': (_, response) => {
      (held = response).writeHead(200, { ...attachment('big.bin'), 'content-type': 'application/zip' });
      response.write(Buffer.alloc(5000));
    },
  },
);
beforeAll(() => fs.writeFileSync(path.join(t.workspace, 'résumé.pdf'), 'my life'));
const fill = (selector, value = 'résumé.pdf') => t.text('fill', { selector, value });
const SHOW = 'async function show(file) { out.textContent = file.name + ": " + await file.text() }';
const page = (html, script) => t.open(`${html}<p id=out></p><script>${SHOW}; ${script}</script>`);
const shown = () => t.text('wait_for', { text: 'résumé.pdf: my life', timeout: 10_000 });

describe('giving a page a file', () => {
  test('a name outside ASCII is attached and read back, though the page empties the input', async () => {
    await page('<input type=file id=f>', 'f.onchange = () => { show(f.files[0]); f.value = "" }');
    expect(await fill('#f')).toContain('holds "résumé.pdf"');
    await shown();
  });

  test('a drop zone gets a drop, and anything else refuses it', async () => {
    await page(
      '<div id=zone style="height:80px">Drop here</div><div id=plain>Plain</div>',
      'zone.ondragover = (e) => e.preventDefault(); zone.ondrop = (e) => { show(e.dataTransfer.files[0]) }',
    );
    expect(await t.failure('fill', { selector: '#plain', value: 'résumé.pdf' })).toContain('takes no dropped file');
    expect(await t.failure('fill', { selector: '#zone', value: 'hello' })).toContain('is not a field');
    expect(await t.failure('fill', { selector: '#zone', value: 'missing.pdf' })).toContain('There is no file');
    expect(await fill('#zone')).toContain('took a drop of "résumé.pdf"');
    await shown();
    expect((await t.data('tabs')).tabs).toHaveLength(1);
  });

  test('showOpenFilePicker gets a real handle', async () => {
    await page(
      '<button id=go>Open</button>',
      'go.onclick = async () => { [window.handle] = await showOpenFilePicker(); show(await structuredClone(handle).getFile()) }',
    );
    const report = await t.text('click', { selector: '#go' });
    expect(report).toMatch(/^Clicked.*\nA file picker opened \(showOpenFilePicker\). Call fill with e\d+ and a path.$/);
    expect(await fill(/with (e\d+)/.exec(report)[1])).toContain('The file picker was given "résumé.pdf"');
    await shown();
  });

  test.each([
    ['showSaveFilePicker()', 'called showSaveFilePicker()'],
    ['showDirectoryPicker()', 'called showDirectoryPicker()'],
    ['kept()', 'opened a file picker'],
  ])("%s cannot be answered, and that is not the page's error", async (call, said) => {
    await page('<button id=go>Go</button>', `const kept = showOpenFilePicker.bind(window); go.onclick = () => ${call}`);
    const report = await t.text('click', { selector: '#go' });
    expect(report).toContain(said);
    expect(report).toContain('No tool can answer it');
    expect(report + (await t.text('wait_for', { ms: 100 }))).not.toMatch(/Error|Intercepted/);
  });

  test('fill takes one selector and value, but not both forms', async () => {
    await page('<input id=a>', '');
    expect(await fill(refIn(await t.text('read_page'), 'textbox'), 'Ada')).toContain('holds "Ada"');
    expect(await t.failure('fill', { selector: '#a' })).toContain('either fields, or selector and value');
    const both = { selector: '#a', value: 'x', fields: [{ selector: '#a', value: 'y' }] };
    expect(await t.failure('fill', both)).toMatch(/^E_INVALID_ARGS/);
  });
});

test('a flow replays one field, a drop and a picker', async () => {
  await page(
    '<input id=a><div id=zone>Drop here</div><button id=go>Open</button>',
    `var got = []; zone.ondragover = (e) => e.preventDefault(); zone.ondrop = (e) => { got.push(e.dataTransfer.files[0].name) };
    go.onclick = async () => got.push((await showOpenFilePicker())[0].name)`,
  );
  await fill(refIn(await t.text('read_page'), 'textbox'), 'Ada');
  await fill('#zone');
  await fill(/with (e\d+)/.exec(await t.text('click', { selector: '#go' }))[1]);
  await t.text('flow', { action: 'save', name: 'files' });
  await t.open('Elsewhere');
  await t.text('flow', { action: 'replay', name: 'files' });
  expect(await t.evaluate('[a.value, ...got]')).toEqual(['Ada', 'résumé.pdf', 'résumé.pdf']);
});

test('a fill that a rich-text editor rewrites is undone, with its formatting', async () => {
  await page(
    '<div id=rich contenteditable><b>Bold</b> text</div>',
    'rich.onkeyup = (e) => e.key === "Unidentified" && document.execCommand("insertText", false, " word")',
  );
  expect(await t.failure('fill', { selector: '#rich', value: 'bad' })).toContain('its earlier text was put back');
  expect(await t.evaluate('rich.innerHTML')).toBe('<b>Bold</b> text');
});

describe('downloads', () => {
  async function resultsUntil(pattern, tool, args) {
    let results = '';
    await expect.poll(async () => (results += await t.text(tool, args)), { timeout: 20_000 }).toMatch(pattern);
    return results;
  }

  test('a name outside ASCII is kept', async () => {
    await t.open('<a href=/named>Get</a>');
    const report = await t.text('click', { selector: 'a' });
    const done = /Download "résumé 简历.txt" completed: .*résumé 简历.txt/;
    if (!done.test(report)) await resultsUntil(done, 'read_page');
  });

  test.each([
    ['ends', () => held.end(), /Download "big.bin" completed: .*big.bin/],
    ['fails', () => held.destroy(), /Download "big.bin" failed: \w+/],
  ])('one that %s after its report is told by the next result, once', async (_, finish, told) => {
    await t.open('<a href=/held>Get</a>');
    const report = await t.text('click', { selector: 'a' });
    if (!report.includes('is under way')) await resultsUntil(/is under way/, 'read_page');
    const route = t.site.routes['/held'];
    // Chrome tries a broken download again.
    t.site.routes['/held'] = (request) => request.destroy();
    finish();
    await resultsUntil(told, 'wait_for', { ms: 20 });
    t.site.routes['/held'] = route;
    expect(await t.text('read_page')).not.toContain('Download');
  });
});
