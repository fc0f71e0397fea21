import path from 'node:path';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { beforeAll, describe, expect, it } from 'vitest';
import { readFiles, useApp } from '../support/frameworks';

const fixture = (name) => readFiles(path.join(import.meta.dirname, '../fixtures/components', name));

function useComponents(kind, files, options = {}) {
  const app = useApp(kind, files, options);
  const text = (name, args = {}) => app.text(name, args);
  /** `file:line` of the first line that holds the text. */
  const at = (file, part) =>
    `${file}:${
      String(files[file])
        .split('\n')
        .findIndex((line) => line.includes(part)) + 1
    }`;
  async function inspect(selector = undefined, args = {}) {
    const result = await text('inspect', { selector, ...args });
    if (!args.max_chars) expect(encode(result).length).toBeLessThanOrEqual(600);
    return result;
  }
  return {
    app,
    at,
    inspect,
    click: (label) => text('click', { selector: `text=${label}` }),
    /** The first position that `inspect` shows. */
    first: async (selector) => /[\w/[\]+.-]+\.\w+:\d+( or \d+)*/.exec((await inspect(selector)).replace(/.*/, ''))?.[0],
    async rendersOf(selector) {
      await text('profile', { action: 'start' });
      await text('click', { selector });
      return (await text('profile', { action: 'stop' })).replace(/, <?\d+ ms:/g, ', T:');
    },
    triggered: () => app.evaluate('String(window.triggered ?? "")'),
  };
}

describe('React with MUI', () => {
  const web = useComponents('vite-react', fixture('react'), {
    packages: ['sass', 'less', '@emotion/react', '@emotion/styled'],
  });
  const { app, at, inspect, click, first } = web;
  const APP = 'src/App.tsx';
  beforeAll(async () => {
    await app.open();
    await app.text('wait_for', { selector: '#offers' });
  }, 180_000);

  it("leads with the user's line, components and handler", async () => {
    const text = await inspect('#pay');
    expect(text.split('\n').slice(1, 3)).toEqual([
      `React component: Checkout ${at(APP, 'id="pay"')}  <Button id="pay" variant="contained" onClick={pay}>`,
      `  in App ${at(APP, '<Checkout')} < src/main.tsx:7`,
    ]);
    expect(text).toContain(`Listeners:\n  click on <Button>: pay ${at(APP, 'function pay')}\n  of libraries: `);
    expect(text).not.toMatch(/node_modules|--variant-\w+:|-webkit/);
    expect(await inspect('#name')).toMatch(new RegExp(`change on <.*TextField.*>: ${at(APP, '<TextField')}`));
    expect(await first('#name')).toBe(at(APP, '<TextField'));
    expect(await first('h2')).toBe(at(APP, '<h2>'));
    expect(await inspect('#help')).toContain(`component: Checkout ${at(APP, 'id="help"')}`);
    expect(await inspect('#raw i')).toContain(`inside div#raw. React component: Checkout ${at(APP, 'id="raw"')}`);
  });

  it('names state, context and stores as the source does', async () => {
    await app.text('fill', { fields: [{ selector: '#pin', value: '1234' }] });
    const { component } = await app.data('inspect', { selector: '#pay' });
    expect(component).toMatchObject({ props: '{step: 2}', context: { Currency: '"EUR"' } });
    expect(component.state).toEqual({
      count: '1',
      'useToggle.on': 'true',
      visits: '4',
      notes: '["a"]',
      items: '["mug"]',
      mode: '"quick"',
      'tries.current': '0',
      draft: '""',
      typed: '"[masked]"',
      total: '10',
    });
    expect(component.stores).toEqual({
      Redux: '{visits: {total: 4, marked: false}}',
      'zustand useBasket': '{items: ["mug"], coupon: ""}',
      'TanStack Query ["offers"]': '{status: "success", data: ["tea"]}',
    });
    expect(await inspect('#legacy')).toContain('state: {seen: 3}');
  });

  it('runs no getter or proxy trap', async () => {
    await app.evaluate('window.triggered = []');
    const text = await inspect('#guarded');
    expect(text).toContain('props: {spy: Proxy of {id: 7}, lazy: {costly: (getter)}}');
    await inspect();
    await click('Guarded');
    expect(await web.triggered()).toBe('');
  });

  it("gives the tree of the user's components", async () => {
    const line = (file, part) => `line ${at(file, part).split(':')[1]}`;
    expect((await inspect()).split('\n')).toEqual([
      'React components:',
      `  App ${at(APP, 'function App')}`,
      `   Checkout ${line(APP, 'function Checkout')}`,
      `    Card ${line(APP, 'function Card')}`,
      expect.stringMatching(/^ {3}Legacy line/),
      `   Guarded ${line(APP, 'function Guarded')}`,
      `   List ${at('src/List.tsx', 'function List')}`,
      `    Quiet ${line('src/List.tsx', 'function Quiet')}`,
      `    Plain ${line('src/List.tsx', 'function Plain')}`,
      `    Row ×300 ${line('src/List.tsx', 'function Row')}`,
    ]);
  });

  it('says which state changed when the page did not', async () => {
    expect(await click('Idle')).not.toContain('State changed');
    expect(await click('Note')).toMatch(
      /in Checkout \(src\/App.tsx\).*\{notes: 1 → 2 items in place, now \["a", "b"\]; tries.current: 0 → 1\}/,
    );
    expect(await click('Draft')).toContain('{draft: "" → "saved"}');
    expect(await click('Mark')).toMatch(/in Redux.*\{visits.marked: false → true\}/);
    expect(await click('Coupon')).toMatch(/in zustand.*\{coupon: "" → "TEN"\}/);
    expect(await click('Pay')).not.toContain('State changed');
    expect(await inspect('#pay')).toContain('count: 3');
  });

  it('counts renders, with their reasons', async () => {
    const text = await web.rendersOf('li');
    expect(text).toContain(`Row ×300, T: onPick is a new function (${at('src/List.tsx', '<Row')})`);
    expect(text).toContain(`List ×1, T: state picked changed (${at('src/List.tsx', 'function List')})`);
    expect(text).toContain(`Plain ×1, T: its parent rendered, with the same props (${at('src/List.tsx', '<Plain')})`);
    expect(text).not.toMatch(/Quiet ×|Checkout ×/);
    expect(await click('Row 7')).toContain('Picked 7');
  });

  it('finds rules in SCSS and Less, and gives Tailwind no line', async () => {
    const text = await inspect('#styled', { max_chars: 5000 });
    expect(text).toContain(`.badge { color: teal } ${at('src/styles/_badge.scss', '.badge')}\n`);
    expect(text).toContain(`.badge--new { font-weight: 700 } ${at('src/styles/_badge.scss', '&--new')}\n`);
    expect(text).toContain(`.note { margin: 3px } ${at('src/styles/theme.less', '.note')}\n`);
    expect(text).toMatch(/\.underline \{.*\} src\/styles\/tailwind.css$/m);
    expect(text).not.toContain(app.root);
    expect(await inspect('#styled', { properties: ['color'] })).toContain(at('src/styles/_badge.scss', 'color:'));
  });

  it('still names state and lines while a trace rewrites the code', async () => {
    await app.text('trace', { action: 'start' });
    await app.open();
    await app.text('wait_for', { selector: '#offers' });
    const text = await inspect('#pay');
    expect(text).toContain(`component: Checkout ${at(APP, 'id="pay"')}`);
    expect(text).toContain('state: {count: 1, useToggle.on: true, visits: 4');
  });
});

