import fs from 'node:fs';
import path from 'node:path';
import CDP from 'chrome-remote-interface';
import { afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { pausedAt } from '../../src/devtools/debugger/pause';
import { Approvals } from '../../src/tools/sites';
import { useEngine } from '../support/engine';

const FILES = {
  'app.js': `const started = Date.now();
window.ready = true;

function count(limit) {
  let sum = 0;
  for (let n = 0; n < limit; n++) {
    sum += n;
  }
  return sum;
}
document.querySelector('#count').onclick = () => (document.querySelector('p').textContent = count(5));
document.querySelector('#fail').onclick = () => {
  try { null.first; } catch {}
  setTimeout(() => {}, 0);
  null.second;
};
// The end.
`,
  'add.js': 'function add(price) {\n  const total = price + 1;\n  return total;\n}',
  'worker.js': `onmessage = ({ data }) => {
  const doubled = data * 2;
  postMessage(doubled);
};`,
  'index.html': `<!doctype html><button id="count">Count</button><button id="fail">Fail</button><p>None</p>
<script src="/app.js"></script>
<script>
  const inlineGreeting = 'hello from the markup';
  document.title = inlineGreeting;
</script>`,
};

describe('plain scripts', () => {
  const web = useEngine({}, Object.fromEntries(Object.entries(FILES).map(([name, text]) => [`/${name}`, text])));
  const debug = (action, args = {}, call = {}) => web.text('debug', { action, ...args }, call);
  const refusal = (action, args = {}) => web.failure('debug', { action, ...args });
  const open = () => web.text('navigate', { url: web.site.url('/index.html') });
  const tab = () => web.runtime.tabs.current(web.caller);
  const clickCount = () => web.text('click', { selector: '#count' });
  beforeAll(async () => {
    for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(path.join(web.workspace, name), text);
    await open();
  });
  afterEach(async () => {
    await debug('stop');
    await open();
  });

  it('stops on the first line of a script and in the markup, on every load', async () => {
    await debug('break', { location: 'app.js:1' });
    await debug('break', { location: 'index.html:5' });
    for (let load = 0; load < 2; load++) {
      expect(await open()).toContain('Paused at breakpoint 1, in app.js:1:');
      expect(await debug('resume')).toMatch(/^Paused at breakpoint 2, in index.html:5:[^]*inlineGreeting: "hello from/);
      await debug('resume');
    }
    expect(await debug('list')).toBe(
      'Breakpoint 1 at app.js:1, hit 2 times\nBreakpoint 2 at index.html:5, hit 2 times',
    );
  });

  it('lets reading tools work while paused, and refuses actions', async () => {
    await debug('break', { location: 'app.js:7', condition: 'n === 3' });
    expect(await clickCount()).toMatch(/n: 3\n +limit: 5\n +sum: 3/);
    expect(pausedAt(tab())).toMatchObject({ file: path.join(web.workspace, 'app.js'), line: 7 });
    expect(await web.text('read_page')).toContain('button "Count"');
    expect(await web.text('inspect', { selector: '#count' })).toContain('app.js:11');
    expect(await web.failure('click', { selector: '#count' })).toMatch(/^E_PAUSED/);
    expect(await debug('state', { frame: 1 })).toContain('> 11 document');
    expect(await refusal('state', { frame: 7 })).toContain('The stack has 2 frames');
    expect(await refusal('evaluate', { expression: 'nothing' })).toMatch(/^E_JS_ERROR: ReferenceError/);
    await debug('evaluate', { expression: 'sum = 100' });
    expect(await debug('resume')).toContain('"107" (was "None")');
    expect(pausedAt(tab())).toBeUndefined();
  });

  it('keeps a logpoint and a breakpoint on one line, and says when a condition throws', async () => {
    await debug('log', { location: 'app.js:9', expression: 'sum is {sum}' });
    await debug('break', { location: 'app.js:9', condition: 'missing.value' });
    const text = await clickCount();
    expect(text).toContain('console.log: sum is 10');
    expect(text).toMatch(/Breakpoint \d+ failed: ReferenceError/);
    expect(await debug('remove', { location: 'app.js:9' })).toBe('Removed 2 breakpoints.');
    expect(await clickCount()).not.toContain('console.');
  });

  it('moves to a line with code, and points out a function on the line', async () => {
    expect(await debug('break', { location: 'app.js:3' })).toContain(
      'Line 3 has no code that runs, so it moved to line 5',
    );
    await debug('remove');
    const [, location] = /use (app.js:11:\d+)/.exec(await debug('break', { location: 'app.js:11' }));
    await debug('break', { location });
    expect(await clickCount()).toContain('Paused at breakpoint');
  });

  it('refuses what cannot be a breakpoint', async () => {
    expect(await refusal('break', { location: 'ap.js:3' })).toMatch(/^E_NOT_FOUND.*nearest loaded files: app.js/);
    expect(await refusal('break', { location: 'app.js:900' })).toContain('ends at line 18');
    expect(await refusal('break', { location: 'style.css:4' })).toContain('is a stylesheet');
    expect(await refusal('break', { location: 'app.js' })).toContain('Give file:line');
    expect(await refusal('break', { location: 'app.js:5', condition: 'n ===' })).toContain('is not JavaScript');
    expect(await refusal('resume')).toContain('not paused');
    expect(await debug('list')).toBe('No breakpoints.');
  });

  it('tells caught exceptions from uncaught ones, and never steps into our own scripts', async () => {
    await debug('pause_on_exceptions', { mode: 'caught' });
    expect(await web.text('click', { selector: '#fail' })).toMatch(/on a caught exception.*app.js:13/);
    await debug('pause_on_exceptions', { mode: 'uncaught' });
    await debug('break', { location: 'app.js:14' });
    expect(await debug('resume')).toContain('> 14');
    // During an action, setTimeout is ours.
    expect(await debug('step_into')).toContain('> 15');
    expect(await debug('resume')).toMatch(/on an uncaught exception.*app.js:15/);
    expect(await debug('resume')).toMatch(/^Resumed.\nError #\d+: Uncaught TypeError/);
  });

  it('does not let a step that has left the code stop a later action', async () => {
    await debug('break', { location: 'app.js:9' });
    await clickCount();
    await debug('step_out');
    expect(await debug('step_out')).toMatch(/the page is running[^]*"10"/);
    expect(await web.text('click', { selector: '#fail' })).not.toContain('Paused');
  });

  it('pauses in a worker', async () => {
    await debug('break', { location: 'worker.js:2' });
    await web.evaluate(
      `window.worker = new Worker('/worker.js'); worker.onmessage = (e) => (window.answer = e.data); worker.postMessage(21)`,
    );
    await expect.poll(() => debug('state'), { timeout: 20_000 }).toContain('data: 21');
    expect(await debug('step_over')).toContain('doubled: 42');
    await debug('resume');
    await expect.poll(() => web.evaluate('window.answer')).toBe(42);
  });

  it('is on only while in use', async () => {
    const isOn = () => tab().state.session(tab().session).debugger.scripts.size > 0;
    await debug('break', { location: 'app.js:9' });
    expect(isOn()).toBe(true);
    await debug('remove');
    expect(isOn()).toBe(false);
  });

  it('lets the page go when its caller does, or after ten minutes without attention', async () => {
    const caller = { id: 'visitor', label: 'Visitor' };
    await debug('break', { location: 'app.js:9', tab_id: tab().id }, { caller });
    expect(await clickCount()).toContain('Paused');
    web.runtime.release(caller);
    await web.text('wait_for', { text: '10' });
    expect(await clickCount()).not.toContain('Paused');

    await debug('break', { location: 'app.js:9' });
    const timers = vi.spyOn(globalThis, 'setTimeout');
    expect(await clickCount()).toContain('Paused');
    const [tenMinutesLater] = timers.mock.calls.findLast(([, ms]) => ms === 600_000);
    timers.mockRestore();
    tenMinutesLater();
    expect(await debug('state')).toMatch(/unattended for 10 minutes[^]*The page is running/);
  });

  it('leaves the page running when it is stopped at a return statement', async () => {
    await web.open('<script src="/add.js"></script>');
    await debug('break', { location: 'add.js:3' });
    await web.evaluate('setTimeout(add, 50, 4)');
    await expect.poll(() => tab().pause, { timeout: 10_000 }).toBeDefined();
    await debug('stop');
    expect(await web.evaluate('add(1)')).toBe(2);
  });

  it('does not hold the next load after it was stopped in a crashed tab', async () => {
    await debug('break', { location: 'app.js:1' });
    tab().session.post('Page.crash');
    await expect.poll(() => tab().crashed, { timeout: 20_000 }).toBe(true);
    await debug('stop');
    await open();
    expect(await web.evaluate('window.ready')).toBe(true);
  });

  it('sets a breakpoint again in a new process, whose scripts can have the same ids', async () => {
    await debug('break', { location: 'app.js:5' });
    const pausesAt = async (url) => {
      await web.text('navigate', { url });
      expect(await clickCount(), url).toContain('Paused at breakpoint');
      await debug('resume');
    };
    const url = web.site.url('/index.html');
    await pausesAt(web.site.crossUrl('/index.html'));
    await pausesAt(url);
    tab().session.post('Page.crash');
    await expect.poll(() => tab().crashed, { timeout: 20_000 }).toBe(true);
    await pausesAt(url);
  });

  it("shows another debugger's pause, and leaves it to that debugger", async () => {
    const target = new URL(`/devtools/page/${tab().targetId}`, web.runtime.browsers.browser.link.socketUrl).href;
    const other = await CDP({ target, local: true });
    await other.send('Debugger.enable');
    await other.send('Debugger.setBreakpointByUrl', { url: web.site.url('/app.js'), lineNumber: 8 });
    await debug('break', { location: 'app.js:5' });
    expect(await clickCount()).toContain('Paused at breakpoint');
    expect(await debug('resume')).toMatch(/another debugger, in count app.js:9/);
    await debug('stop');
    expect(await debug('state')).toContain('sum: 10');
    await other.send('Debugger.resume');
    await expect.poll(() => tab().pause).toBeUndefined();
    await other.close();
  });

  it('neither pauses nor runs code on a site that the user has not approved', async () => {
    const call = { approvals: new Approvals() };
    await debug('break', { location: 'app.js:1' }, call);
    expect(await web.text('navigate', { url: web.site.remoteUrl('/index.html') }, call)).not.toContain('Paused');
    expect(await web.failure('debug', { action: 'pause_on_exceptions' }, call)).toMatch(/^E_DENIED/);
  });
});
