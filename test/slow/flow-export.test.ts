import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { useShop } from '../fixtures/shop';
import { OFFLINE_ARGS, useEngine } from '../support/engine';
import { flowHelpers } from '../support/flows';

/** Runs the workspace's exported tests with Playwright's own runner, in the browser that the engine uses. */
async function runPlaywright(web, env = {}) {
  const { root } = web.runtime.tabs.current(web.caller).connection;
  const { commandLine } = await root.send('SystemInfo.getInfo');
  const launchOptions = { executablePath: commandLine.split(' --')[0].replace(/"/g, ''), args: OFFLINE_ARGS };
  const modules = path.join(web.workspace, 'node_modules');
  if (!fs.existsSync(modules)) fs.symlinkSync(fs.realpathSync('node_modules'), modules, 'junction');
  const config = { testDir: 'tests', reporter: 'line', timeout: 60_000, use: { launchOptions } };
  fs.writeFileSync(path.join(web.workspace, 'playwright.config.mjs'), `export default ${JSON.stringify(config)}`);
  const cli = path.resolve('node_modules/@playwright/test/cli.js');
  const run = promisify(execFile)(process.execPath, [cli, 'test'], {
    cwd: web.workspace,
    env: { ...process.env, ...env },
  });
  return (await run.catch((error) => error)).stdout;
}

describe('proving a fix', () => {
  const shop = useShop('react', 'dev');
  const replay = () => shop.text('flow', { action: 'replay', name: 'receipt' });
  const edit = async (from, to) => {
    shop.edit('src/cart.ts', from, to);
    await expect.poll(async () => (await fetch(`${shop.url}src/cart.ts`)).text(), { timeout: 20_000 }).toContain(to);
  };

  it(
    'reports the error as gone after an edit, and the exported test fails before it and passes after',
    { timeout: 180_000 },
    async () => {
      await shop.open();
      const fields = [
        { selector: '[aria-label=Name]', value: 'Ann' },
        { selector: '[type=password]', value: 'tr0ub4dor' },
      ];
      await shop.text('fill', { fields });
      await shop.text('click', { selector: 'text=Receipt' });
      await shop.text('click', { selector: 'text=Order' });
      expect(await shop.text('flow', { action: 'save', name: 'receipt' })).toContain('with 2 problems');
      await shop.text('flow', { action: 'export', name: 'receipt' });
      for (const file of ['.web-debug/flows/receipt.json', 'tests/receipt.spec.ts']) {
        expect(shop.read(file)).not.toContain('tr0ub4dor');
        expect(shop.read(file)).toContain('WEB_DEBUG_SECRET_PASSWORD');
      }
      const env = { WEB_DEBUG_SECRET_PASSWORD: 'tr0ub4dor' };
      expect(await replay()).toMatch(
        /Still there: Uncaught TypeError.*\nStill there: failed request POST \/api\/orders 500/,
      );
      expect(await runPlaywright(shop, env)).toMatch(/Cannot read properties of undefined[^]*1 failed/);

      await edit('order.customer.name', 'order.customer?.name');
      await edit('/api/orders', '/api/orders/new');
      const halfFixed = await replay();
      expect(halfFixed).toMatch(/^Gone: Uncaught TypeError.*was at src\/cart.ts:26/m);
      expect(halfFixed).toMatch(/^New: failed request POST \/api\/orders\/new 500/m);

      await edit('/api/orders/new', '/api/v2/orders');
      expect(await replay()).toMatch(/^Passed: .*\nGone: Uncaught.*\nGone: failed request/);
      expect(await shop.evaluate('document.querySelector("[type=password]").value')).toBe('tr0ub4dor');
      expect(await runPlaywright(shop, env)).toContain('1 passed');
    },
  );
});

describe('flows', () => {
  const web = useEngine();
  const { flow, refusal, serve, open } = flowHelpers(web);

  it("keeps to an element's row, here and under Playwright", { timeout: 120_000 }, async () => {
    const rows = (...names) =>
      `<ul>${names.map((name) => `<li><input type="checkbox" onclick="fetch('/hit?tick-${name}')"> ${name} <button onclick="fetch('/hit?drop-${name}')">Delete</button></li>`).join('')}</ul>
      <div id="host"></div><script>host.attachShadow({ mode: 'closed' }).innerHTML = '<button>Star</button>'</script>`;
    const hits = [];
    web.site.routes['/hit'] = (request, response) => response.end(String(hits.push(request.url.split('?')[1])));
    await open(rows('tea', 'jam', 'oats'), '?rows');
    await web.text('click', { selector: 'input', index: 0 });
    await web.text('click', { selector: 'text=Delete', index: 1 });
    await web.text('click', { selector: 'text=Star' });
    await flow('save');
    serve(rows('jam', 'oats', 'tea'));
    await flow('replay');
    expect(await flow('export')).toContain('Left out, since Playwright cannot do it: click button "Star"');
    expect(await runPlaywright(web)).toContain('1 passed');
    expect(hits).toEqual(Array(3).fill(['tick-tea', 'drop-jam']).flat());
    serve(rows('tea', 'oats'));
    expect(await refusal()).toContain('button "Delete" in "jam Delete" is gone');
  });

  it('exports expectations, keys, rules, emulation, uploads and popups', { timeout: 180_000 }, async () => {
    const page = (
      total,
    ) => `<input id=note value=old onkeydown="keys.append(event.key, ' ')"><p id=keys></p><input type=file hidden>
      <div id=zone ondragover="return false" ondrop="this.append(event.dataTransfer.files[0].name); return false">Drop: </div><p id=out></p>
      <button onclick="fetch('/price?x=1').then(({ status }) => (out.textContent = status + ' ' + innerWidth + ' ' + navigator.language + ' total $${total}'))">Price</button>
      <button onclick="window.open('/pay')">Pay</button>`;
    web.site.routes['/pay'] =
      `<button onclick="confirm('Sure?') && confirm('Really?') && opener.history.pushState(0, '', '/paid')">Confirm</button>`;
    fs.writeFileSync(path.join(web.workspace, 'a.txt'), 'a');
    await web.text('emulate', { viewport: '500x400', locale: 'de-DE' });
    await web.text('page_monitor', { command: 'mock', url: '/price', response: { status: 503 } });
    await web.text('page_monitor', { command: 'delay', url: '/app', delay: 50 });
    await open(page(90));
    for (const key of ['Control+A', 'x', 'Esc'])
      await web.text('keyboard_action', {
        action_type: 'press',
        key,
        target_selector: key === 'Control+A' ? '#note' : undefined,
      });
    await web.text('fill', { selector: '[type=file]', value: path.join(web.workspace, 'a.txt') });
    await web.text('fill', { selector: '#zone', value: 'a.txt' });
    await web.text('click', { selector: 'text=Price' });
    const tab_id = (await web.data('click', { selector: 'text=Pay' })).effects.new_tabs[0].tab_id;
    await web.text('click', { selector: 'button', tab_id });
    await web.text('handle_dialog', { action: 'accept', tab_id });
    await web.text('handle_dialog', { action: 'accept', tab_id });
    const expected = [
      { selector: '#keys', text: 'Control a x Escape' },
      { selector: '#note', value: 'x' },
      { selector: '[type=file]', value: 'a.txt' },
      { selector: '[type=file]', visible: false },
      { selector: 'button', count: 2 },
      { selector: '#zone', text: 'a.txt' },
      { url: '/paid' },
      { request: 'GET /price', status: 503, count: 1 },
      { text: 'Error', not: true },
      { text: '503 500 de-DE total $9' },
    ];
    expect(await flow('save', { expect: expected })).toMatch(/9 holds.*\nExpectation 10 fails/);
    expect(await flow('export')).not.toContain('Left out');
    expect(fs.readFileSync(path.join(web.workspace, 'tests/test.spec.ts'), 'utf8')).not.toContain(web.workspace);
    expect(await runPlaywright(web)).toMatch(/> +\d+ \|.*de-DE[^]*1 failed/);
    serve(page(9));
    expect(await runPlaywright(web)).toContain('1 passed');
    expect(await flow('replay')).toMatch(/^Passed/);
    await web.text('page_monitor', { command: 'unmock' });
    await web.text('emulate', { reset: true });
  });

  it('repeats forms, frames, keys and dialogs, here and under Playwright', { timeout: 120_000 }, async () => {
    web.site.routes['/inner'] = '<button onclick="parent.seen.push(\'frame\')">Inside</button>';
    await open(`<select><option>S<option>M</select><label><input type=checkbox>Gift</label>
      <input aria-label='Say "it"' onkeydown="event.key === 'Enter' && seen.push(this.value)"><iframe src=/inner></iframe>
      <p onmouseover="this.onmouseover = null; seen.push('hover')">Hover</p><button onclick="seen.push(prompt())">Ask</button><script>seen = []</script>`);
    await web.text('fill', {
      fields: [
        { selector: 'select', value: 'M' },
        { selector: '[type=checkbox]', value: true },
      ],
    });
    await web.text('keyboard_action', { action_type: 'type', text: '`${x}` "q"', target_selector: '[aria-label]' });
    await web.text('keyboard_action', { action_type: 'press', key: 'Enter' });
    await web.text('click', { selector: 'text=Inside' });
    await web.text('mouse_action', { action: 'hover', selector: 'p' });
    await web.text('click', { selector: 'text=Ask' });
    await web.text('handle_dialog', { action: 'accept', text: 'yes' });
    const state = `[document.querySelector('select').value, document.querySelector('input').checked, ...seen].join()`;
    const expected = 'M,true,`${x}` "q",frame,hover,yes';
    await web.evaluate(
      `document.title = 'checked'; if (${state} !== ${JSON.stringify(expected)}) throw new Error(${state})`,
    );
    await flow('save');
    expect(await flow('replay')).toMatch(/^Passed: 9 steps ran/);
    await flow('export');
    expect(await runPlaywright(web)).toContain('1 passed');
  });
});
