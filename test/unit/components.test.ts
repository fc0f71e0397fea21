import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bestMatches } from '../../src/devtools/components/tag-match';
import { callTags, markupTags, tagsInStrings } from '../../src/devtools/components/tags';
import { blocksIn } from '../../src/devtools/inspect/rule-source';
import { align, callsIn } from '../../src/injected/components/hook-calls';

const holds = (...property) => fc.assert(fc.property(...property), { seed: 7, numRuns: 200 });
const soup = (...parts) => fc.array(fc.constantFrom(...parts), { maxLength: 40 }).map((all) => all.join(''));

describe('hook names', () => {
  it.each([
    'const [count, setCount] = useState(0);',
    'const [count] = (0, import_react.useState)(0);',
    'let [count] = (0,react__WEBPACK_IMPORTED_MODULE_1__.useState)(")");',
    'const [count] = (0, __TURBOPACK__imported__module__$5b$react["useState"])(0); // useRef()',
    'const count = React3.useState2(`useMemo()`);',
  ])('are read from %s', (source) => {
    expect(callsIn(source)).toMatchObject([{ hook: 'useState', binding: 'count' }]);
  });

  it("are never another hook's, whatever the hooks that cannot be read hold", () => {
    const type = fc.constantFrom('useState', 'useRef', 'useEffect');
    holds(fc.array(fc.oneof(type, fc.array(type, { maxLength: 3 })), { maxLength: 8 }), (written) => {
      const paths = written.map((one, at) => ({
        calls: [{ hook: Array.isArray(one) ? 'useCustom' : one, binding: at }],
        isBuiltIn: !Array.isArray(one),
      }));
      const truth = written.flatMap((one, at) => [one].flat().map(() => at));
      const named = align(paths, written.flat()).map(([call]) => call?.binding);
      expect(named.map((name, at) => name ?? truth[at])).toEqual(truth);
      if (written.filter(Array.isArray).length <= 1) expect(named).toEqual(truth);
    });
  });
});

describe('tags', () => {
  const linesOf = (text, matches) => matches.map(({ tag }) => text.slice(0, tag.start).split('\n').length);

  it('are told apart by position only when as many were rendered as written', () => {
    const text = '<div>\n<p v-if="a">{{ a }}</p>\n<p>{{ b }}</p>\n</div>';
    const find = (sibling) => linesOf(text, bestMatches(markupTags(text), { tag: 'p', attributes: {}, sibling }));
    expect(find([1, 2])).toEqual([3]);
    expect(find([0, 1])).toEqual([2, 3]);
  });

  it('are found in compiled JSX by their props', () => {
    const text = 'jsxDEV(Row, {a: 1}, void 0);\n(0, r.jsx)(Row, {b: f()});\nReact.createElement(Row, {c: "x"})';
    const find = (attributes) =>
      linesOf(text, bestMatches(callTags(text), { tag: 'Row', isComponent: true, attributes }, true));
    expect([find({ a: null }), find({ b: 'y' }), find({ c: 'x' })]).toEqual([[1], [2], [3]]);
  });

  it('start at a bracket, in any text', () => {
    holds(soup('<p', '<a b="', '>', '/>', '</div>', '"', '`', "'", '{{', '}}', '\n', ' x', '<!--', '//'), (text) => {
      for (const { start } of [...markupTags(text), ...tagsInStrings(text)]) expect(text[start]).toBe('<');
    });
  });
});

describe('style sources', () => {
  it('resolve nesting, and skip comments, strings and interpolation', () => {
    const text = '.a, .b { // }\n content: "}"; width: #{$x}; &-c:hover { top: 0 } @media (x) { left: url(//y;z) } }';
    const blocks = blocksIn(text).map(({ selectors, declarations }) => [
      selectors.join(),
      declarations.map(({ name }) => name).join(),
    ]);
    expect(blocks).toEqual([
      ['.a,.b', 'content,width'],
      ['.a-c:hover,.b-c:hover', 'top'],
      ['.a,.b', 'left'],
    ]);
  });

  it('give each declaration its own offset, in any text', () => {
    holds(soup('.a', '&', '{', '}', ';', 'top: 0', '/*', '*/', '//', '\n', '"', 'url(', ')', '#{', ','), (text) => {
      for (const { name, start } of blocksIn(text).flatMap(({ declarations }) => declarations))
        expect(text.startsWith(name, start)).toBe(true);
    });
  });
});
