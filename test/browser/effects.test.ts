import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { appPage } from '../support/pages';

const t = useEngine(
  {},
  {
    '/slow': (_, response) => setTimeout(() => response.end('slow reply'), 400),
    '/quick': 'quick',
    '/never': () => {},
    '/empty': (_, response) => response.writeHead(204).end(),
    '/broken': (_, response) =>
      response.writeHead(500, { 'cache-control': 'no-store' }).end('{"error":"out of stock"}'),
    '/report': (_, response) =>
      response.writeHead(200, { 'content-disposition': 'attachment; filename=report.csv' }).end('a,b'),
    '/events': (_, response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n'),
    '/stream': (_, response) => {
      const timer = setInterval(() => response.write('chunk'), 30);
      response.on('close', () => clearInterval(timer));
    },
  },
);

async function clickOn(handler, extra = '') {
  await t.open(
    `<button id="go">Go</button><p id="out">Idle</p>${extra}<script>const say = (text) => { out.textContent = text }; go.onclick = ${handler}</script>`,
  );
  return t.text('click', { selector: '#go' });
}

describe('an action waits for what it started', () => {
  test.each([
    ['a timer', `() => setTimeout(() => say('Ready'), 200)`],
    ['a chain of timers', `() => setTimeout(() => setTimeout(() => say('Ready'), 100), 100)`],
    ['a frame callback', `() => requestAnimationFrame(() => requestAnimationFrame(() => say('Ready')))`],
    ['a request', `() => fetch('/slow').then((r) => r.text()).then(() => say('Ready'))`],
    [
      'a timer, two requests and a timer',
      `() => setTimeout(async () => { await fetch('/quick'); await fetch('/slow'); setTimeout(() => say('Ready'), 50) }, 50)`,
    ],
    ['an animation', `() => out.animate({opacity: [1, 0.5]}, 250).finished.then(() => say('Ready'))`],
    ['a module', `() => import('/late.js').then(() => say('Ready'))`],
  ])('%s', async (_, handler) => {
    t.site.routes['/late.js'] = (__, response) =>
      setTimeout(() => response.writeHead(200, { 'content-type': 'text/javascript' }).end(''), 200);
    expect(await clickOn(handler)).toContain('~ "Ready" (was "Idle")');
  });

  test('React effects and transitions', async () => {
    await t.open(
      appPage(
        t.site,
        `import {useEffect, useState, startTransition} from 'react'; import {createRoot} from 'react-dom/client';
        function App() {
          const [n, setN] = useState(0); const [echo, setEcho] = useState(0);
          useEffect(() => { startTransition(() => setEcho(n)) }, [n]);
          return <><button onClick={() => setN(n + 1)}>Add</button><p>Echo {echo}</p></>;
        }
        createRoot(document.getElementById('root')).render(<App/>);`,
      ),
    );
    for (let count = 1; count <= 15; count++)
      expect(await t.text('click', { selector: 'text=Add' })).toContain(`~ "Echo ${count}"`);
  });

  test('the page keeps its own timer functions, and ours are in no stack', async () => {
    await clickOn(
      `() => setTimeout(() => window.stack = new Error().stack, 5)`,
      '<script>window.original = setTimeout</script>',
    );
    expect(await t.evaluate('[setTimeout === original, stack.split("\\n").length]')).toEqual([true, 2]);
  });
});

describe('and not for what never ends', () => {
  // The marker would be reported if the action were held until its limit.
  const late = `setTimeout(() => say('Held'), 2600)`;
  test.each([
    ['an event stream', `() => { new EventSource('/events'); ${late} }`, ''],
    ['a streamed fetch', `() => { fetch('/stream').then((r) => r.text()); ${late} }`, ''],
    [
      'a spinner',
      `() => { out.animate({rotate: ['0deg', '360deg']}, {duration: 300, iterations: Infinity}); (function spin() { requestAnimationFrame(spin) })(); ${late} }`,
      '',
    ],
    ['a timer loop', `() => { (function tick() { setTimeout(tick, 40) })(); ${late} }`, ''],
    [
      'polling that it began',
      `() => { (async function poll() { await fetch('/quick?' + Math.random()); setTimeout(poll, 30) })(); ${late} }`,
      '',
    ],
    ['polling that was under way', `() => { ${late} }`, `<script>setInterval(() => fetch('/slow'), 100)</script>`],
  ])('%s', async (_, handler, extra) => {
    expect(await clickOn(handler, extra)).not.toMatch(/Held|Still waiting/);
  });

  test('a request that is never answered is reported as pending', async () => {
    expect(await clickOn(`() => fetch('/never')`)).toMatch(/Still waiting for GET .*\/never/);
  });

  test('a navigation that is never answered is reported as loading', async () => {
    await t.open('<a href="/never">Go</a>');
    expect(await t.text('click', { selector: 'a', timeout: 2500 })).toMatch(/Still loading .*\/never/);
  });
});

describe('the report', () => {
  test('says when nothing changed', async () => {
    expect(await clickOn('null')).toMatch(/^Clicked button "Go" \[e\d+\]\. Nothing changed\.$/);
  });

  test('does not say so when only the DOM or the order changed', async () => {
    expect(await clickOn(`() => out.className = 'red'`)).toContain('Changed: class of p#out.red');
    expect(await clickOn('() => go.before(out)')).toContain('The order changed: "Idle", "Go"');
  });

  test('has errors and failed requests', async () => {
    const report = await clickOn(`() => { fetch('/broken'); null.total }`);
    expect(report).toContain("TypeError: Cannot read properties of null (reading 'total')");
    expect(report).toMatch(/500[^]*out of stock/);
  });

  test('stays short when much changes, and keeps the alert', async () => {
    const report = await clickOn(
      `() => out.innerHTML = '<p>x</p><a href=#>y</a>'.repeat(400) + '<div role=alert>Saved</div>'`,
    );
    expect(report).toContain('+ alert "Saved"');
    expect(report.split('\n').length).toBeLessThan(16);
  });

  test('sees a change deep in a long table', async () => {
    const rows = Array.from(
      { length: 3000 },
      (_, row) => `<tr><td>Row ${row}<td><button onclick="this.closest('tr').remove()">Delete</button>`,
    ).join('');
    const report = await clickOn(
      `() => table.rows[2000].cells[0].textContent = 'Edited'`,
      `<table id="table">${rows}</table>`,
    );
    expect(report.split('\n').slice(1)).toEqual([expect.stringMatching(/^~ row: Edited \| button "Delete"/)]);
    for (const index of [1500, 3]) {
      const lines = (await t.text('click', { selector: 'td button', index })).split('\n');
      expect(lines.slice(1)).toEqual([expect.stringMatching(new RegExp(`^- row: Row ${index} `))]);
    }
  });

  test('has navigations: by link, by form, by history and within the document', async () => {
    const next = t.site.add(
      '<title>Next</title><button onclick="history.back()">Back</button><script>missing()</script>',
    );
    await t.open(`<title>First</title><form action="${next}"><button>Send</button></form><a href="#part">Part</a>`);
    expect(await t.text('click', { selector: 'text=Part' })).toMatch(/The URL is now .*#part/);
    expect(await t.text('click', { selector: 'text=Send', wait_for_navigation: true })).toMatch(
      /Navigated to .* "Next"\n.*missing is not defined/,
    );
    expect(await t.text('click', { selector: 'text=Back' })).toMatch(/Navigated to .* "First"/);
  });

  test('wait_for_navigation fails if none follows', async () => {
    await t.open('<button>Go</button>');
    expect(await t.failure('click', { selector: 'button', wait_for_navigation: true, timeout: 1500 })).toMatch(
      /^E_NAV_TIMEOUT: The click was sent/,
    );
  });

  test('a link to an empty reply leaves the page as it was', async () => {
    await t.open('<a href="/empty">Go</a>');
    expect(await t.text('click', { selector: 'a' })).not.toMatch(/Navigated|Still loading/);
  });
});

describe('dialogs', () => {
  test.each([`() => say(confirm('Sure?'))`, `() => setTimeout(() => say(confirm('Sure?')), 0)`])(
    'are reported at once, and block what follows: %s',
    async (handler) => {
      expect(await clickOn(handler)).toContain('A dialog is open: confirm "Sure?"');
      for (const [tool, args] of [
        ['read_page'],
        ['screenshot'],
        ['click', { selector: '#go' }],
        ['execute_js', { code: '1' }],
      ]) {
        expect(await t.failure(tool, args)).toMatch(/^E_DIALOG_OPEN/);
      }
      expect((await t.dispatch('page_log')).isError).toBe(false);
      expect(await t.text('handle_dialog', { action: 'dismiss' })).toBe(
        'Dismissed the confirm "Sure?".\n~ "false" (was "Idle")',
      );
      expect(await t.failure('handle_dialog', { action: 'accept' })).toMatch(/^E_NOT_FOUND/);
    },
  );

  test('a prompt takes text, and a second dialog follows the first', async () => {
    await clickOn(`() => alert(prompt('Name?'))`);
    expect(await t.text('handle_dialog', { action: 'accept', text: 'Zoë' })).toContain('A dialog is open: alert "Zoë"');
    await t.text('handle_dialog', { action: 'accept' });
  });

  test('a dialog during load is reported by navigate', async () => {
    expect(await t.open('<script>alert("Early")</script><h1>After</h1>')).toContain('alert "Early"');
    await t.text('handle_dialog', { action: 'accept' });
    expect(await t.text('read_page')).toContain('heading "After"');
  });

  test('beforeunload holds a navigation until it is accepted', async () => {
    await clickOn(`() => onbeforeunload = (event) => event.preventDefault()`);
    const url = t.site.url(t.site.add('<title>Away</title>Hi'));
    expect(await t.text('navigate', { url })).toMatch(/^Still at .*\nA dialog is open: beforeunload/);
    expect(await t.text('handle_dialog', { action: 'dismiss' })).not.toContain('Navigated');
    await t.text('navigate', { url });
    expect(await t.text('handle_dialog', { action: 'accept' })).toContain(`Navigated to ${url} "Away"`);
  });
});

describe('outside the page', () => {
  test.each([
    ['<button onclick="window.open(URL_)">Go</button>', {}],
    ['<a target="_blank" href=URL_>Go</a>', {}],
    ['<a href=URL_>Go</a>', { button: 'middle' }],
  ])('a new tab is announced and can be used: %s', async (html, args) => {
    const url = t.site.url(t.site.add('<button onclick="window.close()">Log in</button>'));
    await t.open(html.replace('URL_', `'${url}'`));
    const [popup] = (await t.data('click', { selector: 'text=Go', ...args })).effects.new_tabs;
    expect(popup.url).toBe(url);
    expect(await t.text('click', { selector: 'text=Log in', tab_id: popup.tab_id })).toMatch(/^Clicked/);
    await t.dispatch('tabs', { action: 'close', tab_id: popup.tab_id });
    expect(await t.text('read_page')).toContain('"Go"');
  });

  test('new_tab opens a link in a tab that becomes current', async () => {
    await t.open(`<a href="${t.site.add('<title>Other</title>Hi')}">Go</a>`);
    expect(await t.text('click', { selector: 'a', new_tab: true })).toMatch(
      /in tab \d+, now your current one\.\nNavigated to .*"Other"/,
    );
    await t.text('tabs', { action: 'close' });
  });

  test.each([
    ['<a href="/report">Go</a>', 'report.csv'],
    [
      `<button onclick="Object.assign(document.createElement('a'), {href: URL_.createObjectURL(new Blob(['a,b'])), download: 'made.csv'}).click()">Go</button><script>URL_ = URL</script>`,
      'made.csv',
    ],
  ])('a download has its name, state and path: %#', async (html, name) => {
    await t.open(html);
    const [download] = (await t.data('click', { selector: 'text=Go' })).effects.downloads;
    expect(download).toMatchObject({ name, state: 'completed' });
    expect(fs.readFileSync(download.path, 'utf8')).toBe('a,b');
  });

  test('navigating to a download is no error, and overwrites no earlier one', async () => {
    await t.open('Hi');
    const get = async () => (await t.data('navigate', { url: t.site.url('/report') })).effects.downloads[0].path;
    expect(await get()).not.toBe(await get());
  });

  test('a file chooser is reported with the input to fill, even one in no document', async () => {
    fs.writeFileSync(path.join(t.workspace, 'cv.txt'), 'text');
    const report = await clickOn(
      `() => { const input = window.kept = document.createElement('input'); input.type = 'file'; input.onchange = () => say(input.files[0].name); input.click() }`,
    );
    const [, selector] = /A file chooser opened\. Call fill with (e\d+)/.exec(report);
    expect(await t.text('fill', { fields: [{ selector, value: 'cv.txt' }] })).toContain('~ "cv.txt"');
  });
});

test('a submit that validation stops says why each time, and text means the button before a heading', async () => {
  await t.open('<h1>Sign in</h1><form><input id="mail" required aria-label="Mail"><button>Sign in</button></form>');
  expect(await t.text('click', { selector: 'text=Sign in' })).toMatch(/^Clicked button.*\n.*invalid="Please/);
  expect(await t.text('click', { selector: 'text=Sign in' })).toContain('Failed validation: input#mail "Please');
});
