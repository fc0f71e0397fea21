import { afterEach, describe, expect, test } from 'vitest';
import { useApp } from '../support/frameworks';
import { lineOf } from '../support/servers';

const DB = `type Product = { id: number; name: string; price: number; supplier?: { name: string } };
const products: Product[] = [{ id: 1, name: 'Mouse', price: 20, supplier: { name: 'Acme' } }, { id: 3, name: 'Keyboard', price: 80 }];

export async function supplierOf(id: number): Promise<string> {
  await new Promise((resolve) => setTimeout(resolve, 1));
  const product = products.find((one) => one.id === id)!;
  return product.supplier!.name;
}

export async function safeSupplierOf(id: number): Promise<string> {
  try {
    return await supplierOf(id);
  } catch {
    return 'unknown';
  }
}

export async function quoteFor(id: number) {
  await new Promise((resolve) => setTimeout(resolve, 1));
  const product = products.find((one) => one.id === id)!;
  const shipping: any = '53';
  const total = product.price + shipping;
  return { name: product.name, total };
}`;
const JS_DB = DB.replace(/^type.*/, '').replace(/: (Product\[\]|number|any|Promise<string>)|!/g, '');
const HANDLER = `const { id, safe } = BODY;
  console.log('ordering', id);
  const supplier = await (safe ? safeSupplierOf(id) : supplierOf(id));`;
const handler = (body) => HANDLER.replace('BODY', body);
const post = (body) =>
  `fetch('/api/orders', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(${body}) })`;
const BUTTONS = { Order: '{ id: 3 }', Good: '{ id: 1 }', Safe: '{ id: 3, safe: true }' };
const buttons = (render) =>
  Object.entries(BUTTONS)
    .map(([name, body]) => render(name, post(body)))
    .join('\n');
const IMPORTS = 'import { quoteFor, safeSupplierOf, supplierOf } from';

const NEXT = {
  db: 'lib/db.ts',
  route: 'app/api/orders/route.ts',
  files: {
    'lib/db.ts': DB,
    'app/api/orders/route.ts': `${IMPORTS} '../../../lib/db';
export async function POST(request: Request) {
  ${handler('await request.json()')}
  return Response.json({ supplier });
}`,
    'app/actions.ts': `'use server';
import { redirect } from 'next/navigation';
import { supplierOf } from '../lib/db';
export async function reorder() {
  await supplierOf(3);
}
export async function leave() {
  redirect('/?left');
}`,
    'app/page.tsx': `'use client';
import { leave, reorder } from './actions';
export default function Page() {
  return <main>
    ${buttons((name, call) => `<button onClick={() => ${call}}>${name}</button>`)}
    <button onClick={() => reorder().catch(() => {})}>Again</button>
    <form action={leave}><button>Leave</button></form>
  </main>;
}`,
    'app/broken/page.tsx': `import { supplierOf } from '../../lib/db';
export default async function Broken() {
  const supplier = await supplierOf(3);
  return <p>{supplier}</p>;
}`,
    'app/quote/page.tsx': `import { quoteFor } from '../../lib/db';
export default async function Quote() {
  const quote = await quoteFor(3);
  console.log('quoting', quote.name);
  return <p id="total">{quote.total}</p>;
}`,
  },
};

