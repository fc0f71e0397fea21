import { describe, expect, test } from 'vitest';
import { KINDS, startApp, useApp } from '../support/frameworks';

const THROW = `throw new Error('Out of stock');`;
const REACT = `export default function App() {
  function order(): void {
    ${THROW}
  }
  return <button onClick={order}>Order</button>;
}`;
const script = (attributes) => `<script ${attributes}>
  function order() {
    ${THROW}
  }
</script>\n`;
const VUE = `${script('setup lang="ts"')}<template><button @click="order">Order</button></template>`;
const SVELTE = `${script('lang="ts"')}<button onclick={order}>Order</button>`;
const ANGULAR = `import { Component } from '@angular/core';

@Component({ selector: 'app-root', template: '<button (click)="order()">Order</button>' })
export class App {
  order(): void {
    ${THROW}
  }
}`;

/** The page of each template. */
const PAGES = {
  'vite-react': ['src/App.tsx', REACT],
  'vite-vue': ['src/App.vue', VUE],
  'vite-svelte': ['src/App.svelte', SVELTE],
  next: ['app/page.tsx', `'use client';\n${REACT}`],
  sveltekit: ['src/routes/+page.svelte', SVELTE],
  nuxt: ['app/app.vue', VUE],
  angular: ['src/app/app.ts', ANGULAR],
  webpack: ['src/App.tsx', REACT],
  express: ['public/index.html', `${script('')}<button onclick="order()">Order</button>`],
};

describe.each(Object.keys(KINDS))('%s', (kind) => {
  const [file, source] = PAGES[KINDS[kind].template];
  const app = useApp(kind, { [file]: source });

  test("a click's error is reported at the user's line", async () => {
    await app.open();
    const report = await app.text('click', { selector: 'text=Order' });
    const line = source.split('\n').findIndex((text) => text.includes(THROW)) + 1;
    expect(report).toContain('Out of stock');
    expect(report).toContain(` ${file}:${line}:`);
  });
});

test('an app follows edits, and stops with its child processes', async () => {
  const routes = (body) => `import { Router } from 'express';
    export default Router().get('/api', async (request, response) => response.send(${body}));`;
  const args = () => ['node_modules/nodemon/bin/nodemon.js', 'server.js'];
  const app = await startApp('express', { 'routes.js': routes(`'first'`) }, { args, packages: ['nodemon'] });
  const get = async () => (await fetch(`${app.url}/api`)).text();
  try {
    expect(await get()).toBe('first');
    app.edit('routes.js', routes(`'second'`));
    await expect.poll(get, { timeout: 30_000 }).toBe('second');
  } finally {
    await app.stop();
  }
  await expect.poll(() => get().catch(() => 'stopped'), { timeout: 10_000 }).toBe('stopped');
});
