import { beforeEach, describe, expect, test } from 'vitest';
import { useNotes } from '../support/trace-notes';

const { engine, open, sent, why, textOf, tab } = useNotes();

describe('start and stop', () => {
  beforeEach(() => engine.text('trace', { action: 'stop' }));

  test('restores an open page, and leaves its server and storage as they were', async () => {
    await open();
    await engine.text('fill', { fields: [{ selector: '#text', value: 'tea' }] });
    await engine.text('click', { selector: '#save' });
    await engine.text('click', { selector: 'text=Archive' });
    await engine.text('wait_for', { text: '1 notes' });
    const look = () =>
      engine.evaluate('[document.body.innerText, localStorage.visits, document.cookie, location.href]');
    const before = await look();
    expect(await engine.text('trace', { action: 'start' })).toMatch(
      /reloaded and its 3 steps repeated.*its state is restored/,
    );
    expect(await look()).toEqual(before);
    expect(sent().sort()).toEqual(['POST /beacon', 'POST /notes']);
    expect(await why('#out')).toMatch(/POST \/notes[^]*Last changed by[^\n]*$/);

    await engine.text('click', { selector: '#save' });
    await engine.text('wait_for', { text: '2 notes' });
    expect(await engine.text('click', { selector: '#clear' })).toContain('Sure?');
    await engine.text('handle_dialog', { action: 'dismiss' });
    expect(await engine.text('trace', { action: 'start' })).toContain('already');
    expect(await engine.text('trace', { action: 'stop' })).toMatch(/^Stopped recording in 1 tab/);
    expect(await engine.text('trace', { action: 'stop' })).toBe('Nothing was being recorded.');
  });

  test.for([
    ['?socket', '#ping', 'socket'],
    ['?database', '#store', 'IndexedDB'],
    ['', '#roll', 'another result'],
  ])('keeps a page whose state would not come back: %s %s', async ([query, selector, reason]) => {
    await open(query);
    await engine.text('click', { selector });
    const before = await textOf('out');
    expect(await engine.text('trace', { action: 'start' })).toMatch(
      new RegExp(`^The page was left as it is, because .*${reason}`),
    );
    expect(await textOf('out')).toBe(before);
    await engine.text('navigate', { action: 'reload' });
    expect(await engine.data('trace', { action: 'why', selector: '#visits' })).not.toHaveProperty('repeated');
  });

  test("covers a caller's later tabs, from before its first", async () => {
    const call = { caller: { id: 'other', label: 'Other' } };
    expect(await engine.text('trace', { action: 'start' }, call)).toContain('Call navigate');
    const url = engine.site.url('/notes.html');
    for (const [tool, args] of [
      ['navigate', { url }],
      ['tabs', { action: 'open', url }],
    ]) {
      await engine.text(tool, args, call);
      const answer = await engine.data('trace', { action: 'why', selector: '#visits' }, call);
      expect([answer.found, answer.repeated]).toEqual(['element', undefined]);
    }
    expect(tab().state.tracer.isOn).toBe(false);
    expect(await engine.text('trace', { action: 'stop' }, call)).toContain('2 tabs');
  });
});
