import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { APPS } from '../bench/diagnosis/bugs';
import { Sources } from '../bench/diagnosis/sources';
import { useApp } from '../support/frameworks';

/** The benchmark's apps. `trace(bug, question)` brings a bug about, and gives the answer and the faulty line. */
function useBugs(name) {
  const { kind, ready, bugs } = APPS[name];
  const folder = path.join(__dirname, '../bench/diagnosis/apps', name);
  const app = useApp(kind, folder);
  const until = (expression) => expect.poll(() => app.evaluate(expression), { timeout: 30_000 }).toBe(true);
  async function trace(bug, question) {
    const { steps, shows, fault } = bugs[bug];
    await app.text('trace', { action: 'start' });
    await app.open();
    await until(ready);
    for (const { click, fill } of steps)
      await (click
        ? app.text('click', { selector: `#${click.id}` })
        : app.text('fill', { fields: fill.map(({ id, value }) => ({ selector: `#${id}`, value })) }));
    await until(shows);
    const text = await app.text('trace', question);
    if (process.env.SHOW_TRACE) console.log(text);
    const { file, line } = new Sources(folder).lineWith(...fault);
    return { text, at: `${file}:${line}` };
  }
  return { app, trace };
}

const why = (selector, value) => ({ action: 'why', selector, value });
const CALLS = { action: 'calls' };

describe('React', () => {
  const { trace } = useBugs('shop');

  test('a stale memo names its list of dependencies', async () => {
    const { text, at } = await trace('The count ignores a filter', why('#matches'));
    expect(text).toMatch(new RegExp(`! Stale: it last ran with false, .*Its dependencies at ${at} miss that`));
  });

  test('the markup far around an element is not on its trail', async () => {
    const { text, at } = await trace('The total is too high with a coupon', why('#total'));
    expect(text).toContain(`${at}  const tax`);
    expect(text).not.toContain('src/main.tsx');
  });

  test('a click that submits a form leads to the pattern that refused it', async () => {
    const { text, at } = await trace('Place order does nothing', CALLS);
    expect(text).toContain(`${at}  const EMAIL`);
    expect(text).toContain(String.raw`EMAIL: /^[\w.]+@\w+\.\w+$/`);
  });
});

describe('Vue', () => {
  const { trace } = useBugs('tasks');

  test('a getter that is destructured from a store is stale at that line', async () => {
    const { text, at } = await trace('A counter does not go down', why('#open'));
    expect(text).toMatch(
      new RegExp(`${at} .*\n +! Stale: 6 was read before its source changed at src/stores/tasks.ts`),
    );
    expect(text).not.toContain('not traced');
  });

  test('a missing row has its cause, and not the trail of every other row', async () => {
    const { text, at } = await trace('A row is missing', why('#tasks', 'Print the schedule'));
    expect(text).toMatch(new RegExp(`${at} .*\n +! This dropped`));
    expect(text).not.toContain('14.02.2025"');
  });

  test("a template's cached listener is not stale", async () => {
    const { text } = await trace('A row is missing', why('#complete-1'));
    expect(text).toContain('is written at src/components/TaskItem.vue');
    expect(text).not.toContain('Stale');
  });

  test('an event that nothing listens to leads to the listeners that there are', async () => {
    const { text, at } = await trace('Archive does nothing', CALLS);
    expect(text).toContain('Nothing listens to the event "archive"');
    expect(text).toContain(`${at}  @archived=`);
    expect((await trace('A counter does not go down', CALLS)).text).not.toContain('Nothing listens');
  });
});

describe('Express', () => {
  const { app, trace } = useBugs('expenses');

  test('a sum on the server leads to the list that went into it', async () => {
    await app.text('server', { action: 'attach' });
    const { text, at } = await trace('A sum from the API is too low', why('#spent'));
    expect(text).toContain(`${at}  const included`);
    // The page's call leaves out an argument, which is no value to look for elsewhere.
    expect(text).not.toContain('(inferred from equal values)');
  });

  test("an error page's text is shown without its HTML escapes", async () => {
    await app.open();
    expect(await app.text('click', { selector: '#add' })).toContain(
      "body: Error TypeError: Cannot destructure property 'id'",
    );
  });

  test('an assignment to a property of null leads to where the null came from', async () => {
    const { text, at } = await trace('Export throws', CALLS);
    expect(text).toMatch(new RegExp(`failing line depends on:\n(.*\n)? +null +${at} `));
    expect(text).not.toContain('rows(');
  });
});
