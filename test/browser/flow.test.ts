import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { FlowRecorder } from '../../src/flows/recorder';
import { forwardInput } from '../../src/page/live/input';
import { Approvals } from '../../src/tools/sites';
import { useShop } from '../fixtures/shop';
import { OFFLINE_ARGS, useEngine } from '../support/engine';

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
      expect(await replay()).toMatch(/with no error or failed request.\nGone: Uncaught.*\nGone: failed request/);
      expect(await shop.evaluate('document.querySelector("[type=password]").value')).toBe('tr0ub4dor');
      expect(await runPlaywright(shop, env)).toContain('1 passed');
    },
  );
});

describe('flows', () => {
  const web = useEngine();
  const flow = (action, args = {}) => web.text('flow', { action, name: 'test', ...args });
  const refusal = (args = {}, call = {}) => web.failure('flow', { action: 'replay', name: 'test', ...args }, call);
  const file = () => path.join(web.workspace, '.web-debug/flows/test.json');
  const saved = () => JSON.parse(fs.readFileSync(file(), 'utf8'));
  const write = (content) => {
    fs.mkdirSync(path.dirname(file()), { recursive: true });
    fs.writeFileSync(file(), content);
  };
  const serve = (html) => (web.site.routes['/app'] = `<!doctype html>${html}`);
  const open = (html, query = '') => (serve(html), web.text('navigate', { url: web.site.url(`/app${query}`) }));
  afterEach(() => vi.unstubAllEnvs());

  it('follows an element that moved, and stops at one that is gone', async () => {
    const save = '<button onclick="document.title = \'saved\'; null.x">Save</button>';
    await open(`<button>Cancel</button>${save}`);
    await web.text('click', { selector: 'text=Save' });
    await flow('save');
    serve(`<div>${save}</div><button>Cancel</button><button>Delete</button>`);
    expect(await flow('replay')).toContain('Still there');
    serve('<button>Cancel</button><button onclick="document.title = \'wrong\'">Save draft</button>');
    const text = await refusal();
    expect(text).toMatch(
      /stopped at step 2 of 2 \(click\): button "Save" is gone. Candidates: button "Save draft" \[e\d+\]/,
    );
    expect(text).toContain('Not checked: Uncaught TypeError');
    expect(await web.evaluate('document.title')).toBe('');
  });

  it('takes no slow server or new delay for a fix, and no unanswered request either', async () => {
    const page = (ms) =>
      `<script>const load = () => fetch('/list').then(() => null.rows); ${ms ? `setTimeout(load, ${ms})` : 'load()'}</script>`;
    web.site.routes['/list'] = '[]';
    await open(page(0), '?slow');
    await expect.poll(() => web.text('page_errors'), { timeout: 20_000 }).toContain("reading 'rows'");
    await flow('save');
    serve(page(700));
    web.site.routes['/list'] = (_, response) => setTimeout(() => response.end('[]'), 2500);
    expect(await flow('replay')).toMatch(/^Still there.*rows/m);
    serve(page(0));
    web.site.routes['/list'] = () => {};
    expect(await flow('replay')).toMatch(/of test\.\nNot checked.*rows.*\nStill waiting for GET .*\/list/);
  });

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

  it('waits for an error that came late, and reloads a page with a fragment', async () => {
    await open(
      '<button onclick="setTimeout(() => null.late, 900)">Go</button><script>null.early</script>',
      '?late#top',
    );
    await web.text('click', { selector: 'button' });
    await expect.poll(() => web.text('page_errors'), { timeout: 20_000 }).toContain("reading 'late'");
    await flow('save');
    expect(await flow('replay')).toMatch(/Still there.*early.*\nStill there.*late/);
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
    expect(await flow('replay')).toBe('Replayed all 9 steps of test, with no error or failed request.');
    await flow('export');
    expect(await runPlaywright(web)).toContain('1 passed');
  });

  it("records a person's input in Live View, and not an agent's twice", async () => {
    await open(
      '<form onsubmit="document.title = this.pin.value; return false"><input name=pin type=password aria-label=PIN><button>Send</button></form><p>Text</p>',
    );
    const tab = web.runtime.tabs.current(web.caller);
    const recording = web.runtime.shared(FlowRecorder).recordPerson(tab);
    await web.text('click', { selector: 'p' });
    const clickOn = async (selector) => {
      const { box } = await web.data('inspect', { selector });
      for (const type of ['mousePressed', 'mouseReleased'])
        await forwardInput(tab, {
          kind: 'mouse',
          type,
          x: box.x + 5,
          y: box.y + 5,
          button: 'left',
          buttons: 0,
          clickCount: 1,
          modifiers: 0,
        });
    };
    await clickOn('input');
    for (const text of '4711') await forwardInput(tab, { kind: 'text', text });
    await forwardInput(tab, { kind: 'key', down: true, key: 'Enter', code: 'Enter', keyCode: 13, modifiers: 0 });
    await clickOn('button');
    await expect.poll(() => web.text('flow', { action: 'list' }), { timeout: 20_000 }).toMatch(/click button "Send"$/);
    recording.dispose();
    await clickOn('p');
    await flow('save');
    expect(saved().steps.map(({ tool }) => tool)).toEqual(['navigate', 'click', 'fill', 'keyboard_action', 'click']);
    expect(saved().steps[2].fields[0].value).toBe('${env:WEB_DEBUG_SECRET_PIN}');
    await flow('replay');
    expect(await web.evaluate('document.title')).toBe('4711');
  });

  it('keeps tokens in addresses and headers out of the file, and starts from a listed action', async () => {
    serve('<button>One</button><button>Two</button>');
    const url = web.site.url('/app?token=abc123def456&page=2');
    await web.text('navigate', {
      url,
      headers: { Authorization: 'Bearer s3cr3tv4lue' },
      cookies: { sid: 'cookie-value' },
    });
    await web.text('click', { selector: 'text=One' });
    await web.text('click', { selector: 'text=Two' });
    await flow('save');
    expect(JSON.stringify(saved())).not.toMatch(/abc123|s3cr3t|cookie-value/);
    expect(saved().steps[0].arguments.url).toMatch(/token=\$\{env:WEB_DEBUG_SECRET_\w+\}&page=2$/);
    await flow('replay');
    expect(await web.evaluate('location.href')).toBe(url);
    const { recent } = await web.data('flow', { action: 'list' });
    await flow('save', { from: recent.at(-1).number });
    expect(saved().steps.map(({ tool, element }) => element?.name ?? tool)).toEqual(['navigate', 'Two']);
  });

  it('takes no mock for a fix, keeps a token out of code, and spares files that it did not write', async () => {
    await open('<button onclick="fetch(\'/missing\')">Go</button>');
    await web.evaluate("localStorage.setItem('token', 'hidden-in-code')");
    await web.text('click', { selector: 'button' });
    await flow('save');
    expect(JSON.stringify(saved())).not.toContain('hidden-in-code');
    await web.text('page_monitor', { command: 'mock', url: '*/missing', response: { status: 200 } });
    expect(await flow('replay')).toMatch(
      /Not checked: failed request GET \/missing 404.*\nMocks answered GET \/missing/,
    );
    await web.text('page_monitor', { command: 'unmock' });

    const calls = [
      ['flow', 'save', 'mine.json'],
      ['flow', 'export', 'mine.ts'],
      ['storage', 'save', 'mine.json'],
      ['profile', 'load', 'mine.json'],
    ];
    for (const [tool, action, name] of calls) {
      fs.writeFileSync(path.join(web.workspace, name), '{"name": "mine"}');
      expect(await web.failure(tool, { action, path: name, ...(tool === 'flow' && { name: 'test' }) })).toContain(
        'exists, and is not',
      );
    }
  });

  it('reads only its own variables from the environment', async () => {
    const value = '${env:WEB_DEBUG_SECRET_WORD} ${env:PATH}';
    const steps = [{ tool: 'fill', fields: [{ element: { css: '#a' }, value }] }];
    await open('<input id=a>');
    write(JSON.stringify({ version: 1, name: 'test', steps }));
    expect(await refusal()).toContain('needs the secret WEB_DEBUG_SECRET_WORD');
    vi.stubEnv('WEB_DEBUG_SECRET_WORD', 'swordfish');
    await flow('replay');
    expect(await web.evaluate('a.value')).toBe('swordfish ${env:PATH}');
  });

  it('refuses a broken, newer or forbidden flow before any step', async () => {
    await open('<button id=a>A</button>');
    const go = { tool: 'navigate', arguments: { url: web.site.url('/elsewhere') } };
    const cases = [
      ['{"version": 1,', 'not valid JSON'],
      [{ version: 2, steps: 'new' }, 'format version 2'],
      [{ version: 1, name: 'x', steps: [go, { tool: 'cdp' }] }, 'steps[1].tool'],
      [{ version: 1, name: 'x', steps: [go, { tool: 'click', arguments: { buton: 1 } }] }, 'Step 2 of the flow'],
    ];
    for (const [content, reason] of cases) {
      write(typeof content === 'string' ? content : JSON.stringify(content));
      expect(await refusal()).toContain(reason);
    }
    expect(await web.evaluate('location.pathname')).toBe('/app');
    expect(await refusal({ name: 'other' })).toContain('Saved flows: test');
    expect(await refusal({ name: '../x' })).toContain('cannot name a file');

    const steps = [
      { tool: 'navigate', arguments: { url: web.site.remoteUrl('/app') } },
      { tool: 'click', element: { css: '#a' } },
    ];
    write(
      Buffer.from(
        `\uFEFF${JSON.stringify({ version: 1, name: 'test', steps }, null, 1).replaceAll('\n', '\r\n')}`,
        'utf16le',
      ),
    );
    expect(await refusal({}, { approvals: new Approvals() })).toMatch(/^E_DENIED: The replay stopped at step 2/);
  });
});
