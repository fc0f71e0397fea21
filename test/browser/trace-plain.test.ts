import fs from 'node:fs';
import path from 'node:path';
import { beforeAll } from 'vitest';
import { useEngine } from '../support/engine';
import { shopFiles, testShopBugs } from '../support/trace-shop';

const files = shopFiles(['plain'], '');
const engine = useEngine({}, Object.fromEntries(Object.entries(files).map(([name, text]) => [`/${name}`, text])));

beforeAll(() => {
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(engine.workspace, name), text);
});

testShopBugs(engine, files, (query) => engine.text('navigate', { url: engine.site.url(`/index.html${query}`) }));
