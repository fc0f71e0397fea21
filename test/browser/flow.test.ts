import fs from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { forwardInput } from '../../src/page/live/input';
import { Approvals } from '../../src/tools/sites';
import { useEngine } from '../support/engine';
import { flowHelpers } from '../support/flows';

describe('flows', () => {
  const web = useEngine();
  const { flow, refusal, serve, open } = flowHelpers(web);
  const file = () => path.join(web.workspace, '.web-debug/flows/test.json');
  const saved = () => JSON.parse(fs.readFileSync(file(), 'utf8'));
  const write = (content) => {
    fs.mkdirSync(path.dirname(file()), { recursive: true });
    fs.writeFileSync(file(), content);
  };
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
    expect(await flow('replay')).toMatch(
      /^Not checked: a request was never answered.*\nNot checked.*rows.*\nStill waiting for GET .*\/list/,
    );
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

  it("records a person's input in Live View, and not an agent's twice", async () => {
    await open(
      '<form onsubmit="document.title = this.pin.value; return false"><input name=pin type=password aria-label=PIN><button>Send</button></form><p>Text</p>',
    );
    const tab = web.runtime.tabs.current(web.caller);
    const recording = web.runtime.flows.recordPerson(tab);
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
      [{ version: 3, steps: 'new' }, 'format version 3'],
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
