import fc from 'fast-check';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { describe, expect, it } from 'vitest';
import { Secrets } from '../../src/base/secrets';
import { parseLocation } from '../../src/devtools/debugger/breakpoints';
import { withGeneratedNames } from '../../src/devtools/debugger/expressions';
import { parseCode } from '../../src/devtools/debugger/scopes';
import { toPlaywright } from '../../src/flows/playwright/test-file';
import { signatureOf } from '../../src/flows/problems';
import { SecretVariables, withSecrets } from '../../src/flows/secrets';
import { declaredName } from '../../src/devtools/functions';
import { LineIndex } from '../../src/sources/line-index';
import { compareImages } from '../../src/devtools/image-diff';
import { devtoolsTools } from '../../src/tools/devtools';
import { listingOf } from '../../src/tools/schema';

const holds = (...property) => fc.assert(fc.property(...property), { seed: 7, numRuns: 200 });

describe('expressions in a minified build', () => {
  it('mean what they would in the source', () => {
    const name = fc.constantFrom('total', 'rate', 'e', 't');
    const { expression } = fc.letrec((tie) => ({
      expression: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom('total', 'rate', '1'),
        fc.tuple(tie('expression'), tie('expression')).map(([a, b]) => `(${a} * 3 + ${b})`),
        fc.tuple(name, tie('expression'), tie('expression')).map(([own, a, b]) => `((${own}) => ${own} - ${a})(${b})`),
        fc.tuple(name, tie('expression')).map(([key, a]) => `({ ${key}: ${a} }).${key}`),
        fc.constant('({ total }).total'),
        fc.tuple(name, tie('expression')).map(([own, a]) => `(({ ${own} = 2 }) => ${own} + ${a})({})`),
      ),
    }));
    const renames = new Map([
      ['total', 't'],
      ['rate', 'e'],
    ]);
    holds(expression, (code) => {
      const minified = new Function('t', 'e', `return ${withGeneratedNames(code, renames)}`);
      expect(minified(5, 11)).toBe(new Function('total', 'rate', `return ${code}`)(5, 11));
    });
  });
});

describe('positions', () => {
  it('reads any path with a line', () => {
    holds(
      fc.stringMatching(/^([A-Z]:\\|https?:\/\/a:80\/)?[a-z /.]{0,20}[a-z]$/),
      fc.integer({ min: 1, max: 99_999 }),
      (file, line) => {
        expect(parseLocation(`${file}:${line}:4`)).toEqual({ file: file.trim(), line, column: 4 });
      },
    );
  });

  it('turn into offsets and back', () => {
    holds(fc.string({ unit: fc.constantFrom('a', '\n', '\r\n') }), fc.nat(), (text, at) => {
      const index = new LineIndex(text);
      expect(index.offset(index.position(at % (text.length + 1)))).toBe(at % (text.length + 1));
    });
  });

  it.each([
    ['export default async function load(a) {', 'load'],
    ['const total: Sum = (items: Item[]): number => 0;', 'total'],
    ['  const save = useCallback(async () => {', 'save'],
    ['  private async fetchAll(page) {', 'fetchAll'],
    ['  onClick: (event) => go(event),', 'onClick'],
    ['items.forEach(show);', undefined],
  ])('name the function in %s', (line, name) => expect(declaredName(line, line.length)).toBe(name));
});

describe('flows', () => {
  it('hide a token, and put it back exactly', () => {
    holds(fc.stringMatching(/^[a-z]{6}\d{6}$/), fc.stringMatching(/^[a-z=&]{0,10}$/), (token, rest) => {
      const url = `http://localhost/?token=${token}&${rest}`;
      const variables = new SecretVariables(new Secrets(() => true));
      const hidden = variables.hide(url, 'url');
      expect(hidden).not.toContain(token);
      expect(withSecrets(hidden, (variable) => variables.values.get(variable))).toBe(url);
    });
  });

  it('export page text only inside string literals', () => {
    const shape = (text) => {
      const element = { role: 'button', name: text, css: `${text} > a`, frame: text };
      const steps = [
        { tool: 'click', element },
        { tool: 'fill', fields: [{ element, value: text }] },
      ];
      const tree = parseCode(toPlaywright({ version: 1, name: text, steps }).code);
      return JSON.stringify(tree, (key, value) =>
        ['start', 'end', 'raw'].includes(key) || (key === 'value' && typeof value === 'string') ? 0 : value,
      );
    };
    const plain = shape('a');
    holds(
      fc.string({ minLength: 1, unit: fc.constantFrom(...'"\'`\\\n\u2028${}*/);a') }),
      (text) => void expect(shape(text)).toBe(plain),
    );
  });

  it('know a problem again whatever its ids, but not with another status', () => {
    const request = (message) => signatureOf({ kind: 'request', message });
    expect(request('GET /orders/17 500')).toBe(request('GET /orders/932 500'));
    expect(request('GET /orders/17 500')).not.toBe(request('GET /orders/17 404'));
  });
});

it('finds exactly the box in which two pictures differ', () => {
  const side = fc.integer({ min: 1, max: 30 });
  holds(fc.record({ x: fc.nat(30), y: fc.nat(30), width: side, height: side }), (box) => {
    const blank = () => ({ width: 60, height: 60, data: new Uint8Array(60 * 60 * 4) });
    const after = blank();
    for (let y = box.y; y < box.y + box.height; y++)
      after.data.fill(99, (y * 60 + box.x) * 4, (y * 60 + box.x + box.width) * 4);
    expect(compareImages(blank(), after)).toMatchObject({ changed: box.width * box.height, regions: [box] });
  });
});

it('lists the tools within their budget of tokens', () => {
  const [inspect, ...others] = devtoolsTools.map((tool) => {
    const { name, description, inputSchema } = listingOf(tool);
    return encode(JSON.stringify({ name, description, inputSchema })).length;
  });
  expect(inspect).toBeLessThanOrEqual(130);
  expect(others.reduce((sum, tokens) => sum + tokens)).toBeLessThanOrEqual(1400);
});
