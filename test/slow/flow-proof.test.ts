import { beforeAll, describe, expect, it, vi } from 'vitest';
import { BUGS, BUG_APP, apiSource, buttonSource, caseSource } from '../support/flow-bugs';
import { useApp } from '../support/frameworks';

const AT_ONCE = 4;
const TIMEOUT_MS = 600_000;
const names = Object.keys(BUGS);
const app = useApp('vite-react', BUG_APP, {
  args: (port) => ['--inspect-port=0', 'node_modules/vite/bin/vite.js', '--host', '127.0.0.1', '--port', port],
});

/** Does a task for each bug, as a caller of its own with its own cookies and rules, and gives the texts by name. */
async function eachBug(task) {
  const [waiting, texts] = [[...names], {}];
  const work = async () => {
    for (let name; (name = waiting.shift());) {
      const caller = { id: name, label: name };
      const call = (tool, args) => app.dispatch(tool, args, { caller });
      await call('session', { action: 'open', name, isolated: true });
      texts[name] = await task(name, call).catch((error) => String(error));
      await call('session', { action: 'close', name });
      app.runtime.release(caller);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return texts;
}

const replay = async (name, call) => (await call('flow', { action: 'replay', name })).text;
const served = async (file) => (await fetch(`${app.url}/${file}`)).text();

/** Resolves once Vite serves the new files or, with `isBroken`, fails to. */
async function edit(files, { isBroken = false } = {}) {
  const stamp = crypto.randomUUID();
  for (const [file, text] of Object.entries(files)) app.edit(file, `${text}\nglobalThis.stamp = '${stamp}';`);
  for (const file of Object.keys(files)) {
    const check = async () =>
      isBroken
        ? expect((await fetch(`${app.url}/${file}`)).status).toBe(500)
        : expect(await served(file)).toContain(stamp);
    await vi.waitFor(check, { timeout: 30_000 });
  }
}

const sources = (isFixed) => ({
  'src/button.tsx': buttonSource(),
  'src/api.ts': apiSource(isFixed),
  ...Object.fromEntries(names.map((name) => [`src/cases/${name}.tsx`, caseSource(BUGS[name], isFixed)])),
});

/** Runs all flows once under some condition, and has a test for each. */
function phase(title, run, check) {
  describe(title, () => {
    let texts;
    beforeAll(async () => void (texts = await run()), TIMEOUT_MS);
    it.each(names)('%s', (name) => check(texts[name], BUGS[name]));
  });
}

async function record(name, call) {
  const { before = [], steps, requests, expect: expected } = BUGS[name];
  const opening = ['navigate', { url: `${app.url}/?case=${name}` }];
  let popup;
  for (const [tool, args, how] of [...before, opening, ...steps]) {
    const result = await call(tool, { ...args, ...(how === 'popup' && { tab_id: popup }) });
    if (result.isError !== (how === 'fails')) return result.text;
    popup ??= result.data?.effects?.new_tabs?.[0].tab_id;
  }
  // The action may end before a loop has sent enough requests to count as one.
  const sent = async () =>
    (await call('page_network', { filters: { network: { resource_types: ['fetch'] } } })).data.total;
  if (requests) await vi.waitFor(async () => expect(await sent()).toBeGreaterThan(requests), { timeout: 60_000 });
  return (await call('flow', { action: 'save', name, expect: expected })).text;
}

phase(
  'a flow is saved with its bug',
  async () => {
    await app.open();
    await app.text('server', { action: 'attach', port: app.port });
    await Promise.all(names.map((name) => served(`src/cases/${name}.tsx`)));
    return eachBug(record);
  },
  (text, bug) => {
    expect(text).toMatch(bug.expect ? /^Saved[^]*Expectation 1 fails/ : /^Saved.*with [1-9] problem/);
    expect(text).not.toContain('Left out');
  },
);

phase(
  'before the fix it fails',
  () => eachBug(replay),
  (text, { shows }) => {
    expect(text).toMatch(/^Failed: /);
    expect(text).toMatch(shows);
    expect(text).not.toContain('The page differs');
  },
);

phase(
  'a leftover mock that hides the bug does not pass',
  () =>
    eachBug(async (name, call) => {
      const [url, body] = BUGS[name].api
        ? [`/api/${name}`, 'Guest']
        : [`/src/cases/${name}.tsx`, await served(`src/fixed/${name}.tsx`)];
      await call('page_monitor', { command: 'mock', url, response: { body } });
      return replay(name, call);
    }),
  (text) => expect(text).toMatch(/^Not checked: rule \d+ \(mock .*is not part of the flow/),
);

phase(
  'a renamed button does not pass',
  () => edit({ 'src/button.tsx': buttonSource({ label: 'Send' }) }).then(() => eachBug(replay)),
  (text) => expect(text).toMatch(/^Not checked: step \d of \d did not happen[^]*button "Go" is gone/),
);

phase(
  'an open dialog does not pass',
  () => edit({ 'src/button.tsx': buttonSource({ run: "confirm('Sure?') && onClick()" }) }).then(() => eachBug(replay)),
  (text) => {
    expect(text).toMatch(/^Not checked: a dialog is open/);
    expect(text).not.toContain('Gone');
  },
);

phase(
  'a broken build does not pass',
  () => edit({ 'src/button.tsx': `const = ;\n${buttonSource()}` }, { isBroken: true }).then(() => eachBug(replay)),
  (text) => {
    expect(text).toMatch(/^Not checked: the build is broken/);
    expect(text).not.toContain('Gone');
  },
);

phase(
  'after the fix it passes',
  () => edit(sources(true)).then(() => eachBug(replay)),
  (text, { after = '' }) => {
    expect(text).toMatch(/^Passed: /);
    expect(text).toContain(after);
  },
);

phase(
  'a stopped server does not pass',
  async () => {
    await edit(sources(false));
    process.kill(app.pid);
    await vi.waitFor(() => expect(served('')).rejects.toThrow(), { timeout: 30_000 });
    return eachBug(replay);
  },
  (text) => {
    expect(text).toMatch(/^Not checked: [^]*E_NAV_FAILED/);
    expect(text).not.toContain('Gone');
  },
);
