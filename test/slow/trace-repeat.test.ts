import { describe, expect, test } from 'vitest';
import { Approvals } from '../../src/tools/sites';
import { SAME, lineOf, useNotes } from '../support/trace-notes';

const { engine, writes, open, answerOldSearch, sent, why, textOf, tab } = useNotes();

describe('without a recording', () => {
  test('repeats the steps unseen, sends nothing twice, and answers in terms of the tab', async () => {
    await open();
    await open();
    const [, ref] = /\[(e\d+)\]/.exec(await engine.text('find', { query: 'Save' }));
    await engine.text('fill', { fields: [{ selector: '#text', value: 'milk' }] });
    await engine.text('click', { selector: ref });
    await engine.text('wait_for', { text: '1 notes' });
    const look = () =>
      Promise.all([
        engine.text('tabs', { action: 'list' }),
        engine.text('page_network'),
        engine.evaluate('localStorage.visits'),
      ]);
    const before = await look();
    const written = [...writes];

    const text = await why('#out');
    expect(text).toMatch(SAME);
    const [, id] = /is id in the response of #(\d+) POST \/notes/.exec(text);
    expect(engine.runtime.monitors.request(Number(id))).toMatchObject({ method: 'POST', tabId: tab().id });
    const [, subject] = /^p#out "Saved milk as 1" \[(e\d+)\]/.exec(text);
    expect(await engine.data('execute_js', { selector: subject, code: 'element.id' })).toMatchObject({ result: 'out' });
    expect(await why('#visits')).toMatch(/^p#visits "Visit 2, seen 2[^]*localStorage "visits"[^]*the same result\.$/);
    expect(await engine.text('trace', { action: 'values', location: lineOf('${notes.length} notes') })).toMatch(
      /2 passes[^]*"0 notes"[^]*"1 notes"/,
    );
    expect(await look()).toEqual(before);
    await engine.text('trace', { action: 'stop' });
    expect(writes).toEqual(written);
  });

  test('keeps its copy for further questions, until the tab changes', async () => {
    await open();
    await why('#notes');
    const copy = engine.runtime.background.copyOf(tab());
    await engine.text('trace', { action: 'calls' });
    expect(engine.runtime.background.copyOf(tab())).toBe(copy);
    await engine.text('click', { selector: '#clear' });
    await engine.text('handle_dialog', { action: 'dismiss' });
    expect(await engine.text('trace', { action: 'calls' })).toMatch(/confirm\('Sure\?'\).*which ended the call/);
    expect(copy.tab.isClosed).toBe(true);
  });

  test('serves replies in their recorded order', async () => {
    await open();
    await engine.text('click', { selector: '#old' });
    await engine.text('click', { selector: '#new' });
    await engine.text('wait_for', { text: 'New results' });
    answerOldSearch();
    await engine.text('wait_for', { text: 'Old results' });
    const text = await why('#out');
    expect(text).toMatch(/! Race: the reply to #\d+ GET \S+q=old came late, and overwrote "New results"/);
    expect(text).toMatch(SAME);
  });

  test("repeats an agent's keys, drags, scrolls, dialogs, code and history, with emulation and mocks", async () => {
    await engine.text('emulate', { viewport: '900x700', locale: 'de-DE' });
    await engine.text('page_monitor', { command: 'mock', url: '*/search*', response: { body: { title: 'Mocked' } } });
    await open();
    for (const [tool, args] of [
      ['keyboard_action', { action_type: 'press', key: 'x', target_selector: '#pin' }],
      ['fill', { fields: [{ selector: '#size', value: 'L' }] }],
      ['mouse_action', { action: 'drag', selector: '#slider', dx: 40, dy: 0 }],
      ['mouse_action', { action: 'scroll', selector: '#list', dy: 120 }],
      ['mouse_action', { action: 'hover', selector: '#menu' }],
      ['click', { selector: '#star' }],
      ['click', { selector: 'text=Archive' }],
      ['navigate', { action: 'back' }],
      ['execute_js', { code: 'state.stars += 10' }],
      ['click', { selector: '#clear' }],
      ['handle_dialog', { action: 'accept' }],
      ['handle_dialog', { action: 'accept', text: 'Ann' }],
      ['execute_js', { code: 'draw()' }],
    ])
      await engine.text(tool, args);
    expect(JSON.parse(await textOf('state'))).toEqual({
      stars: 11,
      volume: 190,
      top: 120,
      route: '#archive#',
      size: 'L',
      pin: 1,
    });
    expect(await textOf('visits')).toContain('width 900, de-DE');
    expect(await textOf('out')).toBe('Cleared by Ann');
    expect(await engine.text('trace', { action: 'calls' })).toMatch(SAME);
    await engine.text('click', { selector: '#new' });
    expect(await why('#out')).toMatch(/"Mocked"[^]*the same result\.$/);
    await engine.text('emulate', { reset: true });
    await engine.text('page_monitor', { command: 'unmock' });
  });

  test("repeats a person's input, which no tool saw", async () => {
    await open();
    const { session } = tab();
    const mouse = async (type, id, dx = 5, buttons = Number(type === 'mousePressed')) => {
      const expression = `document.getElementById('${id}').getBoundingClientRect().toJSON()`;
      const { x, y } = (await session.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
      const button = type === 'mouseMoved' && !buttons ? 'none' : 'left';
      await session.send('Input.dispatchMouseEvent', { type, x: x + dx, y: y + 5, button, buttons, clickCount: 1 });
    };
    const click = async (id) => {
      await mouse('mousePressed', id);
      await mouse('mouseReleased', id);
    };
    await click('text');
    await session.send('Input.dispatchKeyEvent', { type: 'keyDown', key: 'a', text: 'a' });
    await session.send('Input.dispatchKeyEvent', { type: 'keyUp', key: 'a' });
    await session.send('Input.insertText', { text: ' pasted' });
    await mouse('mouseMoved', 'menu');
    await engine.text('wait_for', { ms: 200 });
    await click('star');
    await mouse('mouseMoved', 'text');
    await engine.text('wait_for', { ms: 200 });
    await mouse('mousePressed', 'slider');
    await mouse('mouseMoved', 'slider', 77, 1);
    await mouse('mouseReleased', 'slider', 77);
    await click('save');
    await engine.text('wait_for', { text: '1 notes' });
    await mouse('mouseMoved', 'clear');
    expect(JSON.parse(await textOf('state'))).toMatchObject({ stars: 1, volume: 77 });
    const text = await engine.text('trace', { action: 'calls' });
    expect(await textOf('out')).toBe('Saved a pasted as 1');
    expect(text).toMatch(/^The click on button "Save"[^]*sent #\d+ POST \/notes 200/);
    expect(text).toMatch(SAME);
    expect(sent().sort()).toEqual(['POST /beacon', 'POST /notes']);
  });

  test('plays socket messages back, and starts from the IndexedDB of that time', async () => {
    await open('?database');
    await engine.text('click', { selector: '#store' });
    await open('?socket&database');
    await engine.text('click', { selector: '#ping' });
    await engine.text('wait_for', { text: 'Got pong' });
    expect(await why('#out')).toMatch(/"pong \d" +is text in the response of #\d+ GET \S*\/chat[^]*the same result\.$/);
    await engine.text('click', { selector: '#store' });
    await engine.text('wait_for', { text: '2 days from 1970, 1 tag' });
    expect(await why('#out')).toMatch(SAME);
    expect(sent()).toEqual(['connect', 'ping']);
  });

  test('says so when the symptom does not come back, and refuses a write that has no recorded reply', async () => {
    await open();
    await engine.text('click', { selector: '#roll' });
    expect(await why('#out')).toMatch(
      /^Repeating the load and 1 step in the background did not give the same result: it shows "Rolled [\d.]+" where your tab shows "Rolled [\d.]+"; PUT \S+ had no recorded reply, and was not sent\./,
    );
    expect(sent()).toHaveLength(1);
  });

  test('explains absent markup from its selector, and tells a wrong selector from it', async () => {
    await open();
    expect(await why('#notes .too-many')).toMatch(
      new RegExp(`^"#notes .too-many" is not shown[^]*${lineOf('notes.length > 100')}`),
    );
    expect(await engine.failure('trace', { action: 'why', selector: '#nowhere' })).toMatch(
      /^E_SELECTOR_NOT_FOUND.*as value/,
    );
    expect(await engine.failure('trace', { action: 'why', selector: 'table' })).toMatch(
      /^E_SELECTOR_NOT_FOUND.*as value/,
    );
    expect(await why('p', { index: 1, value: 0 })).toMatch(/^"0" in p#notes "0 notes"/);
  });

  test('follows the values of a line, at the pass that made a text', async () => {
    await open();
    await engine.text('click', { selector: '#save' });
    await engine.text('wait_for', { text: '1 notes' });
    const at = (code, value) => engine.text('trace', { action: 'why', location: lineOf(code), value });
    const reply = (text) => Number(/the response of #(\d+) GET \/notes/.exec(text)[1]);
    expect(reply(await at('${notes.length} notes', '0 notes'))).toBeLessThan(reply(await at('${notes.length} notes')));
    expect(await at('too-many')).toMatch(new RegExp(`It has not run[^]*${lineOf('notes.length > 100')}`));
  });

  test('a click that changes nothing points to calls', async () => {
    await open();
    expect(await engine.text('click', { selector: '#ping' })).toMatch(
      /Nothing changed\.\n.*trace with action=calls\.$/,
    );
    expect(await engine.text('click', { selector: '#save' })).not.toContain('trace');
  });

  test('bad input, deadlines and site rules', async () => {
    await engine.open('<p>Hello</p><script src="/notes.min.js"></script>');
    expect(await engine.failure('trace', { action: 'why', selector: 'p' })).toMatch(
      /^E_NOT_FOUND: No script of .*source maps/,
    );
    expect(await engine.failure('trace', { action: 'why' })).toContain('needs a selector');
    expect(await engine.failure('trace', { action: 'values' })).toContain('needs a location');

    await open();
    await engine.text('wait_for', { ms: 1200 });
    expect(await engine.failure('trace', { action: 'calls', timeout: 1000 })).toMatch(/^E_TIMEOUT/);
    const signal = AbortSignal.timeout(100);
    expect(await engine.failure('trace', { action: 'calls' }, { signal })).toMatch(/^E_CANCELLED/);
    expect(await why('#notes')).toMatch(SAME);

    await engine.text('debug', { action: 'break', location: lineOf("confirm('Sure?')") });
    await engine.text('click', { selector: '#clear' });
    expect(await engine.failure('trace', { action: 'calls' })).toMatch(/^E_PAUSED/);
    await engine.text('debug', { action: 'stop' });
    await engine.text('handle_dialog', { action: 'dismiss' });

    await engine.text('navigate', { url: engine.site.remoteUrl('/notes.html') });
    const asking = { caller: engine.caller, approvals: new Approvals() };
    expect(engine.runtime.dispatcher.preview('trace', { action: 'calls' }, asking).origins).toEqual([
      engine.site.remoteUrl(''),
    ]);
    expect(await engine.failure('trace', { action: 'calls' }, asking)).toMatch(/^E_DENIED/);
  });
});
