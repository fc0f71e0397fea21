import { describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { refIn } from '../support/pages';

const t = useEngine(
  {},
  {
    '/slow': (_, response) => setTimeout(() => response.end(), 900),
    '/late-failure': (_, response) => setTimeout(() => response.writeHead(500).end('down'), 100),
  },
);
const click = (selector, more = {}) => t.text('click', { selector, ...more });
const clickOn = async (handler, extra = '') => {
  await t.open(`<button id=go>Go</button><p id=out>Idle</p>${extra}<script>go.onclick = () => { ${handler} }</script>`);
  return click('#go');
};

describe('a report misses nothing', () => {
  test.each([
    ['scrollTo(0, 900)', 'Changed: the scroll position'],
    ['localStorage.saved = Math.random()', 'Changed: localStorage'],
    ['document.cookie = "a=" + Math.random()', 'Changed: cookies'],
    ['document.title = "New"', 'the title, to "New"'],
    ['setTimeout(() => {}, 700)', 'it set a 700 ms timer'],
    ['setInterval(() => out.textContent = "Tick", 100)', '~ "Tick"'],
    ['location = "/favicon.ico"', 'and stayed where it was'],
    ['document.body.innerHTML = ""', 'The page now shows nothing.'],
    ['out.textContent = "Copied!"; setTimeout(() => out.textContent = "Idle", 300)', 'Shown for a moment: "Copied!"'],
    [
      'out.insertAdjacentHTML("afterend", "<div id=a role=alert>Save failed</div>"); fetch("/slow"); setTimeout(() => a.remove(), 600)',
      'Shown for a moment: "Save failed"',
    ],
    ['go.textContent = "Sorted"; list.append(list.firstChild)', 'The order changed: "B", "C", "A"'],
    ['long.lastChild.data = long.lastChild.data.replace("1", "2")', 'total 2" (was "…'],
    ['panel.style.height = "auto"', '~ "Inside" (was clipped)'],
  ])('%s', async (handler, expected) => {
    const extra = `<ul id=list><li>A<li>B<li>C</ul><p id=long>${'word '.repeat(80)}total 1</p><div id=panel style="height:0;overflow:hidden">Inside</div><div style="height:3000px"></div>`;
    expect(await clickOn(handler, extra)).toContain(expected);
  });

  test('a menu that hides the app from assistive tools does not drown the change', async () => {
    await t.open(`<main id=app><button onclick="app.ariaHidden = true; menu.hidden = false">Age</button><p id=age>Ten</p>${'<a href=#>Link</a>'.repeat(20)}</main>
      <div id=menu hidden role=listbox><div role=option onclick="app.ariaHidden = null; menu.hidden = true; age.textContent = '20'">Twenty</div></div>`);
    expect(await click('text=Age')).not.toContain('Link');
    expect(await t.text('read_page')).not.toContain('Link');
    expect(await click('text=Twenty')).toMatch(/^[^\n]*\n~ "20" \(was "Ten"\)\n- listbox.*\n- option.*$/);
  });

  test('a transition in a shadow root is waited for', async () => {
    const component = `<x-a id=x></x-a><script>x.attachShadow({mode: 'open'}).innerHTML = '<p style="opacity:0;transition:opacity .3s .1s" ontransitionend="this.textContent=1">Hi</p>'</script>`;
    expect(await clickOn('x.shadowRoot.firstChild.style.opacity = 1', component)).toContain('~ "1"');
  });

  test('what goes wrong after a report is told by the next wait or action, once', async () => {
    const late =
      'setTimeout(() => fetch("/late-failure").then(() => { out.textContent = "Failed"; throw new Error("late boom " + (window.booms = (window.booms ?? 0) + 1)) }), 700)';
    await clickOn(late);
    expect(await t.text('wait_for', { text: 'Failed', ms: 200 })).toMatch(
      /Since the last report:\n.*late boom[^]*late-failure 500/,
    );
    expect(await click('#out')).toMatch(/Nothing changed\.$/);
    await click('#go');
    await expect.poll(() => t.text('page_errors'), { timeout: 20_000 }).toContain('late boom 2');
    expect(await click('#out')).toMatch(/Nothing changed\.\nSince the last report:[^]*late boom 2/);
  });
});

describe('no success is claimed that did not happen', () => {
  const submit = { fields: [{ selector: 'input', value: 'nope' }], submit: true };

  test('a form that validation holds back was not submitted', async () => {
    await t.open('<form><input id=mail type=email><button>Send</button></form>');
    expect(await t.failure('fill', submit)).toMatch(
      /^E_NOT_INTERACTABLE: The form was filled but not submitted: input#mail is invalid/,
    );
    await t.open('<input>');
    expect(await t.text('fill', submit)).toMatch(/^Filled 1 field and pressed Enter\.[^]*Nothing else changed\.$/);
  });

  test('an edit is announced once, and ends with a key release', async () => {
    await t.open(
      '<input onchange="log.push(event.type)" onkeyup="log.push(event.type)"><p>Out</p><script>log = []</script>',
    );
    await t.text('fill', { fields: submit.fields });
    await click('p');
    expect(await t.evaluate('log')).toEqual(['keyup', 'change']);
  });

  test.each([
    [
      `<x-b id=go>Go</x-b><script>go.attachShadow({mode: 'open'}).innerHTML = '<button disabled><slot></slot></button>'</script>`,
      'is disabled',
    ],
    [
      '<div id=fold style="height:0;overflow:hidden"><button id=go>Go</button></div><p>Neighbour</p>',
      'is clipped away by div#fold',
    ],
  ])('a click is refused: %#', async (html, cause) => {
    await t.open(html);
    expect(await t.failure('click', { selector: '#go' })).toContain(cause);
  });

  test.each(['opacity:0', 'height:0;overflow:hidden', 'position:fixed;left:-300px;width:200px'])(
    'text with %s is not visible to wait_for',
    async (style) => {
      await t.open(`<div style="${style}"><p>Saved</p></div>`);
      await t.text('wait_for', { text: 'Saved', state: 'hidden' });
      expect(await t.failure('wait_for', { text: 'Saved', timeout: 500 })).toMatch(/^E_TIMEOUT/);
    },
  );

  test('a password is not said to be copied, and a token field is masked', async () => {
    await t.open('<input type=password value=hunter2x><input name=api_key value=sk_live_1234>');
    await t.text('keyboard_shortcut', { shortcut: 'selectAll', target_selector: 'input' });
    expect(await t.text('keyboard_shortcut', { shortcut: 'copy' })).toContain('does not copy');
    expect((await t.text('read_page')) + (await t.text('query_dom', { selector: 'input' }))).not.toContain('sk_live');
  });

  test('find says when it has only part of the query', async () => {
    await t.open(
      '<div style="height:50px;overflow:auto"><p style="height:900px">Row 1</p></div><ul><li>Milk <button>x</button><li>Eggs <button>x</button></ul>',
    );
    expect(await t.text('find', { query: 'Row 5000' })).toMatch(/^No line has all/);
    expect(await t.text('find', { query: 'x button' })).toMatch(/in "Milk x"\n.* in "Eggs x"$/);
    expect(await t.text('read_page')).toMatch(/scrollable \[e\d+\] y=0 of \d+\n {2}"Row 1"/);
  });

  test('a screenshot of an element has only its part that shows', async () => {
    await t.open(
      '<div style="height:100px;width:200px;overflow:hidden"><p style="height:600px;margin:0">Tall</p></div>',
    );
    expect(await t.data('screenshot', { selector: 'p' })).toMatchObject({ width: 200, height: 100 });
    expect(await t.failure('screenshot', { clip: { x: 5000, y: 5000, width: 9, height: 9 } })).toMatch(
      /^E_INVALID_ARGS: That part lies outside/,
    );
  });
});

describe('the element that a person would mean', () => {
  test('is the one in the open dialog, and the control around a text', async () => {
    await t.open(
      '<button>Delete</button><dialog id=d><button onclick="d.close()"><span>Delete</span></button></dialog><script>d.showModal()</script>',
    );
    const ref = refIn((await t.text('read_page')).split('dialog')[1], '"Delete"');
    expect(await click('text=Delete')).toContain(`Clicked button "Delete" [${ref}]`);
    expect(await click('button:has-text("delete")')).toContain('Clicked button "Delete"');
    expect(await t.failure('click', { selector: 'Delete', timeout: 1500 })).toContain('give text=Delete');
  });

  test.each(['sandbox', 'sandbox=allow-same-origin'])(
    'is reached in a frame that runs no scripts (%s), leaving no error there',
    async (sandbox) => {
      await t.text('navigate', {
        url: t.site.url(t.site.add(`<iframe ${sandbox} srcdoc="<input type=checkbox id=c><input id=i>"></iframe>`)),
        wait_until: 'load',
      });
      await t.text('page_errors', { command: 'clear' });
      await t.text('fill', { fields: [{ selector: '#i', value: 'typed' }] });
      expect(await click('#c')).toContain('checked');
      expect(await t.text('read_page')).toMatch(/value="typed"$/);
    },
  );
});
