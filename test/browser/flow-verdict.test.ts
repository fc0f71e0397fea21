import fs from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, it } from 'vitest';
import { runFlow, savedFlows } from '../../src/flows/runner';
import { forwardInput } from '../../src/page/live/input';
import { runCli } from '../support/cli';
import { OFFLINE_ARGS, useEngine } from '../support/engine';
import { flowHelpers } from '../support/flows';

const web = useEngine();
const { flow, refusal, serve, open } = flowHelpers(web);
const inWorkspace = (name) => path.join(web.workspace, name);
const file = () => inWorkspace('.web-debug/flows/test.json');
const saved = () => JSON.parse(fs.readFileSync(file(), 'utf8'));
const tools = () => saved().steps.map(({ tool, tab }) => (tab ? `${tool} in ${tab}` : tool));
const currentTab = () => web.runtime.tabs.current(web.caller);
const click = (selector) => web.text('click', { selector });

afterEach(async () => {
  await web.text('tabs', { action: 'close_mine' });
  await web.text('page_monitor', { command: 'unmock' });
});

describe('the verdict', () => {
  const shop = (total) => `<p id=total>total $0</p><p id=made></p><p id=up></p>
    <button onclick="total.textContent = 'total $${total}'">Add</button>
    <script>made.textContent = new Date().toLocaleString() + ' order ' + crypto.randomUUID();
      const tick = () => (up.textContent = 'up for ' + (Date.now() % 1e6) + ' ticks');
      tick();
      setInterval(tick, 200)</script>`;

  it('fails on a wrong value, passes on the right one, and tells the difference without clocks and ids', async () => {
    await open(shop(90));
    await click('button');
    const expected = [{ selector: '#total', text: 'total $9' }];
    expect(await flow('save', { expect: expected })).toContain('Expectation 1 fails');
    const before = await web.data('flow', { action: 'replay', name: 'test' });
    expect(before).toMatchObject({ verdict: 'failed', clean: false, differences: [] });
    // An expectation about the end is no fault of the last step.
    expect(before.steps.map(({ outcome }) => outcome)).toEqual(['passed', 'passed']);
    const fileLines = fs.readFileSync(file(), 'utf8').split('\n');
    expect(fileLines[before.steps[1].line]).toContain('"tool": "click"');
    expect(fileLines[before.expectations[0].line]).toContain('#total');
    serve(shop(9));
    expect(await flow('replay')).toBe(
      'Passed: 2 steps ran, with no error or failed request, and 1 expectation holds.\nThe page differs from when it was saved:\n  step 2: "total $9" (was "total $90")',
    );
  });

  it("leaves out the upload of a panel's temporary copy", async () => {
    const copy = path.join(web.runtime.outputFolder, 'uploads/1/doc.txt');
    fs.mkdirSync(path.dirname(copy), { recursive: true });
    fs.writeFileSync(copy, 'text');
    await open('<input type=file>');
    await web.text('fill', { fields: [{ selector: 'input', value: copy }] });
    await flow('save');
    expect(saved().left_out).toEqual([expect.stringContaining('upload of a file from outside the workspace')]);
  });

  it('says which expectation is malformed or matches nothing', async () => {
    await open('<p id=a>Hello</p><input type=checkbox checked>');
    const good = { selector: 'input', value: true };
    const malformed = [
      [{}, 'expects nothing'],
      [{ count: 1 }, 'count needs a selector'],
      [{ selector: 'p', text: 'a', value: 'b' }, 'mixes text and value'],
      [{ text: 're:(' }, 'not a valid pattern'],
      [{ selector: 'p[' }, 'p['],
      [{ text: 'a', step: 9 }, 'no step 9'],
    ];
    for (const [one, reason] of malformed) {
      const text = await web.failure('flow', { action: 'save', name: 'bad', expect: [good, one] });
      expect(text).toMatch(/^E_INVALID_ARGS: Expectation 2, /);
      expect(text).toContain(reason);
    }
    expect(fs.existsSync(inWorkspace('.web-debug/flows/bad.json'))).toBe(false);
    await flow('save', { expect: [good, { selector: '#typo', text: 'Error', not: true }] });
    expect(await flow('replay')).toMatch(/^Not checked.*\nExpectation 2 was not checked: .*#typo.*nothing matches/);
    fs.writeFileSync(file(), JSON.stringify({ ...saved(), expect: [good, { selector: 'p', txt: 'a' }] }));
    expect(await refusal()).toMatch(/expectation 2.*txt/);
  });

  it('fails on an error page, by its status or its words', async () => {
    await open('<h1>Orders</h1>');
    await flow('save');
    web.site.routes['/app'] = (_, response) => response.writeHead(500, { 'content-type': 'text/html' }).end('Oops');
    expect(await flow('replay')).toMatch(/^Failed.*\nNew: failed request GET \/app 500/);
    serve('<h1>500</h1><p>Internal Error</p>');
    expect(await flow('replay')).toMatch(/^Failed.*\nNew: error page "500 Internal Error"/);
  });

  it("does not call a failure gone when a gateway answered in the handler's place", async () => {
    const answer = (status) => (web.site.routes['/orders'] = (_, response) => response.writeHead(status).end());
    answer(500);
    await open(`<button onclick="fetch('/orders')">Load</button>`);
    await click('button');
    expect(await flow('save')).toContain('GET /orders 500');
    const states = async () =>
      (await web.data('flow', { action: 'replay', name: 'test' })).problems.map(({ state }) => state);
    answer(502);
    expect(await states()).toEqual(['new', 'unchecked']);
    answer(200);
    expect(await states()).toEqual(['gone']);
  });

  it('is Not checked while the bundle is older than its source', async () => {
    const [source, bundle] = [inWorkspace('cart.ts'), inWorkspace('bundle.js')];
    const built = 'document.title = "old";\n';
    const map = { version: 3, sources: ['cart.ts'], sourcesContent: [built], mappings: 'AAAA' };
    web.site.routes['/bundle.js'] =
      `${built}//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(map))}`;
    fs.writeFileSync(bundle, web.site.routes['/bundle.js']);
    fs.writeFileSync(source, built);
    await open('<p>Cart</p><script src=/bundle.js></script>');
    await flow('save');
    expect(await flow('replay')).toMatch(/^Passed/);
    fs.writeFileSync(source, `${built}throw new Error("new");\n`);
    fs.utimesSync(bundle, new Date(0), new Date(0));
    expect(await flow('replay')).toMatch(/^Not checked: cart.ts is newer than the code that runs/);
  });

  it('counts the runs that fail, and takes a failure that is expected as none', async () => {
    let calls = 0;
    web.site.routes['/flaky'] = (_, response) => response.writeHead(++calls === 3 ? 500 : 401).end();
    await open('<p>Sign in</p><script>fetch("/flaky")</script>');
    await flow('save', { expect: [{ request: 'GET /flaky', status: 401 }] });
    const progress = [];
    const options = { caller: web.caller, times: 3, onProgress: ({ run }) => progress.push(run) };
    const result = await runFlow(web.runtime, { name: 'test' }, options);
    expect(result.summary).toMatch(/^Failed: 1 of 3 runs failed. In run 2, /);
    expect([result.runs, progress]).toEqual([{ total: 3, passed: 2, failed: 1, not_checked: 0 }, [1, 2, 3]]);
    expect((await savedFlows(web.runtime)).find(({ name }) => name === 'test').steps).toHaveLength(1);
  });
});

describe('a flow holds', () => {
  it("a person's drag and answer to a dialog, and is Not checked without the answer", async () => {
    await open(`<p id=knob style="user-select: none" onpointerdown="start = event.x" onpointerup="document.title = event.x - start">Knob</p>
      <button onclick="if (confirm('Sure?')) missing.x">Delete</button>`);
    const tab = currentTab();
    const recording = web.runtime.flows.recordPerson(tab);
    const gesture = async (selector, dx) => {
      const { box } = await web.data('inspect', { selector });
      for (const [type, shift] of [
        ['mousePressed', 0],
        ['mouseMoved', dx],
        ['mouseReleased', dx],
      ]) {
        const at = { x: box.x + 5 + shift, y: box.y + 5 };
        await forwardInput(tab, {
          kind: 'mouse',
          type,
          ...at,
          button: 'left',
          buttons: 1,
          clickCount: 1,
          modifiers: 0,
        });
      }
    };
    await gesture('p', 60);
    await gesture('button', 0);
    await expect.poll(() => tab.dialog).toBeDefined();
    expect(await flow('save', { name: 'open' })).toContain('A dialog is open');
    await tab.session.send('Page.handleJavaScriptDialog', { accept: true });
    await expect.poll(() => web.text('page_errors')).toContain('missing');
    recording.dispose();
    await flow('save');
    expect(tools()).toEqual(['navigate', 'mouse_action', 'click', 'handle_dialog']);
    expect(await flow('replay')).toMatch(/^Failed.*\nStill there: Uncaught ReferenceError/);
    expect(await web.evaluate('document.title')).toBe('60');
    expect(await flow('replay', { name: 'open' })).toMatch(/^Not checked: a dialog is open \(confirm "Sure\?"\)/);
  });

  it('its rules, emulation, login and other tabs, and leaves the caller as it was', async () => {
    web.site.routes['/other'] = '<button onclick="localStorage.other = 1">Set</button>';
    await open('<p>Home</p>');
    await web.text('storage', { action: 'set', area: 'cookies', key: 'size', value: 'M' });
    await web.text('storage', { action: 'save', path: 'login.json' });
    await web.text('page_monitor', { command: 'mock', url: '/price', response: { body: '7' } });
    await web.text('emulate', { viewport: '500x400', color_scheme: 'dark' });
    await open(`<p id=out></p><button onclick="fetch('/price').then(async (reply) =>
      (out.textContent = [await reply.text(), innerWidth, document.cookie, localStorage.other].join(' ')))">Show</button>`);
    const first = currentTab().id;
    await web.text('tabs', { action: 'open', url: web.site.url('/other') });
    await click('button');
    await web.text('tabs', { action: 'close' });
    await click('button');
    await web.text('page_monitor', { command: 'unmock' });
    const text = await flow('save', { expect: [{ text: '7 500 size=M 1' }] });
    expect(text).toContain('It includes: network rules, a saved login, emulation, tab 2.');
    expect(tools()).toEqual([
      'page_monitor',
      'storage',
      'emulate',
      'navigate',
      'navigate in tab 2',
      'click in tab 2',
      'tabs in tab 2',
      'click',
      'page_monitor',
    ]);

    await web.text('storage', { action: 'clear' });
    await web.text('emulate', { reset: true, locale: 'de-DE' });
    await web.text('page_monitor', { command: 'mock', url: '/price', response: { body: '8' } });
    expect(await flow('replay')).toMatch(/^Passed/);
    expect(currentTab().id).toBe(first);
    expect(await web.text('emulate')).toBe('Emulating de-DE.');
    expect(await web.evaluate(`(await fetch('/price')).text()`)).toBe('8');
  });

  it('every step or none, and names what it cannot hold', async () => {
    await open('<input type=password aria-label=PIN><button disabled>Go</button>');
    for (let count = 0; count < 205; count++) await web.text('wait_for', { ms: 0 });
    expect(await flow('save')).toContain('Saved 206 steps');
    for (let count = 0; count < 800; count++) await web.text('wait_for', { ms: 0 });
    expect(await web.failure('flow', { action: 'save', name: 'test' })).toMatch(
      /the first 6 are no longer held. Give from, 7/,
    );

    await web.text('navigate', { action: 'reload' });
    await web.failure('click', { selector: 'button', timeout: 300 });
    await web.text('keyboard_action', { action_type: 'press', key: 'a', target_selector: 'input' });
    expect(await flow('save')).toMatch(
      /Left out: click, which failed.*\nLeft out: keyboard_action pressed single keys/,
    );
    expect(await flow('replay')).toMatch(/^Not checked: the flow lacks a step/);
  });

  it('a call that was given a ref, and the failure that it ends with', async () => {
    const page = (state) => `<p>Note</p><button ${state}>Pay</button>`;
    await open(page('disabled'));
    const { ref } = await web.data('wait_for', { selector: 'p' });
    await web.text('execute_js', { selector: ref, code: 'element.textContent = "Marked"' });
    await web.failure('click', { selector: 'text=Pay' });
    expect(await flow('save', { expect: [{ text: 'Marked' }] })).not.toContain('Left out');
    expect(await flow('replay')).toMatch(/^Failed: 1 problem remains.\nStill there: failed step: .*disabled/);
    serve(page(''));
    expect(await flow('replay')).toMatch(/^Passed.*\nGone: failed step/);
  });

  it('a race that a delay and wait: false provoke', async () => {
    const page = (
      guard,
    ) => `<p id=out></p><button onclick="load('old')">Old</button><button onclick="load('new')">New</button>
      <script>const load = async (name) => { latest = name; await fetch('/' + name); if (${guard}) out.textContent = name }</script>`;
    Object.assign(web.site.routes, { '/old': 'old', '/new': 'new' });
    await open(page('true'));
    await web.text('page_monitor', { command: 'delay', url: '/old', delay: 2500 });
    await web.text('click', { selector: 'text=Old', wait: false });
    await click('text=New');
    await flow('save', { expect: [{ selector: '#out', text: 'new' }] });
    expect(
      saved()
        .steps.map((step) => step.arguments)
        .slice(1, 3),
    ).toEqual([{ command: 'delay', url: '/old', delay: 2500 }, { wait: false }]);
    expect(await flow('replay')).toMatch(/^Failed.*\n.*it reads "old"/);
    serve(page('latest === name'));
    expect(await flow('replay')).toMatch(/^Passed/);
  });

  it('no step that writes a file or stops a monitor', async () => {
    for (const step of [
      { tool: 'storage', arguments: { action: 'save', path: 'stolen.json' } },
      { tool: 'page_monitor', arguments: { command: 'Stop' } },
      { tool: 'page_monitor', arguments: { Command: 'export', path: 'out.har' } },
    ]) {
      fs.writeFileSync(file(), JSON.stringify({ version: 2, name: 'test', steps: [step] }));
      expect(await refusal()).toContain('it is no action of a flow');
    }
  });
});

it('web-debug replay runs flows without a server, and writes JUnit XML', async () => {
  const folder = inWorkspace('ci');
  const args = ['replay', '--headless', '--isolated', ...OFFLINE_ARGS.map((one) => `--browser-arg=${one}`)];
  const run = (...more) => runCli(web.runtime.home, [...args, ...more], { cwd: folder });
  fs.mkdirSync(path.join(folder, '.web-debug/flows'), { recursive: true });
  expect(await run()).toMatchObject({ status: 1, stderr: expect.stringContaining('There are no flows') });
  await open('<p>a &lt;b&gt; &amp; \u0001</p>');
  const steps = [{ tool: 'navigate', arguments: { url: web.site.url('/app') } }];
  const flows = {
    good: { expect: [{ text: '<b>' }] },
    wrong: { expect: [{ selector: 'p', text: ']]>' }] },
    broken: { steps: [] },
  };
  for (const [name, fields] of Object.entries(flows))
    fs.writeFileSync(
      path.join(folder, `.web-debug/flows/${name}.json`),
      JSON.stringify({ version: 2, name, steps, ...fields }),
    );

  const all = await run('--junit', 'out/flows.xml');
  expect(all).toMatchObject({ status: 1, stderr: expect.stringContaining('good 1/1 navigate') });
  expect(all.stdout).toContain('3 flows: 1 passed, 1 failed, 1 not checked.');
  const xml = JSON.stringify(fs.readFileSync(path.join(folder, 'out/flows.xml'), 'utf8'));
  const read = `[...new DOMParser().parseFromString(${xml}, 'text/xml').querySelectorAll('testcase, parsererror')]`;
  const cases = await web.evaluate(
    `${read}.map((one) => one.getAttribute('name') + ' ' + one.firstElementChild.tagName)`,
  );
  expect(cases).toEqual(['broken error', 'good system-out', 'wrong failure']);
  const one = await run('good', '--json');
  expect([one.status, JSON.parse(one.stdout).flows[0].verdict]).toEqual([0, 'passed']);
  expect((await run('goof')).stderr).toContain('Saved flows: broken, good, wrong');
}, 120_000);