const APPS = {
  express: {
    db: 'db.js',
    route: 'routes.js',
    files: {
      'db.js': JS_DB,
      'routes.js': `import { Router } from 'express';
${IMPORTS} './db.js';
export default Router().get('/quote', async (request, response) => {
  const quote = await quoteFor(3);
  response.send('<p id="total">' + quote.total + '</p>');
}).post('/api/orders', async (request, response) => {
  ${handler('request.body')}
  response.json({ supplier });
});`,
      'public/index.html': buttons((name, call) => `<button onclick="${call}">${name}</button>`),
    },
  },
  next: NEXT,
  sveltekit: {
    db: 'src/lib/db.ts',
    route: 'src/routes/api/orders/+server.ts',
    files: {
      'src/lib/db.ts': DB,
      'src/routes/api/orders/+server.ts': `${IMPORTS} '../../../lib/db';
export async function POST({ request }) {
  ${handler('await request.json()')}
  return Response.json({ supplier });
}`,
      'src/routes/+page.svelte': `${buttons((name, call) => `<button onclick={() => ${call}}>${name}</button>`)}
<a href="/broken" data-sveltekit-preload-data="false">Broken</a>`,
      'src/routes/broken/+page.server.ts': `import { supplierOf } from '../../lib/db';
export const load = async () => ({ supplier: await supplierOf(3) });`,
      'src/routes/broken/+page.svelte': '<p>Supplier</p>',
      'src/routes/quote/+page.server.ts': `import { quoteFor } from '../../lib/db';
export const load = async () => ({ quote: await quoteFor(3) });`,
      'src/routes/quote/+page.svelte': '<script>let { data } = $props();</script><p id="total">{data.quote.total}</p>',
    },
  },
  nuxt: {
    db: 'server/lib/db.ts',
    route: 'server/api/orders.post.ts',
    files: {
      'server/lib/db.ts': DB,
      'server/api/orders.post.ts': `${IMPORTS} '../lib/db';
export default defineEventHandler(async (event) => {
  ${handler('await readBody(event)')}
  return { supplier };
});`,
      'server/routes/quote.ts': `import { quoteFor } from '../lib/db';
export default defineEventHandler(async () => {
  const quote = await quoteFor(3);
  return '<p id="total">' + quote.total + '</p>';
});`,
      'app/app.vue': `<script setup>
${buttons((name, call) => `const on${name} = () => ${call};`)}
</script>
<template>${buttons((name) => `<button @click="on${name}">${name}</button>`)}</template>`,
    },
  },
};

