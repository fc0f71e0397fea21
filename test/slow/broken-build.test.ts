import fs from 'node:fs';
import path from 'node:path';
import { transformSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { useApp } from '../support/frameworks';

const SOON = { timeout: 60_000, interval: 300 };
const REACT = "'use client';\nexport default function App() {\n  return <button>Buy</button>;\n}\n";
const ANGULAR = `import { Component } from '@angular/core';
@Component({ selector: 'app-root', template: '<button>Buy</button>' })
export class App {
}
`;

describe.each([
  ['vite-react', 'src/App.tsx', REACT],
  ['webpack', 'src/App.tsx', REACT],
  ['next', 'app/page.tsx', REACT],
  ['angular', 'src/app/app.ts', ANGULAR],
])('a broken build in %s', (kind, file, good) => {
  const app = useApp(kind, { [file]: good });
  const result = async (tool, args) => (await app.dispatch(tool, args)).text;
  const BROKEN = /The build is broken/;

  test('is in every result until it ends, and then one says that it has', { timeout: 200_000 }, async () => {
    expect(await app.open()).not.toContain('build');
    app.edit(file, `${good}const total = ;\n`);
    await expect.poll(() => result('read_page'), SOON).toMatch(BROKEN);
    for (const [tool, args] of [
      ['click', { selector: 'text=Buy', timeout: 3000 }],
      ['execute_js', { code: '1' }],
      ['navigate', { action: 'reload' }],
      ['screenshot', {}],
      ['page_errors', { since: 1_000_000 }],
      // The dev server has a client already, so it holds no error back for this one.
      ['tabs', { action: 'open', url: app.url }],
    ]) {
      const text = await result(tool, args);
      expect(text, tool).toMatch(BROKEN);
      expect(text, tool).toContain(`${file}:5:`);
    }
    expect((await app.data('read_page')).build).toMatchObject({ status: 'broken', errors: expect.any(Array) });

    app.edit(file, good);
    let told = '';
    await expect.poll(async () => (told = await result('wait_for', { ms: 1 })), SOON).not.toMatch(BROKEN);
    expect(told).toContain('The build is fixed.');
    await app.open();
    expect(await result('click', { selector: 'text=Buy' })).not.toMatch(/build/i);
    expect(await result('page_errors')).toContain('build: (resolved)');
  });
});

describe.each([
  ['with', true],
  ['without', false],
])('a workspace package whose map is %s its sources', (_, sourcesContent) => {
  const SOURCE =
    'export function price(cents: number) {\n  const euros = cents / 100;\n  return euros.toFixed(2);\n}\n';
  const built = transformSync(SOURCE, { loader: 'ts', sourcemap: true, sourcefile: '../src/index.ts', sourcesContent });
  const app = useApp('vite-react', {
    'packages/money/package.json': '{"name": "money", "type": "module", "main": "dist/index.js"}',
    'packages/money/src/index.ts': SOURCE,
    'packages/money/dist/index.js': `${built.code}//# sourceMappingURL=index.js.map`,
    'packages/money/dist/index.js.map': built.map,
    'src/App.tsx': `import { price } from '../packages/money';
      export default function App() { return <button onClick={() => { (document.title = price(150)).missing() }}>Buy</button> }`,
  });
  const FILE = 'packages/money/src/index.ts';

  async function pause() {
    await app.open();
    await app.text('debug', { action: 'break', location: `${FILE}:3` });
    const text = await app.text('click', { selector: 'text=Buy' });
    await app.text('debug', { action: 'stop' });
    return text;
  }

  test('is said to be newer than what runs once it is edited', async () => {
    const built = new Date(Date.now() - 60_000);
    for (const name of [FILE, 'packages/money/dist/index.js']) fs.utimesSync(path.join(app.root, name), built, built);
    const before = await pause();
    expect(before).toContain('const euros = cents / 100;');
    expect(before).not.toContain('is newer');

    app.edit(FILE, SOURCE.replace('/ 100', '/ 1000'));
    const text = await pause();
    expect(text).toContain(`${FILE} is newer than the code that runs`);
    expect(text).not.toContain('/ 1000');
    expect(text).not.toContain('App.tsx is newer');
  });
});
