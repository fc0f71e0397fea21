import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const engine = useEngine();
let pages = 0;

function serve(name, text) {
  fs.mkdirSync(path.dirname(path.join(engine.workspace, name)), { recursive: true });
  fs.writeFileSync(path.join(engine.workspace, name), text);
  engine.site.routes[`/${name}`] = text;
  return name;
}

/** Opens a page with a script of the workspace, and returns the script's name. */
async function open(html, script) {
  const name = serve(`app${++pages}.js`, script);
  await engine.open(`${html}<script src="/${name}"></script>`);
  return name;
}

const why = (args) => engine.text('trace', { action: 'why', ...args });
const calls = () => engine.text('trace', { action: 'calls' });

beforeAll(() => engine.text('trace', { action: 'start' }));

describe('why', () => {
  test('ends at an input, storage, the URL or a literal', async () => {
    const name = serve(
      'origins.js',
      `localStorage.setItem('prefs', '{"unit":{"name":"kg"}}');
      const { unit } = JSON.parse(localStorage.getItem('prefs'));
      const factor = new URLSearchParams(location.search).get('factor');
      const OFFSET = 7;
      weight.oninput = () => (out.textContent = weight.value * factor + OFFSET + unit.name);`,
    );
    const page = engine.site.add(`<input id=weight><p id=out></p><script src="/${name}"></script>`);
    await engine.text('navigate', { url: engine.site.url(`${page}?factor=10`) });
    await engine.text('fill', { fields: [{ selector: '#weight', value: '4' }] });
    const text = await why({ selector: '#out' });
    expect(text).toMatch(/"4" +is input from input#weight/);
    expect(text).toMatch(/"kg" +is unit\.name in localStorage "prefs"/);
    expect(text).toMatch(/"10" +is from the URL: the parameter factor/);
    expect(text).toMatch(/7 +origins\.js:4 {2}const OFFSET = 7; {2}\(a literal\)/);
    expect(await why({ value: '47kg' })).toContain('origins.js:4');
  });

  test('names the line that set a style, and the one where NaN began', async () => {
    const name = await open(
      '<div id=bar></div>',
      `const done = { count: 3 };
      const share = done.count / done.total;
      bar.style.width = (share * 100 || 5) + 'px';`,
    );
    const text = await why({ selector: '#bar' });
    expect(text).toContain(`is written at ${name}:3`);
    expect(text).toMatch(new RegExp(`${name}:2 .*done.total: undefined\n(.*\n)?.*! NaN starts here`));
  });

  test.each(['isNaN', 'Number.isNaN'])('a NaN that goes straight into %s is no finding', async (check) => {
    const name = await open(
      '<p id=tag></p>',
      `const key = 'first';\ntag.textContent = ${check}(Number(key)) ? key : 'row';`,
    );
    const text = await why({ selector: '#tag' });
    expect(text).toContain(`${name}:2`);
    expect(text).not.toContain('NaN starts here');
  });

  test('a missing value leads to the condition that dropped it, or that hides it', async () => {
    const name = await open(
      '<p id=names></p>',
      `const people = [{ name: 'Ada', age: 36 }, { name: 'Bo', age: 18 }];
      const adults = people.filter((person) => person.age > 18);
      names.textContent = adults.map((person) => person.name).join();
      if (adults.length > 1) names.append('A crowd');`,
    );
    expect(await why({ value: 'Bo' })).toMatch(new RegExp(`^"Bo" is not shown.*\n +false +${name}:2 .*person.age: 18`));
    expect(await why({ value: 'A crowd' })).toMatch(new RegExp(`\n +false +${name}:4 .*adults.length: 1`));
    expect(await why({ value: 'Zebra' })).toMatch(/^No traced code made "Zebra".*inspect/);
  });

  test('a value that the element lacks is not blamed on what has nothing to do with it', async () => {
    const name = await open(
      '<input id=amount><p id=count></p><p id=rows></p><p id=date></p>',
      `const all = [{ title: 'Taxi' }, { title: 'Hotel' }, { title: 'Lunch' }];
const size = 3, MONTHS = ['Jan', 'Feb', 'Mar', 'Apr'];
const page = all.slice(0, size - 1);
rows.textContent = page.map((row) => row.title).join();
count.textContent = page.length;
if (page.length > 5) document.title = 'Page 3 of 999';
amount.oninput = (event) => void event.target.value;
const [, month] = '2026-03'.split('-').map(Number);
date.textContent = MONTHS[month];`,
    );
    await engine.text('fill', { selector: '#amount', value: '999' });
    for (const value of ['3', '999']) {
      const text = await why({ selector: '#count', value });
      expect(text).toMatch(
        new RegExp(`^"${value}" in .* is not shown\\. What the element shows instead is written at ${name}:5`),
      );
      expect(text).not.toMatch(/:[67] |dropped/);
    }
    expect(await why({ selector: '#rows', value: 'Lunch' })).toMatch(
      new RegExp(`${name}:3 .*\n +! This dropped 1 of 3, such as \\{title: "Lunch"`),
    );
    const date = await why({ selector: '#date' });
    expect(date).toContain(`${name}:8`);
    expect(date).not.toMatch(/inferred|not traced/);
  });

  test('a stale closure, and no such claim when the value is meant to be a copy', async () => {
    const name = await open(
      '<button id=up>Up</button><button id=show>Show</button><button id=save>Save</button><p id=out></p><p id=saved></p>',
      `const state = { count: 10, draft: 'note', notes: [] };
      function listen({ count }) {
        show.onclick = () => (out.textContent = count);
      }
      listen(state);
      up.onclick = () => state.count++;
      save.onclick = () => {
        state.notes.push(state.draft);
        state.draft = '';
        saved.textContent = state.notes.join();
      };`,
    );
    for (const selector of ['#up', '#show', '#save']) await engine.text('click', { selector });
    expect(await why({ selector: '#out' })).toMatch(new RegExp(`! Stale.* 10\\b.* became 11 at ${name}:6`));
    expect(await why({ selector: '#saved' })).not.toContain('Stale');
  });

  test('a hop through a library is marked as inferred', async () => {
    engine.site.routes['/node_modules/bus.js'] =
      'let last; window.bus = { send(v) { last = { v }; }, read: () => last.v };';
    const name = await open(
      '<p id=out></p><script src="/node_modules/bus.js"></script>',
      `bus.send(40 + 2);
      out.textContent = bus.read();`,
    );
    expect(await why({ selector: '#out' })).toMatch(new RegExp(`42 +${name}:1 .*\\(inferred from equal values\\)`));
  });

  test('a translated text ends at its entry in the response', async () => {
    engine.site.routes['/shop.json'] = '{"home":{"title":"World"},"cart":{"title":"World"}}';
    engine.site.routes['/node_modules/translate.js'] = `let texts;
      window.ready = fetch('/shop.json').then((response) => response.json()).then((json) => { texts = json; });
      window.t = (key) => key.split(/[:.]/).slice(1).reduce((inner, name) => inner[name], texts);`;
    await open(
      '<p id=out></p><script src="/node_modules/translate.js"></script>',
      `ready.then(() => (out.textContent = t('shop:cart.title')));`,
    );
    await engine.text('wait_for', { text: 'World' });
    expect(await why({ selector: '#out' })).toMatch(/"World" +is cart\.title in the response of #\d+ GET \/shop\.json/);
  });

  test('secrets stay masked', async () => {
    await open(
      '<input id=pin type=password><p id=out></p>',
      `const apiToken = ['k9', 'x7f3a1b2c4d5'].join('');
      pin.oninput = () => {
        const typed = pin.value;
        out.textContent = typed.length + apiToken.length;
      };`,
    );
    await engine.text('fill', { fields: [{ selector: '#pin', value: '4711' }] });
    const text = (await why({ selector: '#out' })) + (await calls());
    expect(text).toContain('[masked]');
    expect(text).not.toMatch(/4711|k9x7f3a1b2c4d5/);
  });

  test('a loop of a million passes is cut in the middle, and the answer says so', async () => {
    const name = await open(
      '<p id=out></p>',
      `const STEP = 3;
      let sum = 0;
      for (let i = 0; i < 1e6; i++) sum += STEP;
      out.textContent = sum;`,
    );
    const text = await why({ selector: '#out' });
    expect(text).toMatch(new RegExp(`3000000 +${name}:3`));
    expect(text).toContain(`${name}:1`);
    expect(text).toMatch(/Left out: [\d,]{9} values/);
  });
});

test('calls gives arguments, results and requests, or says that no handler ran', async () => {
  engine.site.routes['/api/save'] = 'ok';
  const name = await open(
    '<button id=save>Save</button><button id=idle>Idle</button>',
    `function double(n) {
      return n * 2;
    }
    save.onclick = async function onSave() {
      await fetch('/api/save', { method: 'POST', body: double(21) });
    };`,
  );
  await engine.text('click', { selector: '#save' });
  const text = await calls();
  expect(text).toMatch(
    new RegExp(
      `\n  onSave\\(\\) ${name}:4 on click\n +sent #\\d+ POST /api/save 200\n    double\\(n: 21\\) ${name}:1 returned 42`,
    ),
  );
  await engine.text('click', { selector: '#idle' });
  expect(await calls()).toMatch(/^The click on button "Idle" ran none of your functions/);
});

test('calls names an optional callback that is not there', async () => {
  await open('<button id=go>Go</button>', `const { onExport } = {};\ngo.onclick = () => onExport?.();`);
  await engine.text('click', { selector: '#go' });
  expect(await calls()).toMatch(/onExport\(?\)?: undefined .*which ended the call/);
});

test('calls explains the first uncaught exception, not a caught one or one that follows from it', async () => {
  const name = await open(
    '<button id=go>Go</button>',
    `const probe = null;
    const first = null;
    const second = null;
    const tryIt = () => probe.size;
    const read = () => first.size;
    go.addEventListener('click', function one() { try { tryIt(); } catch {} });
    go.addEventListener('click', function two() { read(); });
    go.addEventListener('click', function three() { second.size; });`,
  );
  await engine.text('click', { selector: '#go' });
  const [, cause] = (await calls()).split('What the failing line depends on:');
  expect(cause).toContain(`${name}:2 `);
  expect(cause).not.toMatch(/probe|second/);
});

test('values gives each pass of a line, or what kept it from running', async () => {
  const name = await open(
    '',
    `const LIMIT = 100;
    for (const price of [2, 3]) {
      const gross = price * 10;
      if (gross > LIMIT)
        console.log(gross);
    }
    // Nothing here.`,
  );
  const values = (line) => engine.text('trace', { action: 'values', location: `${name}:${line}` });
  expect(await values(3)).toBe(
    `${name}:3  const gross = price * 10;\n2 passes recorded:\n  1.  20   price: 2\n  2.  30   price: 3`,
  );
  expect(await values(5)).toMatch(/has not run.*\nKept from running by \S+:4 .*gross: 30, LIMIT: 100 {2}→ false/);
  expect(await engine.failure('trace', { action: 'values', location: `${name}:7` })).toContain('has no code');
  expect(await engine.failure('trace', { action: 'values', location: 'other.js:1' })).toContain(
    'no traced code from other.js',
  );
});

test('a document that is no HTML, or that is streamed, is not held back', async () => {
  engine.site.routes['/notes'] = (_request, response) => response.setHeader('content-type', 'text/plain').end('Notes');
  engine.site.routes['/stream'] = (_request, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).write(`<p>First part</p>${' '.repeat(2000)}`);
  await engine.text('navigate', { url: engine.site.url('/notes') });
  await engine.text('execute_js', { code: `document.body.innerHTML = '<iframe src="/stream"></iframe>'` });
  expect(await engine.text('wait_for', { text: 'First part' })).toContain('First part');
});

test('a script whose hash is checked, or that does not parse, runs as it is and is named', async () => {
  const script = `out.textContent = 'checked';`;
  const integrity = `sha256-${createHash('sha256').update(script).digest('base64')}`;
  serve('checked.js', script);
  serve('broken.js', 'const = 1;');
  const html = `<!doctype html><p id=out></p><script src="/checked.js" integrity="${integrity}"></script><script src="/broken.js"></script>`;
  engine.site.routes['/hashed'] = (_request, response) => response.setHeader('content-type', 'text/html').end(html);
  await engine.text('navigate', { url: engine.site.url('/hashed') });
  expect(await engine.evaluate('out.textContent')).toBe('checked');
  const text = await engine.failure('trace', { action: 'why', selector: '#out' });
  expect(text).toContain('Not traced: /checked.js, because the page checks its hash.');
  expect(text).toContain('Not traced: /broken.js, because it could not be rewritten');
});

test.each(['served', 'minified'])('errors, pauses and profiles keep their positions in a %s script', async (kind) => {
  const source = `const cart = { lines: { first: 1 } };
function spin(ms) { const end = performance.now() + ms; let turns = 0; while (performance.now() < end) turns += Math.sqrt(turns); return turns; }
function price(item, rate) {
  const net = item.net * rate; const label = item.meta.label;
  return [net, label];
}
fail.onclick = () => price({ net: 2 }, 3);
call.onclick = () => cart.lines.map(String);
busy.onclick = () => (window.turns = spin(150));
`;
  let name = serve(`${kind}/shop.js`, source);
  if (kind === 'minified') {
    const options = {
      absWorkingDir: engine.workspace,
      entryPoints: [name],
      outfile: 'shop.min.js',
      bundle: true,
      minify: true,
    };
    const { outputFiles } = await build({ ...options, sourcemap: 'inline', write: false });
    engine.site.routes[`/${(name = 'shop.min.js')}`] = outputFiles[0].text;
  }
  const observe = async () => {
    await engine.open(
      `<button id=fail>Fail</button><button id=call>Call</button><button id=busy>Busy</button><script src="/${name}"></script>`,
    );
    const reports = [
      await engine.text('click', { selector: '#fail' }),
      await engine.text('click', { selector: '#call' }),
    ];
    await engine.text('debug', { action: 'break', location: `${kind}/shop.js:4` });
    reports.push(await engine.text('click', { selector: '#fail' }));
    await engine.text('debug', { action: 'stop' });
    await engine.text('profile', { action: 'start' });
    await engine.text('click', { selector: '#busy' });
    reports.push((await engine.text('profile', { action: 'stop' })).match(/\S*shop\.js:[\d:]+/)[0]);
    // A traced page pauses at the start of the expression, and V8 no longer names a handler after its element.
    const known =
      /\[e\d+\]|#\d+|[Bb]reakpoint \d+|(?<=price \S+:4):\d+|fail\.(?=onclick \S+:7)|Since the last report[^]*/g;
    return reports.map((report) => report.replace(known, ''));
  };
  await engine.text('trace', { action: 'start' });
  const traced = await observe();
  expect(await calls()).toContain(`${kind}/shop.js:2`);
  await engine.text('trace', { action: 'stop' });
  expect(traced).toEqual(await observe());
  expect(traced[0]).toContain(`${kind}/shop.js:4:56`);
  expect(await engine.evaluate('typeof __wd')).toBe('undefined');
});
