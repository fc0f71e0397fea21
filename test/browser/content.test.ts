import { describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const t = useEngine({}, { '/slow': (_, response) => setTimeout(() => response.writeHead(201).end(), 300) });

describe('fetch_page', () => {
  test('HTML and text, through shadow roots and frames', async () => {
    const page = `<title>Shop</title><meta name=description content="Things"><h1>Hi</h1><p hidden>No</p><x-a>slotted</x-a><iframe srcdoc="Framed"></iframe>
      <script>document.querySelector('x-a').attachShadow({mode: 'open'}).innerHTML = '<p>Shadow <slot></slot></p>'</script>`;
    await t.text('navigate', { url: t.site.url(t.site.add(page)), wait_until: 'load' });
    expect(await t.data('fetch_page')).toMatchObject({
      status: 'success',
      title: 'Shop',
      metadata: { description: 'Things' },
      html: expect.stringMatching(/^<!DOCTYPE html><html>.*<template shadowrootmode="open">.*<\/html>$/s),
    });
    expect((await t.data('fetch_page', { format: 'text' })).text).toBe('Hi\nShadow slotted\n\n[frame]\nFramed');
    expect((await t.data('fetch_page', { selector: 'h1' })).html).toBe('<h1>Hi</h1>');
  });

  test('Markdown keeps tables and code languages, and only safe, absolute links', async () => {
    await t.open(`<nav><a href="/menu">Menu</a></nav><article><h2>Guide</h2><p>${'A sentence of the article, long enough to count. '.repeat(12)}</p>
      <p><a href="/next page">Next</a> <a href="javascript:alert(1)">Evil</a> <del>old</del> &lt;script&gt;</p><p hidden>Hidden</p>
      <table><tr><th>Key<th>Value<tr><td>a|b<td><a href="data:text/html,x">x</a><tr><td colspan=2>wide</table>
      <div class="highlight-source-rust"><pre><span class="comment">// hi</span>\nfn main() {}</pre></div></article>`);
    const { markdown } = await t.data('fetch_page', { format: 'markdown' });
    expect(markdown).toContain(`[Next](${t.site.url('/next%20page')}) Evil ~~old~~ \\<script>`);
    expect(markdown).toContain('| Key | Value |\n| --- | --- |\n| a\\|b | x |\n| wide |  |');
    expect(markdown).toContain('```rust\n// hi\nfn main() {}\n```');
    expect(markdown).not.toMatch(/Menu|Hidden|javascript:|data:/);
    expect((await t.data('fetch_page', { format: 'markdown', full: true })).markdown).toMatch(/^\[Menu\]/);
    expect((await t.data('fetch_page', { format: 'markdown', selector: 'h2' })).markdown).toBe('## Guide');
  });

  test('half a surrogate pair never reaches a result, even at a cut', async () => {
    await t.open(`<p id=p></p><script>p.textContent = '\\ud800 ' + '😀'.repeat(9000)</script>`);
    for (const json of [false, true]) {
      for (const [tool, args] of [
        ['fetch_page', { max_chars: 501 }],
        ['fetch_page', { max_chars: 502 }],
        ['read_page', {}],
        ['query_dom', { selector: 'p' }],
        ['execute_js', { code: 'p.textContent' }],
      ]) {
        const { text } = await t.dispatch(tool, args, { json });
        expect(text.isWellFormed() && !/\\ud[89ab]..(?!\\ud[c-f])/i.test(text), `${tool}: ${text.slice(0, 200)}`).toBe(
          true,
        );
      }
    }
  });
});

describe('query_dom', () => {
  const LIST =
    '<body style="margin:0"><div class=item style="height:30px"><b class=p>$1</b><a href="/a">A</a></div><div class=item hidden><b class=p>$2</b></div>';

  test('counts and describes', async () => {
    await t.open(LIST);
    const data = await t.data('query_dom', { selector: '//div', selector_type: 'xpath' });
    expect(data).toMatchObject({ status: 'success', selector: '//div', selector_type: 'xpath', count: 2 });
    expect(data.elements[0]).toMatchObject({
      index: 0,
      text: '$1A',
      inner_html: '<b class="p">$1</b><a href="/a">A</a>',
      position: { x: 0, y: 0, width: 1280, height: 30 },
    });
    expect(await t.text('query_dom', { selector: '.item', limit: 1 })).toMatch(
      /^2 matches; the first 1 follow.*\n0 \[e\d+\] 1280x30 at 0,0 <div class="item"/,
    );
    expect(await t.text('query_dom', { selector: 'video' })).toBe('0 matches');
  });

  test('fields give one record a match', async () => {
    await t.open(LIST);
    expect(
      (await t.data('query_dom', { selector: '.item', fields: { price: '.p', link: 'a@href', kind: '@class' } }))
        .records,
    ).toEqual([
      { price: '$1', link: t.site.url('/a'), kind: 'item' },
      { price: '$2', link: null, kind: 'item' },
    ]);
    expect(await t.failure('query_dom', { selector: '.item', fields: { bad: 'a[' } })).toMatch(/^E_INVALID_ARGS/);
  });
});

describe('execute_js', () => {
  test.each([
    ['1 + 1', 2],
    ['{a: 1}', { a: 1 }],
    ['const n = 2; n * 3', 6],
    ['const n = 4; if (n) return n; 9', 4],
    ['() => document.title', 'T'],
    ['async function () { return await 5 }', 5],
    ['await Promise.resolve(7) // note', 7],
    ['Promise.resolve([8])', [8]],
    ['document.querySelector("p")', '<p id="p">Hi</p>'],
    ['document.querySelectorAll("p")', ['<p id="p">Hi</p>']],
    ['new Map([["k", new Set([1n])]])', { Map: [['k', { Set: ['1n'] }]] }],
    ['const o = {}; o.self = o; o', { self: '[Circular]' }],
    ['new RangeError("bad")', expect.objectContaining({ name: 'RangeError', message: 'bad' })],
    [
      '[new Date(0), /a/g, NaN, Symbol("s"), new Uint8Array(1), new WeakMap]',
      ['1970-01-01T00:00:00.000Z', '/a/g', 'NaN', 'Symbol(s)', [0], '[WeakMap]'],
    ],
    ['p.getBoundingClientRect()', expect.objectContaining({ x: 8 })],
    ['({token: "kept-as-asked"})', { token: 'kept-as-asked' }],
  ])('%s', async (code, expected) => {
    await t.open(
      `<meta http-equiv="Content-Security-Policy" content="script-src 'none'; require-trusted-types-for 'script'"><title>T</title><p id=p>Hi</p>`,
    );
    expect(await t.evaluate(code)).toEqual(expected);
  });

  test.each([
    '++runs',
    'runs++; throw new SyntaxError("Illegal return statement")',
    '[1].map(() => runs++)',
    'runs++; return 1',
    '() => runs++',
  ])('%s runs exactly once', async (code) => {
    await t.open('<script>runs = 0</script>');
    await t.dispatch('execute_js', { code });
    expect(await t.evaluate('runs')).toBe(1);
  });

  test('a long result is paged without running the code again', async () => {
    await t.open('<script>runs = 0</script>');
    const code = 'runs++; "word ".repeat(4000) + "end"';
    const [, offset] = /offset=(\d+)/.exec(await t.text('execute_js', { code }));
    expect(await t.text('execute_js', { code, offset })).toMatch(/end"$/);
    expect(await t.failure('execute_js', { code: 'runs++', offset: 5 })).toMatch(/^E_INVALID_ARGS/);
    expect(await t.evaluate('runs')).toBe(1);
  });

  test('selector binds the element and picks its frame', async () => {
    await t.text('navigate', {
      url: t.site.url(t.site.add(`<iframe src="${t.site.crossUrl(t.site.add('<p id=in>Inner</p>'))}"></iframe>`)),
      wait_until: 'load',
    });
    for (const code of [
      'element.id + location.hostname',
      '(el) => el.id + location.hostname',
      'const { id } = element; id + location.hostname',
    ]) {
      expect((await t.data('execute_js', { code, selector: '#in' })).result).toBe('inlocalhost');
    }
  });

  test('it reports what it caused, and what it threw', async () => {
    await t.open('<p id=p>Old</p>');
    expect(await t.text('execute_js', { code: 'void (p.textContent = "New")' })).toBe('undefined\n~ "New" (was "Old")');
    expect(await t.failure('execute_js', { code: 'nope.x' })).toMatch(
      /^E_JS_ERROR: ReferenceError: nope is not defined/,
    );
    expect(await t.failure('execute_js', { code: 'let let' })).toMatch(/^E_JS_ERROR: SyntaxError/);
    expect(await t.failure('execute_js', { code: 'Promise.reject("no")' })).toMatch(/^E_JS_ERROR: "no"/);
    expect(
      await t.text('execute_js', {
        code: `location.href = "${t.site.add('<title>Next</title>x')}"; await new Promise(() => {})`,
      }),
    ).toMatch(/has not returned a value\.\nNavigated to .*"Next"/);
  });

  test.each([
    ['execute_js', { code: 'while (true);' }, /a script never returned, and was stopped/],
    ['execute_js', { code: '(() => { for (;;); })()' }, /was stopped/],
    ['click', { selector: 'button' }, /while executing/],
    ['execute_js', { code: 'new Promise(() => {})' }, /while executing/],
  ])('%s %j ends at its deadline, and the tab stays usable', async (tool, args, error) => {
    await t.open('<button onclick="while (true);">Hang</button><script>state = "kept"</script>');
    const text = await t.failure(tool, { ...args, timeout: 1500 });
    expect(text).toMatch(/^E_TIMEOUT/);
    expect(text).toMatch(error);
    expect(await t.evaluate('state')).toBe('kept');
  });
});

describe('wait_for', () => {
  const later = (code) =>
    t.open(`<p id=a>Loading</p><p id=b hidden>Ready</p><script>setTimeout(() => { ${code} }, 600)</script>`);

  test.each([
    [{ selector: '#b' }, 'b.hidden = false', '!b.hidden'],
    [{ selector: '#a', state: 'hidden' }, 'a.hidden = true', 'a.hidden'],
    [{ selector: '#a', state: 'detached' }, 'a.remove()', '!window.a'],
    [{ selector: '//i', state: 'attached' }, 'b.innerHTML = "<i></i>"', '!!b.firstElementChild'],
    [{ text: 'ready' }, 'b.hidden = false', '!b.hidden'],
    [{ selector: '#a', text: 'Done' }, 'a.textContent = "All done"', 'a.textContent == "All done"'],
    [{ url: '*/step?n=*' }, 'history.pushState(0, "", "/step?n=2")', 'location.search == "?n=2"'],
  ])('%j', async (args, change, proof) => {
    await later(change);
    expect(await t.data('wait_for', args)).toMatchObject({ status: 'success', found: true });
    expect(await t.evaluate(proof)).toBe(true);
  });

  test('across a navigation, and for a request', async () => {
    await later(`location = "${t.site.add('<h1>Next</h1><script>fetch("/slow")</script>')}"`);
    await t.text('wait_for', { selector: 'h1' });
    expect(await t.text('wait_for', { request: '/slow' })).toMatch(/GET .*\/slow gave 201/);
  });

  test('a timeout says how things stand', async () => {
    await later('');
    expect(await t.failure('wait_for', { selector: '#b', timeout: 1000 })).toMatch(
      /^E_TIMEOUT: Timed out waiting for #b to be visible: it is there, but hidden/,
    );
    expect(await t.failure('wait_for', { url: 're:(' })).toMatch(/^E_INVALID_ARGS: url/);
    expect(await t.failure('wait_for', {})).toMatch(/^E_INVALID_ARGS/);
    expect((await t.data('wait_for', { ms: 50 })).waited_ms).toBeGreaterThanOrEqual(45);
  });
});

describe('batch', () => {
  const click = (selector) => ({
    tool: 'click',
    arguments: { selector, timeout: selector === 'button' ? 20_000 : 300 },
  });
  const COUNTER = '<button onclick="this.textContent++">0</button>';

  test('navigates and reads in one call', async () => {
    const steps = [
      { tool: 'navigate', arguments: { url: t.site.url(t.site.add(COUNTER)) } },
      click('button'),
      { tool: 'fetch_page', arguments: { format: 'text' } },
    ];
    expect(await t.text('batch', { steps })).toMatch(
      /^1\. navigate: Opened [^]*\n2\. click: Clicked [^]*\n3\. fetch_page: .*\n1$/,
    );
    expect((await t.data('batch', { steps })).steps[2].result.text).toBe('1');
  });

  test('stops at the first failure, and says what had run', async () => {
    await t.open(COUNTER);
    expect(await t.failure('batch', { steps: [click('button'), click('#none'), click('button')] })).toMatch(
      /^E_SELECTOR_NOT_FOUND: Step 2 of 3 \(click\) failed[^]*1\. click: Clicked/,
    );
    expect(await t.evaluate('document.body.innerText')).toBe('1');
  });

  test.each([
    { tool: 'clik' },
    { tool: 'click', arguments: { selektor: 'a' } },
    { tool: 'navigate', arguments: { url: 'chrome://version' } },
    { tool: 'batch' },
  ])('runs nothing if a step is bad: %j', async (step) => {
    await t.open(COUNTER);
    expect(await t.failure('batch', { steps: [click('button'), step] })).toMatch(
      /Step 2 of 2[^]*No step before it ran/,
    );
    expect(await t.evaluate('document.body.innerText')).toBe('0');
  });
});
