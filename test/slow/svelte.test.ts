import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { compile } from 'svelte/compiler';
import { expect, it } from 'vitest';
import { useEngine } from '../support/engine';

const web = useEngine();
const write = (name, text) => fs.writeFileSync(path.join(web.workspace, name), text);
const inspect = (selector) => web.text('inspect', { selector });

it("names a Svelte component's line", async () => {
  const source = '<script>\n  let n = $state(0);\n</script>\n\n<button onclick={() => n++}>Count {n}</button>\n';
  write('Counter.svelte', source);
  const { js } = compile(source, { filename: 'Counter.svelte', dev: true });
  const contents = `import { mount } from 'svelte';${js.code};mount(Counter, { target: document.body })`;
  const options = {
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    write: false,
    conditions: ['development'],
  };
  web.site.routes['/svelte.js'] = buildSync(options).outputFiles[0].text;
  await web.open('<body><script src=/svelte.js></script>');
  expect(await inspect('button')).toMatch(/Svelte component: Counter Counter.svelte:5[^]* {2}click: /);
});
