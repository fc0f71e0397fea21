import fc from 'fast-check';

/** Generated programs that log what they compute, and in which order they touch their operands. */

const SET_UP = `
var a = 1, b = '2', c = null, list = [1, 2, 3], count = 0;
var o = { x: 1, inner: { y: 2, self() { return this === o.inner; } }, get seen() { log('get'); return ++count; }, set seen(v) { log('set', v); }, self() { return this === o; } };
function id(v) { log('id', v); return v; }
function tag(parts, ...values) { return [this === o, parts.raw.join('|'), ...values]; }
o.tag = tag;
`;

const pick = fc.constantFrom;
/** A template whose holes are arbitraries. */
const t = (parts, ...holes) => fc.tuple(...holes).map((values) => String.raw({ raw: parts }, ...values));

const target = pick('a', 'b', 'c', 'o.x', 'o.seen', 'o.inner.y', 'list[id(1)]', 'o[id("x")]');
const leaf = pick(
  'a',
  'b',
  'c',
  'o',
  'list',
  'o.seen',
  'o.inner',
  '0',
  '-1',
  '!0',
  'void 0',
  '"s"',
  '`t`',
  '/r/.source',
  '1n',
  'undefined',
  'typeof missing',
  'this === undefined',
  'id.name',
);
const end = pick(';', '\n', ' // note\n', ';\r\n');

const { statement } = fc.letrec((tie) => {
  const e = tie('expression');
  const p = t`(${e})`;
  const s = tie('statement');
  return {
    expression: fc.oneof(
      { maxDepth: 4, depthSize: 'medium' },
      leaf,
      t`${p} ${pick('+', '-', '*', '<', '===', '&&', '||', '??', '**')} ${p}`,
      t`${pick('!', '-', 'typeof', 'void')}${p}`,
      t`${p}?${e}:${e}`,
      t`(${e},${e})`,
      t`${target} ${pick('=', '+=', '||=', '??=')} ${e}`,
      t`${target}${pick('++', '--')}`,
      t`++${target}`,
      t`id(${e})`,
      t`id(...[${e},,${e}])`,
      t`${pick('o', 'c', 'o.inner', 'id(o)', 'o.nothing')}${pick('.self()', '?.self()', '?.inner.self()', '?.inner?.y', '.self?.()', '.missing()', '?.missing?.().x', '["self"]()', '.inner.missing()', '.x.y.z')}`,
      pick(
        '(o.self)()',
        '(0, o.self)()',
        '(o?.self)()',
        'delete o.x',
        'delete c?.x',
        '"x" in o',
        'eval("a")',
        'new Array(2).length',
        'missing',
        'a()',
        'list.map(id).missing()',
      ),
      t`({ a, k: ${e}, [id("z")]: ${e}, ...${p}, f: () => 1 })`,
      t`[${e}, ...list]`,
      t`\`<\${${e}}>\``,
      t`${pick('tag', 'o.tag')}\`a\${${e}}\n\``,
      t`(${pick('x', '(x, y = id(5))', '({ x } = {})', '([x] = [])', '(...x)')} => ${p})(${e})`,
      t`(() => { ${s} })()`,
      t`(function () { ${pick('', '"use strict";')} log(arguments.length, typeof this); ${s}; return${pick(' ', '\n')}${p} })(${e})`,
      t`[...(function* () { log(yield ${e}); yield* list })()]`,
      t`new (class extends Object { f = ${e}; #p = ${e}; g = () => 1; static s = id(7); constructor() { super(); log(this.#p, #p in this, this.g.name, new.target.name) } })().f`,
      t`([a, b = ${e}] = [${e}])`,
      t`({ x: a, inner: { y: b } } = o)`,
    ),
    statement: fc.oneof(
      { maxDepth: 3, depthSize: 'medium' },
      t`log(${e})${end}`,
      t`;${p}${end}`,
      t`a++\n;log(a)${end}`,
      t`{ ${pick('let', 'const')} v = ${e}, f = function () {}, g = (() => {}); log(v, f.name, g.name) }`,
      t`{ const { x = ${e}, ...rest } = ${pick('o', 'o.inner', 'o.nothing', 'c')}; log(x, rest) }`,
      t`if (${e}) { ${s} } else ${s}`,
      t`for (let i = 0, j = (${e}); i < 2; i++, j) { if (${e}) continue; ${s} }`,
      t`for (const item of ${pick('list', 'o.inner', '[a, b]')}) { log(item); ${s} }`,
      t`for (var key in o.inner) log(key, ${e})${end}`,
      t`outer: do { log(${e}); break outer } while (${e});`,
      t`switch (${e}) { case 1: log('one'); case '2': ${s}; break; default: log('other') }`,
      t`try { ${s}; throw${p} } catch (error) { log(error) } finally { log('finally') }`,
      t`{ function hoisted() { return later; var later } log(hoisted(), hoisted.length) }`,
      t`pending.push((async () => { log('before'); log(await ${p}); ${s}; return${p} })().then(log, log))${end}`,
      t`log((() => { if (${e}) return\n log('after'); return ${e}, ${e} })())${end}`,
    ),
  };
});

/** A script whose value is a function of `log` and `pending`. */
export const program = fc
  .array(statement, { minLength: 1, maxLength: 5 })
  .map(
    (statements) =>
      `(function (log, pending) {${SET_UP}${statements.map((one) => `try { ${one} } catch (error) { log(error) }`).join('\n')}\n})`,
  );
