import { describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { refIn } from '../support/pages';

const t = useEngine();
const button = (attributes = '', label = 'Go') =>
  `<button id="go" onclick="this.textContent='Done'" ${attributes}>${label}</button>`;
const frame = (url, style = '') => `<iframe src="${url}" style="width:300px;height:200px;${style}"></iframe>`;
const click = (selector, more = {}) => t.text('click', { selector, ...more });

describe('selectors', () => {
  test.each(['#go', '//button', '(//button)[1]', 'text=Go', 'text=go', 'text="Go"', 'css=#go'])(
    '%s',
    async (selector) => {
      await t.open(`<p>Good morning</p>${button()}`);
      expect(await click(selector)).toMatch(/^Clicked button "Go" \[(e\d+)\]\.\n~ button "Done" \[\1\] \(was "Go"\)$/);
    },
  );

  test('the first visible match is taken, or the one at index, and the matches are counted', async () => {
    await t.open(
      '<button hidden>A</button><button onclick="document.title=1">B</button><button onclick="document.title=2">C</button>',
    );
    expect(await click('button')).toMatch(/button "B" \[e\d+\] \(one of 3 matches\)/);
    await click('button', { index: 2 });
    expect(await t.evaluate('document.title')).toBe('2');
    expect(await t.failure('click', { selector: 'button', index: 3, timeout: 300 })).toMatch(
      /^E_SELECTOR_NOT_FOUND: .*3 matches/,
    );
  });

  test('an element that appears later is waited for', async () => {
    await t.open(`<script>setTimeout(() => document.body.innerHTML = \`${button()}\`, 700)</script><p>Loading</p>`);
    expect(await click('#go')).toContain('"Done"');
  });

  test.each([
    [{ selector: 'div[' }, /^E_INVALID_ARGS: "div\[" is not valid CSS/],
    [{ selector: '//a[' }, /^E_INVALID_ARGS: .* is not valid XPath/],
    [{ selector: 'text=' }, /^E_INVALID_ARGS: The selector is empty/],
    [{ selector: '#nope', timeout: 300 }, /^E_SELECTOR_NOT_FOUND: Nothing matches "#nope"/],
    [{ selector: 'e999999' }, /^E_STALE_REF/],
    [{ x: 5 }, /^E_INVALID_ARGS: x and y go together/],
    [{ x: 9000, y: 5 }, /^E_INVALID_ARGS: .*outside the viewport/],
    [{}, /^E_INVALID_ARGS/],
  ])('%j is refused, and the next click works', async (args, error) => {
    await t.open(button());
    expect(await t.failure('click', args)).toMatch(error);
    expect(await click('#go')).toContain('(was "Go")');
  });
});

describe('refs', () => {
  test('a ref keeps to its element when others are added, and goes stale with it', async () => {
    await t.open(button());
    const ref = refIn(await t.text('read_page'), '"Go"');
    await t.evaluate('document.body.insertAdjacentHTML("afterbegin", "<button>New</button>")');
    expect(refIn(await t.text('read_page'), '"Go"')).toBe(ref);
    expect(await click(ref)).toContain('~ button "Done"');
    await t.evaluate('go.replaceWith(go.cloneNode(true))');
    expect(await t.failure('click', { selector: ref })).toMatch(new RegExp(`^E_STALE_REF: ${ref} `));
  });

  test.each(['url', 'crossUrl'])('a ref never means an element of the next document (%s)', async (origin) => {
    await t.open(`${button()}<a href="${t.site[origin](t.site.add(button()))}">Next</a>`);
    const ref = refIn(await t.text('read_page'), '"Go"');
    expect(await click('text=Next')).toContain('Navigated to');
    expect(refIn(await t.text('read_page'), '"Go"')).not.toBe(ref);
    expect(await t.failure('click', { selector: ref })).toMatch(/^E_STALE_REF/);
  });
});

describe('frames and shadow roots', () => {
  test.each([
    ['url', 'url', ''],
    ['crossUrl', 'url', ''],
    ['url', 'crossUrl', 'transform:scale(.6) rotate(25deg);border:12px solid;padding:9px'],
    ['crossUrl', 'crossUrl', 'transform:rotate(180deg);margin-top:2500px'],
  ])('a button two frames deep (%s, %s, %s)', async (outer, inner, style) => {
    const innermost = t.site[inner](t.site.add(`<div style="height:400px"></div>${button()}`));
    const middle = t.site[outer](
      t.site.add(`<p>Middle</p>${frame(innermost, 'height:100px;width:200px;margin-left:40px')}`),
    );
    await t.text('navigate', {
      url: t.site.url(t.site.add(`<h1>Top</h1>${frame(middle, style)}`)),
      wait_until: 'load',
    });
    const outline = await t.text('read_page');
    expect(outline).toMatch(/iframe \[e\d+\]\n {2}"Middle"\n {2}iframe \[e\d+\]\n {4}button "Go"/);
    expect(await click(refIn(outline, '"Go"'))).toContain('~ button "Done"');
  });

  test("a parent's overlay stops a click in a cross-site frame", async () => {
    const page = `${frame(t.site.crossUrl(t.site.add(button())))}<div id="veil" style="position:fixed;inset:0"></div>`;
    await t.text('navigate', { url: t.site.url(t.site.add(page)), wait_until: 'load' });
    expect(await t.failure('click', { selector: '#go' })).toContain('is covered by div#veil');
  });

  test.each(['open', 'closed'])('a slotted button, and one inside nested %s roots', async (mode) => {
    await t.open(`<my-dialog>${button()}</my-dialog><script>
      const root = document.querySelector('my-dialog').attachShadow({mode: '${mode}'});
      root.innerHTML = '<dialog open><slot></slot><div></div></dialog>';
      root.querySelector('div').attachShadow({mode: '${mode}'}).innerHTML = '<button class="in" onclick="this.textContent=1">Inner</button>';
    </script>`);
    expect(await t.text('read_page')).toMatch(/dialog \[e\d+\]\n {2}button "Go" \[e\d+\]\n {2}button "Inner"/);
    expect(await click('text=Go')).toContain('~ button "Done"');
    expect(await click('my-dialog .in')).toContain('~ button "1"');
  });

  test('a web component button whose label is slotted text', async () => {
    await t.open(`<x-button>Save</x-button><script>
      document.querySelector('x-button').attachShadow({mode: 'open'}).innerHTML = '<button onclick="document.title=7"><slot></slot></button>';
    </script>`);
    await click(refIn(await t.text('read_page'), 'button "Save"'));
    expect(await t.evaluate('document.title')).toBe('7');
  });
});

describe('what is in the way', () => {
  test('a button under a fixed bar is scrolled out from under it', async () => {
    await t.open(`<div style="position:fixed;inset:0 0 auto;height:450px;background:#eee"></div>
      <div style="height:1000px"></div>${button()}<div style="height:2000px"></div><script>scrollTo(0, 990)</script>`);
    expect(await click('#go')).toContain('"Done"');
  });

  test('a partly covered button is clicked where it is free', async () => {
    await t.open(
      `${button('style="width:200px;height:50px"')}<div style="position:fixed;left:0;top:0;width:180px;height:99px"></div>`,
    );
    expect(await click('#go')).toContain('"Done"');
  });

  test.each([
    [
      `${button()}<div id="modal" class="backdrop dark" style="position:fixed;inset:0"></div>`,
      'is covered by div#modal.backdrop.dark',
    ],
    [`${button()}<dialog id="ask">Hi</dialog><script>ask.showModal()</script>`, 'is covered by dialog#ask'],
    [button('disabled'), 'is disabled'],
    [button('aria-disabled="true"'), 'is disabled'],
    [button('style="pointer-events:none"'), 'has pointer-events: none'],
    [`<div id="menu" hidden>${button()}</div>`, 'is hidden (display: none on div#menu)'],
    [
      `${button('onmouseenter="tip.hidden=false"')}<div id="tip" hidden onclick="go.textContent='Wrong'" style="position:fixed;inset:0"></div>`,
      'is covered by div#tip',
    ],
  ])('nothing is clicked, and the cause is named: %#', async (html, cause) => {
    await t.open(html);
    const error = await t.failure('click', { selector: '#go', timeout: cause.includes('hidden') ? 1500 : 20_000 });
    expect(error).toMatch(/^E_NOT_INTERACTABLE/);
    expect(error).toContain(cause);
    expect(await t.evaluate('go.textContent')).toBe('Go');
  });

  test.each(['opacity:0;position:absolute;z-index:-1', 'display:none'])(
    'a label takes the click for its input (%s)',
    async (style) => {
      await t.open(
        `<label style="padding:9px;background:#eee"><input type="checkbox" id="c" style="${style}"> Agree</label>`,
      );
      expect(await click('#c')).toMatch(/~ checkbox "Agree" \[e\d+\] checked/);
    },
  );

  test('a button that is sliding in is clicked once it has stopped', async () => {
    await t.open(`<style>@keyframes in { from { translate: 900px } }</style>${button('style="animation: in .6s"')}`);
    expect(await click('#go')).toContain('"Done"');
  });

  test('an option of a closed select is chosen through it', async () => {
    await t.open(
      '<select oninput="log.push(event.type)" onchange="log.push(event.type)"><option>One<option>Two</select><script>log = []</script>',
    );
    expect(await click('text=Two')).toContain('value="Two"');
    expect(await t.evaluate('log')).toEqual(['input', 'change']);
  });
});

test('buttons, counts, modifiers and coordinates send real events', async () => {
  await t.open(`<div id="pad" style="height:200px">Pad</div><script>log = [];
    for (const type of ['click', 'dblclick', 'contextmenu']) pad.addEventListener(type, (e) => {
      e.preventDefault(); log.push([type, e.isTrusted && e.shiftKey ? 'shift' : '', e.clientX === 33 ? 'at' : ''].join(''));
    })</script>`);
  await click('#pad', { count: 2 });
  await click('#pad', { button: 'right' });
  await click('#pad', { modifiers: ['Shift'] });
  await t.text('click', { x: 33, y: 50 });
  expect(await t.evaluate('log')).toEqual(['click', 'click', 'dblclick', 'contextmenu', 'clickshift', 'clickat']);
});

describe('mouse_action', () => {
  test('hover reports what a style reveals', async () => {
    await t.open(
      '<style>#m a {display:none} #m:hover a {display:block}</style><div id="m" style="margin-top:300px">Menu<a href="#">Item</a></div>',
    );
    expect(await t.text('mouse_action', { action: 'hover', selector: '#m' })).toContain('+ link "Item"');
  });

  test.each([0, 2000])('an HTML5 drag carries its data (%i px apart)', async (gap) => {
    await t.open(`<div id="a" draggable="true" ondragstart="event.dataTransfer.setData('text', 'cargo')">Card</div>
      <div id="b" style="margin-top:${gap + 50}px;height:80px" ondragover="event.preventDefault()" ondrop="this.textContent=event.dataTransfer.getData('text')">Bin</div>`);
    expect(await t.text('mouse_action', { action: 'drag', selector: '#a', to: '#b' })).toContain(
      '~ "cargo" (was "Bin")',
    );
  });

  test('a pointer drag gets several moves with the button held', async () => {
    await t.open(`<div id="a" style="width:60px;height:60px">Knob</div><script>moves = 0;
      onpointerdown = (e) => from = e.clientX; onpointermove = (e) => moves += e.buttons; onpointerup = (e) => a.textContent = 'Moved ' + (e.clientX - from)</script>`);
    expect(await t.text('mouse_action', { action: 'drag', selector: '#a', dx: 120 })).toContain('"Moved 120"');
    expect(await t.evaluate('moves')).toBeGreaterThan(4);
  });

  test('scroll moves the page, a container, or an element into view, and reports what that loads', async () => {
    await t.open(`<div id="box" style="height:100px;overflow:auto"><p style="height:900px">In</p></div><div style="height:3000px"></div><p id="end">End</p>
      <script>new IntersectionObserver(([e]) => e.isIntersecting && (end.textContent = 'Loaded')).observe(end)</script>`);
    expect(await t.text('mouse_action', { action: 'scroll', dy: 300, smooth: true })).toMatch(
      /^Scrolled the page to y=300 of/,
    );
    expect(await t.text('mouse_action', { action: 'scroll', selector: '#box', dy: 50 })).toMatch(
      /^Scrolled div#box to y=50 of/,
    );
    expect(await t.text('mouse_action', { action: 'scroll', selector: '#end' })).toContain('~ "Loaded"');
    await t.text('mouse_action', { action: 'scroll', dy: 9000 });
    expect(await t.text('mouse_action', { action: 'scroll', dy: 100 })).toMatch(/^Could not scroll the page further/);
  });
});
