import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { MODE, useEngine } from '../support/engine';

const t = useEngine();
const fieldsOf = (values) => Object.entries(values).map(([selector, value]) => ({ selector, value }));
const fill = (values, more = {}) => t.text('fill', { fields: fieldsOf(values), ...more });
const refused = (values) => t.failure('fill', { fields: fieldsOf(values) });

describe('fill', () => {
  test.each([
    ['<input id=f value=old>', 'Zoë 你好 👩‍👩‍👧', 'Zoë 你好 👩‍👩‍👧'],
    ['<input id=f value=old>', '', ''],
    ['<input id=f type=email value="a@b.c">', 'x@y.z', 'x@y.z'],
    ['<textarea id=f>old</textarea>', 'one\ntwo', 'one\ntwo'],
    ['<input id=f type=number value=1>', 4.5, '4.5'],
    ['<input id=f type=date>', '2026-02-28', '2026-02-28'],
    ['<input id=f type=time>', '13:45', '13:45'],
    ['<input id=f type=range min=0 max=10>', '7', '7'],
    ['<input id=f type=color>', '#FF8800', '#ff8800'],
    ['<select id=f><option value=a>Ant<option value=b>Bee<option value=c>Cat</select>', 'b', 'b'],
    ['<select id=f><option value=a>Ant<option value=b>Bee<option value=c>Cat</select>', 'bee', 'b'],
    ['<select id=f><option value=a>Ant<option value=b>Bee<option value=c>Cat</select>', '#2', 'c'],
  ])('%s takes %j, with its events', async (html, value, held) => {
    await t.open(`${html}<script>seen = new Set(); oninput = onchange = (event) => seen.add(event.type)</script>`);
    await fill({ '#f': value });
    expect(await t.evaluate('[f.value, ...seen]')).toEqual([held, 'input', 'change']);
  });

  test('checkboxes, radios, switches and multiple selects', async () => {
    await t.open(`<form id=form><input type=checkbox name=a><input type=checkbox name=b checked><input type=checkbox name=c checked>
      <label><input type=radio name=size value=s> Small</label><label><input type=radio name=size value=l> Large</label>
      <select multiple name=m><option>x<option>y<option>z</select></form>
      <div role=switch aria-checked=false onclick="this.ariaChecked = this.ariaChecked !== 'true'">Dark</div>`);
    await fill({
      '[name=a]': true,
      '[name=b]': 'false',
      '[name=c]': 'true',
      '[name=size]': 'Large',
      select: '["x","z"]',
      'text=Dark': true,
    });
    expect(
      await t.evaluate('String(new URLSearchParams(new FormData(form))) + document.querySelector("div").ariaChecked'),
    ).toBe('a=on&c=on&size=l&m=x&m=ztrue');
  });

  test.each([
    ['<input id=f readonly value=kept>', 'x', /^E_NOT_INTERACTABLE: input#f is read-only/],
    ['<input id=f disabled value=kept>', 'x', /^E_NOT_INTERACTABLE: input#f is disabled/],
    ['<fieldset disabled><input id=f value=kept></fieldset>', 'x', /is disabled/],
    ['<input id=f maxlength=4 value=kept>', 'too long', /at most 4 characters/],
    ['<input id=f type=date>', '31/01/2026', /^E_INVALID_ARGS: .*such as 2025-01-31/],
    ['<input id=f type=number>', 'many', /does not accept "many"/],
    ['<input id=f type=range max=10>', '11', /does not accept "11"/],
    ['<select id=f><option>kept<option>b</select>', 'z', /no option "z"\. Its options: \["kept","b"\]/],
    ['<input id=f type=checkbox>', 'perhaps', /Give true or false/],
    ['<p id=f>kept</p>', 'x', /is not a field/],
    ['<input id=f type=file>', 'missing.txt', /^E_FILE: There is no file/],
    ['<input id=f type=file>', '../../outside.txt', /^E_DENIED: .*outside the workspace/],
  ])('%s refuses %j before any field is changed', async (html, value, error) => {
    await t.open(
      `<input id=first value=before>${html}<script>touched = false; oninput = onchange = () => touched = true</script>`,
    );
    expect(await refused({ '#first': 'after', '#f': value })).toMatch(error);
    expect(await t.evaluate('[first.value, touched]')).toEqual(['before', false]);
  });

  test('a field that an earlier choice brings about is waited for', async () => {
    await t.open(
      `<select id=country onchange="setTimeout(() => { city.innerHTML += '<option>Oslo'; more.innerHTML = '<input id=zip>' }, 200)"><option>-<option>Norway</select><select id=city><option>-</select><p id=more>`,
    );
    await fill({ '#country': 'Norway', '#city': 'Oslo', '#zip': '0150' });
    expect(await t.evaluate('city.value + zip.value')).toBe('Oslo0150');
  });

  test('a value that the page formats is reported as it now stands', async () => {
    await t.open(`<input id=f oninput="value = value.replace(/(\\d{4})(?=\\d)/g, '$1 ')">`);
    expect(await fill({ '#f': '12345678' })).toContain('holds "1234 5678"');
  });

  test.each(['', 'style="width:0;height:0;opacity:0"', 'hidden'])('files are uploaded (%s)', async (attributes) => {
    for (const name of ['a.txt', 'b.txt']) fs.writeFileSync(path.join(t.workspace, name), `text of ${name}`);
    await t.open(`<input id=f type=file multiple ${attributes}>`);
    expect(await fill({ '#f': ['a.txt', 'b.txt'] })).toContain('holds "a.txt, b.txt"');
    expect(await t.evaluate('f.files[1].text()')).toBe('text of b.txt');
  });

  test.each([
    '<input name=q id=f>',
    '<textarea name=q id=f></textarea>',
    '<select name=q id=f><option>-<option>tea</select>',
  ])('submit sends the form of %s', async (html) => {
    await t.open(`<form action="${t.site.add('Results')}">${html}<button>Search</button></form>`);
    expect(await fill({ '#f': 'tea' }, { submit: true })).toMatch(/and submitted[^]*Navigated to .*\?q=tea/);
  });

  test('a field in a cross-site frame', async () => {
    const url = t.site.url(
      t.site.add(`<input id=own autofocus><iframe src="${t.site.crossUrl(t.site.add('<input id=card>'))}"></iframe>`),
    );
    await t.text('navigate', { url, wait_until: 'load' });
    await fill({ '#card': '4242', '#own': 'mine' });
    expect(await t.text('read_page')).toMatch(/value="mine"[^]*iframe.*\n.*value="4242"/);
  });

  test('a password shows in no result', async () => {
    await t.open(`<input id=f type=password oninput="setAttribute('value', value)">`);
    const results = [
      await fill({ '#f': 'pw1' }),
      await t.text('read_page'),
      await t.text('fetch_page'),
      JSON.stringify(await t.data('query_dom', { selector: 'body, #f' })),
      await t.text('query_dom', { selector: '#f', fields: { a: '@value', b: '' } }),
    ];
    for (const result of results) expect(result).toMatch(/^(?![^]*pw1)[^]*\[masked\]/);
    expect(
      t.runtime.calls.records
        .all()
        .map((call) => call.arguments)
        .join(),
    ).not.toContain('pw1');
    expect(await t.evaluate('f.value')).toBe('pw1');
  });
});

describe('keyboard', () => {
  const keys = (action_type, args) => t.text('keyboard_action', { action_type, ...args });
  const shortcut = (args) => t.text('keyboard_shortcut', args);

  test('any text is typed, after what is there', async () => {
    await t.open('<textarea id=f>Hi </textarea><script>downs = 0; onkeydown = () => downs++</script>');
    await keys('type', { text: 'Aé! 漢👨‍👩‍👧\nz', targetSelector: '#f' });
    expect(await t.evaluate('[f.value, downs]')).toEqual(['Hi Aé! 漢👨‍👩‍👧\nz', 5]);
  });

  test('chords, sequences, and held keys', async () => {
    await t.open(
      `<input id=f autofocus><input id=g aria-label=Second><script>log = []; onkeydown = (e) => log.push((e.ctrlKey ? '^' : '') + e.key)</script>`,
    );
    await keys('press', { key: 'Control+Shift+K', target_selector: '#f' });
    await keys('sequence', { keys: ['Control', 'A'] });
    await keys('down', { key: 'Shift' });
    await keys('press', { key: 'b' });
    await keys('up', { key: 'Shift' });
    await keys('press', { key: 'c' });
    await keys('press', { key: '1', modifiers: ['Shift'] });
    expect(await t.evaluate('[log.join(" "), f.value]')).toEqual([
      '^Control ^Shift ^K ^Control ^a Shift B c Shift !',
      'Bc!',
    ]);
    expect(await keys('press', { key: 'tab' })).toContain('The focus is now on textbox "Second"');
  });

  test('an unknown key presses nothing', async () => {
    await t.open('<script>downs = 0; onkeydown = () => downs++</script>');
    expect(await t.failure('keyboard_action', { action_type: 'sequence', keys: ['a', 'Entr'] })).toMatch(
      /^E_INVALID_ARGS: There is no key "Entr"\..*Enter/,
    );
    expect(await t.failure('keyboard_action', { action_type: 'type' })).toMatch(/needs text/);
    expect(await t.evaluate('downs')).toBe(0);
  });

  test('select all, cut, copy and paste move real text', async () => {
    await t.open('<input id=a value="moving text"><input id=b>');
    expect(await shortcut({ shortcut: 'selectAll', targetSelector: '#a' })).toContain('Selected 11 characters');
    expect(await shortcut({ shortcut: 'copy' })).toContain('Copied 11 characters');
    await shortcut({ shortcut: 'cut' });
    await shortcut({ shortcut: 'paste', target_selector: '#b' });
    expect(await t.evaluate('[a.value, b.value]')).toEqual(['', 'moving text']);
  });

  test("the browser's own shortcuts have their effect, or say why not", async () => {
    await t.open(
      `<title>Mine</title><p id=out>-</p><script>onkeydown = (e) => { if (e.key === 's') { e.preventDefault(); out.textContent = 'Saved' } }</script>`,
    );
    expect(await shortcut({ shortcut: 'save' })).toContain('~ "Saved"');
    expect(await shortcut({ shortcut: 'find' })).toContain('cannot be opened');
    expect(await shortcut({ shortcut: 'devTools' })).toContain('cannot be opened');
    expect(await shortcut({ shortcut: 'fullscreen' })).toContain(MODE.headless ? 'headless' : 'now fullscreen');
    expect(await shortcut({ shortcut: 'refresh' })).toContain('Navigated to');
    expect(await t.evaluate('out.textContent')).toBe('-');
    await shortcut({ shortcut: 'closeTab' });
    await shortcut({ shortcut: 'reopenTab' });
    await shortcut({ shortcut: 'newTab' });
    expect((await t.data('tabs')).tabs.map(({ url, current }) => [url === 'about:blank', current])).toEqual([
      [false, false],
      [true, true],
    ]);
  });
});