describe('React beyond the elements that it records stacks for', () => {
  const App = `function Cell({ n }) {
  return <i>{n}</i>;
}
function Footer() {
  return (
    <footer>
      <button className="a">One</button>
      <button className="a">Two</button>
    </footer>
  );
}
export default function App() {
  return (
    <>
      <p hidden>{Array.from({ length: 6000 }, (_, n) => <Cell key={n} n={n} />)}</p>
      <Footer />
    </>
  );
}`;
  const { app, at, first } = useComponents('webpack', { 'src/App.tsx': App });

  it('finds the tag in the compiled code', async () => {
    await app.open();
    expect(await first('text=Two')).toBe(at('src/App.tsx', 'Two'));
  });
});

describe.each(['next', 'next-webpack'])('%s', (kind) => {
  const files = { ...fixture('next'), 'app/list/List.tsx': fixture('react')['src/List.tsx'] };
  const web = useComponents(kind, files, { packages: ['@emotion/react', '@emotion/styled'] });
  const { app, at, inspect, click } = web;
  const PRODUCT = 'app/shop/[id]/page.tsx';
  // Next.js compiles a route on its first request, which can outlast a navigation.
  beforeAll(async () => {
    for (const route of ['/shop/7', '/list']) await (await fetch(app.url + route)).text();
  }, 240_000);

  it('leads with the line in a server component', { timeout: 180_000 }, async () => {
    await app.open();
    const text = await inspect('#banner');
    expect(text).toContain(`component: Banner ${at('app/page.tsx', '<h1')}`);
    expect(text).toContain(`in Home ${at('app/page.tsx', '<Banner')}`);
    expect(text).toContain('props: {text: "Sale"}');
    expect(await web.first('#more')).toBe(at('app/page.tsx', 'id="more"'));
    expect(await inspect()).toMatch(
      /components:\n +RootLayout app\/layout.tsx.*\n +Home app\/page.tsx.*\n +Banner line 4$/,
    );
  });

  it("reads a client page's state without touching its params", { timeout: 180_000 }, async () => {
    await app.open('/shop/7');
    const text = await inspect('#save');
    expect(text).toContain(`component: Product ${at(PRODUCT, 'id="save"')}`);
    expect(text).toContain(`click on <Button>: save ${at(PRODUCT, 'function save')}`);
    expect(text).toContain('state: {useQuantity.amount: 5, isSaved: false}');
    expect(await click('Save')).toContain('{isSaved: false → true}');
    expect((await app.text('page_log')) + (await app.text('page_errors'))).not.toMatch(/params/i);
  });

  it('counts renders', { timeout: 180_000 }, async () => {
    await app.open('/list');
    await expect
      .poll(() => app.evaluate(`Object.keys(document.querySelector('li')).length`), { timeout: 30_000 })
      .toBeGreaterThan(0);
    expect(await web.rendersOf('li')).toContain(
      `Row ×300, T: onPick is a new function (${at('app/list/List.tsx', '<Row')})`,
    );
  });
});

