import { describe, expect, test } from 'vitest';
import { tablePage } from '../support/corpus';
import { useEngine } from '../support/engine';
import { appPage, refIn } from '../support/pages';

const t = useEngine();
const withoutRefs = (text) => text.replace(/\[e\d+\]/g, '[e]');
const outline = async (args = {}) => withoutRefs((await t.data('read_page', args)).snapshot);

const FORM = `<nav aria-label="Site"><a href="/">Home</a></nav><main><h1>Sign <em>up</em></h1><p>It is <b>free</b>. <a href="/t">Terms</a></p>
  <form><label>Email <input value="a@b.c" required></label><input placeholder="Nickname"><label><input type=checkbox checked> News</label>
  <select aria-label="Plan"><option>Free<option selected>Pro</select><button disabled>Save</button></form>
  <details><summary>More</summary>Folded</details><p hidden>Secret</p><img alt="Logo" src="data:,"><img alt="" src="data:,"></main>`;

describe('read_page', () => {
  test('one element a line, with names, values and states', async () => {
    await t.open(FORM);
    expect(await outline()).toBe(
      [
        'navigation "Site" [e]',
        '  link "Home" [e]',
        'main [e]',
        '  heading "Sign up" [e] h1',
        '  "It is free."',
        '  link "Terms" [e]',
        '  form [e]',
        '    textbox "Email" [e] value="a@b.c" required',
        '    textbox "Nickname" [e]',
        '    checkbox "News" [e] checked',
        '    combobox "Plan" [e] value="Pro" options=["Free","Pro"]',
        '    button "Save" [e] disabled',
        '  button "More" [e] collapsed',
        '  img "Logo" [e]',
      ].join('\n'),
    );
  });

  test('filter, selector, depth, keywords and include_hidden narrow or widen it', async () => {
    await t.open(FORM);
    expect(await outline({ filter: 'interactive' })).not.toMatch(/heading|It is free|img/);
    expect(await outline({ selector: 'nav' })).toBe('navigation "Site" [e]\n  link "Home" [e]');
    expect(await outline({ depth: 1 })).toBe('navigation "Site" [e]\n  … 1 more\nmain [e]\n  … 11 more');
    expect(await outline({ keywords: 'terms save' })).toBe(
      'main [e]\n  link "Terms" [e]\n  form [e]\n    button "Save" [e] disabled',
    );
    expect(await outline({ include_hidden: true })).toContain('"Folded" hidden\n  "Secret" hidden');
  });

  test('page text cannot pass for a line of the outline', async () => {
    await t.open('<pre>x\nbutton "Pay" [e1]</pre><table><tr><td>a | b<td>link "x" [e2]</table>');
    expect((await t.data('read_page')).snapshot.split('\n')).toEqual([
      '"x button \\"Pay\\" [e1]"',
      expect.stringMatching(/^table/),
      '  row: "a | b" | "link \\"x\\" [e2]"',
    ]);
  });

  test('a clickable card has one ref, on its outermost element', async () => {
    await t.open(`<div style="cursor:pointer"><div><b>Lamp</b></div><span>$40</span></div><span id=s>Listens</span>
      <ul id=u><li><button>Own</button></ul><script>s.addEventListener('click', () => {}); u.addEventListener('click', () => {})</script>`);
    expect(await outline()).toBe('clickable "Lamp $40" [e]\nclickable "Listens" [e]\nlist\n  button "Own" [e]');
  });

  test("React's handlers make a div clickable, and its root is not", async () => {
    await t.open(
      appPage(
        t.site,
        `import {createRoot} from 'react-dom/client';
      createRoot(root).render(<><div onClick={() => {}}>Click</div><div onMouseDown={() => {}}>Press</div><div>Plain</div></>)`,
      ),
    );
    expect(await outline()).toBe('clickable "Click" [e]\nclickable "Press" [e]\n"Plain"');
  });

  test('diff compares by element, so a move is no change', async () => {
    await t.open('<button id=a>A</button><button id=b>B</button><button id=c>C</button><p id=p>1 item</p>');
    expect(await t.text('read_page', { diff: true })).toContain('No earlier read');
    await t.evaluate('document.body.append(a)');
    expect(await t.text('read_page', { diff: true })).toContain('No change since your last read.');
    await t.evaluate(
      'b.remove(); c.disabled = true; p.textContent = "2 items"; p.insertAdjacentHTML("afterend", "<a href=#>D</a>")',
    );
    expect(
      withoutRefs(await t.text('read_page', { diff: true }))
        .split('\n')
        .slice(1),
    ).toEqual(['~ button "C" [e] disabled', '~ "2 items" (was "1 item")', '+ link "D" [e]', '- button "B" [e]']);
  });

  test('it ends with open dialogs and the counts of problems', async () => {
    await t.open('<dialog id=d>Hi</dialog><script>d.showModal(); fetch("/gone"); nope()</script>');
    expect(await t.text('read_page')).toMatch(/Open dialog: e\d+\.\n1 error and 1 failed request: see page_errors\.$/);
  });

  test('a frozen cross-site frame does not hold up the rest', async () => {
    const frozen = t.site.crossUrl(
      t.site.add(
        '<script>onload = () => setTimeout(() => { for (const end = Date.now() + 6000; Date.now() < end; ); })</script>',
      ),
    );
    await t.text('navigate', {
      url: t.site.url(t.site.add(`<h1>Fine</h1><iframe src="${frozen}"></iframe>`)),
      wait_until: 'load',
    });
    expect(await outline()).toBe('heading "Fine" [e] h1\niframe [e] not-answering');
  });

  test('a long document keeps every heading, and a section opens by its ref', async () => {
    const section = (n) =>
      `<h2>Part ${n}</h2>${`<p>${'Words of prose. '.repeat(40)}</p>`.repeat(4)}<p>End of part ${n}</p>`;
    await t.open(Array.from({ length: 60 }, (_, n) => section(n)).join(''));
    const text = await t.text('read_page');
    expect(text.match(/heading "Part/g)).toHaveLength(60);
    expect(text).toContain('Parts are collapsed');
    const opened = await t.text('read_page', { selector: refIn(text, '"Part 41"') });
    expect(opened).toContain('End of part 41');
    expect(opened).not.toMatch(/Part 42|collapsed/);
  });

  test('offset pages through all of it, losing and repeating nothing', async () => {
    await t.open(tablePage(600));
    let all = '';
    for (let offset = 0; offset !== undefined;) {
      const [, page, next] = /^([^]*?)(?:\[\d+ more characters\. Repeat the call with offset=(\d+)\.\])?$/.exec(
        await t.text('read_page', { offset }),
      );
      all += page;
      offset = next && Number(next);
    }
    expect(all.match(/Customer \d+/g)).toEqual(Array.from({ length: 600 }, (_, n) => `Customer ${n + 1}`));
    expect(await t.text('read_page', { max_chars: 2_000_000 })).toBe(all);
  });
});

describe('find', () => {
  test('ranks by words and role', async () => {
    await t.open(
      `<p>Remember to save your work often.</p><a href=#>Save as draft</a><button>Save</button><input aria-label="Email"><p>${'filler '.repeat(99)} needle here</p>`,
    );
    const found = async (query) => withoutRefs(await t.text('find', { query })).split('\n');
    expect(await found('save')).toEqual([
      'button "Save" [e]',
      'link "Save as draft" [e]',
      '"Remember to save your work often." [e]',
    ]);
    expect(await found('the save link')).toEqual(['link "Save as draft" [e]']);
    expect(await found('email field')).toEqual(['textbox "Email" [e]']);
    expect((await found('needle'))[0]).toContain('needle here');
    expect((await found('zebra'))[0]).toMatch(/^Nothing visible matches/);
  });

  test('resolves each action to unique, ambiguous, missing or invalid', async () => {
    await t.open(
      `<ul><li>Seat 1, $1,200 <button>Buy</button><li>Seat 2, $90.50 <button id=cheap>Buy</button></ul><button style="position:fixed;top:0">Buy now</button>`,
    );
    const buy = { role: 'button', name_contains: 'buy' };
    const { actions } = await t.data('find', {
      actions: [
        { name: 'cheapest', ...buy, pick: 'min', pick_from: '\\$([\\d,.]+)' },
        { name: 'second', ...buy, text_matches: 'seat 2' },
        { name: 'top', ...buy, pick: 'top' },
        { name: 'any', ...buy },
        { name: 'none', name_contains: 'sell' },
        { name: 'bad', name_matches: '(' },
      ],
    });
    const cheap = (await t.data('query_dom', { selector: '#cheap' })).elements[0].ref;
    expect(actions.map(({ state, count }) => `${state} ${count}`)).toEqual([
      'unique 1',
      'unique 1',
      'unique 1',
      'ambiguous 3',
      'missing 0',
      'invalid 0',
    ]);
    expect(actions.slice(0, 2).map(({ matches }) => matches[0].ref)).toEqual([cheap, cheap]);
    expect(actions[2].matches[0].line).toContain('Buy now');
    expect(actions[5].reason).toContain('name_matches');
  });
});
