import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ColumnShifts, withoutTracerNames } from '../../src/sources/rewrites';
import { rewrite } from '../../src/trace/rewrite/rewrite';
import { useEngine } from '../support/engine';
import { program } from '../support/programs';

const engine = useEngine({}, { '/empty': '<!doctype html>' });
const programs = fc.sample(program, { seed: 20261226, numRuns: 300 });

/** Runs in the page. Each program's result is all that it logged. */
async function runAll(sources) {
  const show = (value, depth = 3) => {
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (typeof value === 'function') return `function ${value.name}`;
    if (typeof value !== 'object' || !value) return `${typeof value} ${value}`;
    const fields = Object.entries(Object.getOwnPropertyDescriptors(value));
    return depth ? `{${fields.map(([key, field]) => `${key}: ${show(field.value, depth - 1)}`)}}` : '…';
  };
  const results = [];
  for (const source of sources) {
    const [logged, pending] = [[], []];
    (0, eval)(source)((...values) => void logged.push(values.map((value) => show(value)).join(' ')), pending);
    await Promise.all(pending);
    results.push(logged.join('\n'));
  }
  return results;
}

test('generated programs do the same traced and plain', async () => {
  let base = 0;
  const traced = programs.map((text, id) => {
    const result = rewrite({ id, base, text });
    base += result.count;
    return result.text;
  });
  await engine.text('trace', { action: 'start' });
  await engine.text('navigate', { url: engine.site.url('/empty') });
  const run = async (name, sources) => {
    engine.site.routes[`/${name}.json`] = JSON.stringify(sources);
    const code = `(${runAll})(await (await fetch('/${name}.json')).json()).then((results) => JSON.stringify(results))`;
    return JSON.parse((await engine.data('execute_js', { code, max_chars: 2_000_000 })).result);
  };
  const [plain, recorded] = [await run('plain', programs), await run('traced', traced)];
  expect(await engine.evaluate('__wd.recording.seq')).toBeGreaterThan(10_000);
  programs.forEach((text, at) => expect(withoutTracerNames(recorded[at]), text).toBe(plain[at]));
});

test('every character keeps its line, and its column can be found again', () => {
  for (const text of programs.slice(0, 40)) {
    const result = rewrite({ id: 1, base: 0, text });
    const shifts = new ColumnShifts(result.shifts);
    const lines = text.split(/\r?\n/);
    const restored = result.text.split(/\r?\n/).map((line, row) => {
      const characters = [];
      // Of the columns that lead to one place, the last is the character that was there.
      for (let at = 0; at < line.length; at++)
        characters[shifts.before({ line: row + 1, column: at + 1 }).column - 1] = line[at];
      return characters.join('').slice(0, lines[row].length);
    });
    expect(restored).toEqual(lines);
  }
});