const SHOPS = [
  {
    kind: 'vite-vue',
    folder: 'vue',
    packages: ['sass'],
    root: ['App', 'src/App.vue', '<Checkout'],
    template: 'src/Checkout.vue',
    script: 'src/Checkout.vue',
    card: 'src/Card.vue',
    twin: ['p >> 1', '<p>{{ total }}'],
    style: 'src/Checkout.vue',
    stores: { 'Pinia basket': '{items: ["mug"], coupon: ""}' },
    renders: (at) => [`Row ×30, T: look is a new object with the same contents (${at('src/Checkout.vue', '<Row')})`],
  },
  {
    kind: 'sveltekit',
    folder: 'svelte',
    root: ['+page', 'src/routes/+page.svelte', '<Checkout'],
    template: 'src/lib/Checkout.svelte',
    script: 'src/lib/Checkout.svelte',
    card: 'src/lib/Card.svelte',
    twin: ['button >> 1', '>Note<'],
    stores: { basket: 'Basket {items: ["mug"], coupon: ""}' },
    renders: () => ['Row ×30, T: count changed (src/lib/Row.svelte)', 'Checkout ×1, T: count changed'],
  },
  {
    kind: 'angular',
    folder: 'angular',
    root: ['App', 'src/app/app.ts', '<app-checkout'],
    template: 'src/app/checkout.html',
    script: 'src/app/checkout.ts',
    card: 'src/app/checkout.ts',
    twin: ['i >> 0', '<i>{{ count'],
    style: 'src/app/checkout.css',
    stores: { Basket: '{items: ["mug"], coupon: ""}' },
    renders: (at) => [
      `Row ×30, T: price changed (${at('src/app/checkout.html', '<app-row')})`,
      'Checkout ×1, T: count changed',
    ],
  },
];

describe.each(SHOPS)(
  '$kind',
  ({ kind, folder, packages, root, template, script, card, twin, style, stores, renders }) => {
    const web = useComponents(kind, fixture(folder), { packages });
    const { app, at, inspect, click, first } = web;
    beforeAll(() => app.open(), 180_000);

    it("leads with the user's line, also in a slot", async () => {
      const text = await inspect('#pay');
      expect(text.split('\n')[1]).toContain(`component: Checkout ${at(template, 'id="pay"')}  <button id="pay"`);
      expect(text.split('\n')[2]).toBe(`  in ${root[0]} ${at(root[1], root[2])}`);
      expect(text).toContain(`  click: pay ${at(script, 'pay() {')}\n`);
      if (style) expect(text).toContain(`.pay { color: teal } ${at(style, '.pay {')}`);
      expect(await first('h2')).toBe(at(card, '<h2>'));
      const [selector, index] = twin[0].split(' >> ');
      expect(await inspect(selector, { index: Number(index) })).toContain(`Checkout ${at(template, twin[1])}  `);
    });

    it('names props, state and stores, and computes nothing', async () => {
      const { component } = await app.data('inspect', { selector: '#pay' });
      expect(component).toMatchObject({
        props: '{step: 2}',
        state: { count: '1', total: '10', costly: '(not computed)', form: '{notes: ["a"], draft: ""}' },
      });
      expect(component.stores).toEqual(stores);
      expect(await web.triggered()).toBe('');
    });

    it("gives the tree of the user's components", async () => {
      expect(await inspect()).toMatch(/components:\n {2}\S+ src\S+\n {3}Checkout src\S+\n {4}Card .*\n +Row ×30 .*$/);
    });

    it('says which state changed when the page did not', async () => {
      const text = await click('Note');
      expect(text).toMatch(/State changed in Checkout .*form.notes: 1 → 2 items.*, now \["a", "b"\]/);
      expect(text).toContain('coupon: "" → "TEN"');
    });

    it('counts renders, with their reasons', async () => {
      const text = await web.rendersOf('#pay');
      for (const line of renders(at)) expect(text).toContain(line);
      expect(await click('Pay 30')).toContain('Pay 50');
      expect(await web.triggered()).toBe('');
    });
  },
);