describe.each(Object.keys(APPS))('%s', { timeout: 120_000 }, (kind) => {
  const { files, db, route } = APPS[kind];
  const app = useApp(kind, files);
  const thrownAt = `at ${lineOf(files, db, 'return product.supplier')}:`;
  const click = async (name) => {
    const report = await app.text('click', { selector: `text=${name}` });
    if (process.env.SHOW_REPORTS) console.log(report);
    return report;
  };
  /** A route's first request compiles it, which takes longer than an action waits. */
  const compile = (path, init) => fetch(app.url + path, init).then((response) => response.text());
  const compileOrders = () =>
    compile('/api/orders', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"id":1}' });
  afterEach(() => app.dispatch('debug', { action: 'stop' }));

  test.runIf(kind === 'next')('unattached, a breakpoint in a server component says so and never pauses', async () => {
    await compile('/quote');
    await app.open('/quote');
    const location = lineOf(files, 'app/quote/page.tsx', 'quoting');
    expect(await app.text('debug', { action: 'break', location })).toContain('runs on the server');
    expect(await app.open('/quote')).not.toContain('Paused');
    expect(await app.text('debug', { action: 'state' })).toBe('The page is running.');
  });

  test("one click names the handler's line, its locals and its caller", async () => {
    await compileOrders();
    await app.open();
    const attached = await app.text('server', { action: 'attach' });
    if (process.env.SHOW_REPORTS) console.log(attached);
    expect(attached).toContain(': attached');
    const report = await click('Order');
    expect(report).toContain(
      `  Server error: TypeError: Cannot read properties of undefined (reading 'name')\n    ${thrownAt}`,
    );
    expect(report).toContain('    product: {id: 3, name: "Keyboard", price: 80}');
    expect(report).toContain(`    from ${lineOf(files, route, 'const supplier')}:`);
    expect(report).toContain(`  Server log: ordering 3 @ ${lineOf(files, route, 'ordering')}:`);
    expect(report.match(/Server/g).length - (report.match(/Server Error/g)?.length ?? 0)).toBe(2);
  });

  test('a good request and a handled exception add only what was logged', async () => {
    for (const name of ['Good', 'Safe'])
      expect((await click(name)).match(/^\s*Server.*/gm)).toEqual([expect.stringContaining('ordering')]);
  });

  test.runIf(kind.startsWith('next'))(
    'a server action and a server component name their lines; a redirect is no error',
    async () => {
      const action = await click('Again');
      expect(action).toContain(thrownAt);
      expect(action).toContain(`from ${lineOf(files, 'app/actions.ts', 'await supplierOf')}:`);
      expect(await click('Leave')).not.toContain('Server error');
      await compile('/broken');
      const page = await app.text('navigate', { url: `${app.url}/broken` });
      if (process.env.SHOW_REPORTS) console.log(page);
      expect(page).toMatch(new RegExp(`Server error.*\n +${thrownAt}`));
      expect(page).toContain(`from ${lineOf(files, 'app/broken/page.tsx', 'await supplierOf')}:`);
    },
  );

  test.runIf(kind === 'sveltekit')("a load function's exception is reported, whatever the status", async () => {
    await compile('/broken');
    expect(await click('Broken')).toMatch(new RegExp(`Server error.*\n +${thrownAt}`));
  });

  test('a breakpoint pauses a navigation in the server, at the original line', async () => {
    await compile('/quote');
    const location = lineOf(files, db, 'const total');
    await app.text('debug', { action: 'break', location });
    const paused = await app.text('navigate', { url: `${app.url}/quote` });
    if (process.env.SHOW_REPORTS) console.log(paused);
    expect(paused).toContain(`Paused on the server at breakpoint`);
    expect(paused).toContain(`in quoteFor ${location}:`);
    expect(await app.text('debug', { action: 'evaluate', expression: 'product.price + shipping' })).toBe('"8053"');
    await app.text('debug', { action: 'remove' });
    await app.text('debug', { action: 'resume' });
    await app.text('wait_for', { text: '8053' });
  });

  test('trace why follows a server-rendered text to the line that made it', async () => {
    await app.text('trace', { action: 'start' });
    await app.text('navigate', { url: `${app.url}/quote` });
    const answer = await app.text('trace', { action: 'why', selector: '#total' });
    await app.text('trace', { action: 'stop' });
    if (process.env.SHOW_REPORTS) console.log(answer);
    expect(answer).toMatch(/"8053" .*const total = product.price \+ shipping; +product.price: 80, shipping: "53"/);
    expect(answer).toContain(lineOf(files, db, 'const total').replace(/.*\//, ''));
  });

  test.skipIf(kind === 'express')('after an edit, the line is the new one', async () => {
    app.edit(db, `// One\n// Two\n${files[db].replace("'Acme'", "'Edited'")}`);
    await expect.poll(compileOrders, { timeout: 60_000, interval: 500 }).toContain('Edited');
    await app.open();
    expect(await click('Order')).toContain(thrownAt.replace(/\d+(?=:$)/, (line) => Number(line) + 2));
  });
});

describe('under nodemon', () => {
  const { files } = APPS.express;
  const app = useApp('express', files, {
    packages: ['nodemon'],
    args: () => ['node_modules/nodemon/bin/nodemon.js', 'server.js'],
  });

  test('the next click after a restart names the line', async () => {
    await app.open();
    const [before] = (await app.data('server', { action: 'attach' })).servers;
    app.edit('db.js', `// Edited\n${files['db.js']}`);
    await expect.poll(() => app.output().match(/Listening on/g).length, { timeout: 30_000, interval: 20 }).toBe(2);
    expect(await app.text('click', { selector: 'text=Order' })).toContain('at db.js:8:');
    expect((await app.data('server')).servers).toEqual([
      { ...before, pid: expect.not.toSatisfy((pid) => pid === before.pid) },
    ]);
  });
});
