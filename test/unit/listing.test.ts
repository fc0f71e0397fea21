import Ajv from 'ajv';
import Ajv2020 from 'ajv/dist/2020';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { describe, expect, test } from 'vitest';
import { recipeTools } from '../../src/recipes';
import { registry } from '../../src/runtime/registry';
import { parseArguments } from '../../src/tools/arguments';
import { listingOf } from '../../src/tools/schema';

const tools = [...registry, ...recipeTools].map(listingOf);

function nodesOf(schema, path, depth = 1) {
  const children = [...Object.entries(schema.properties ?? {}), ...(schema.items ? [['[]', schema.items]] : [])];
  return [{ schema, path, depth }, ...children.flatMap(([key, inner]) => nodesOf(inner, `${path}.${key}`, depth + 1))];
}

const nodes = tools.flatMap(({ name, inputSchema }) => nodesOf(inputSchema, name));
const keysOf = (schema) => Object.keys(schema.properties ?? {});
const nodesWithout = (holds) => nodes.filter((node) => !holds(node.schema, node)).map(({ path }) => path);
const toolsWithout = (holds) => tools.filter((tool) => !holds(tool)).map(({ name }) => name);

// One schema that a vendor refuses fails the whole chat request, whichever tool the model wanted.
describe('OpenAI', () => {
  test('a name has at most 64 letters, digits, _ and -, with the longest prefix that a client adds', () =>
    expect(toolsWithout(({ name }) => /^[\w-]{1,64}$/.test(`mcp__web-debug__${name}`))).toEqual([]));
  test('a description has at most 1,024 characters', () => {
    expect(toolsWithout(({ description }) => description.length > 0 && description.length <= 1024)).toEqual([]);
    expect(nodesWithout(({ description = '' }) => description.length <= 1024)).toEqual([]);
  });
  test('the top is an object, and an array has items', () => {
    expect(toolsWithout(({ inputSchema }) => inputSchema.type === 'object')).toEqual([]);
    expect(nodesWithout(({ type, items }) => type !== 'array' || items)).toEqual([]);
  });
  test('nesting is at most 10 deep', () => expect(nodesWithout((_, { depth }) => depth <= 10)).toEqual([]));
});

describe('Anthropic', () => {
  test('a schema is valid under draft 2020-12', () => {
    const ajv = new Ajv2020();
    expect(toolsWithout(({ inputSchema }) => ajv.validateSchema(inputSchema))).toEqual([]);
  });
  test('a property name has at most 64 letters, digits, _, . and -', () =>
    expect(nodesWithout((schema) => keysOf(schema).every((key) => /^[\w.-]{1,64}$/.test(key)))).toEqual([]));
});

describe('Gemini', () => {
  const KEYWORDS = ['type', 'description', 'enum', 'items', 'properties', 'required'];
  const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean'];
  test('only keywords of its OpenAPI subset are used, and each schema has one type', () => {
    expect(nodesWithout((schema) => Object.keys(schema).every((key) => KEYWORDS.includes(key)))).toEqual([]);
    expect(nodesWithout(({ type }) => TYPES.includes(type))).toEqual([]);
  });
  test('every object has properties, and nothing else has', () =>
    expect(nodesWithout((schema) => (schema.type === 'object') === keysOf(schema).length > 0)).toEqual([]));
  test('a property name is an identifier', () =>
    expect(nodesWithout((schema) => keysOf(schema).every((key) => /^[A-Za-z_]\w{0,63}$/.test(key)))).toEqual([]));
  test('a required property is listed', () =>
    expect(nodesWithout((schema) => (schema.required ?? []).every((key) => keysOf(schema).includes(key)))).toEqual([]));
  test('an enum holds strings that are not empty', () => {
    const isText = (value) => typeof value === 'string' && value !== '';
    expect(nodesWithout((schema) => !schema.enum || (schema.type === 'string' && schema.enum.every(isText)))).toEqual(
      [],
    );
  });
});

describe('clients', () => {
  test('Copilot: a schema is valid under draft 7', () => {
    const ajv = new Ajv();
    expect(toolsWithout(({ inputSchema }) => ajv.validateSchema(inputSchema))).toEqual([]);
  });
  test("Cursor: 40 tools, and 60 characters for the server's name and a tool's", () => {
    expect(registry.length).toBeLessThanOrEqual(40);
    expect(toolsWithout(({ name }) => `extension-web-debug${name}`.length <= 60)).toEqual([]);
  });
});

test.each([
  ['navigate', { url: 'localhost', headers: { 'X-Shop': '1' }, cookies: { cart: 3 } }],
  ['batch', { steps: [{ tool: 'fill', arguments: { fields: [{ selector: 'e1', value: 'a' }] } }] }],
  ['page_log', { filters: { console: { levels: ['warning'] }, time_range: { last: '5m' } } }],
  ['page_monitor', { command: 'mock', url: '*', response: { body: { items: [] } } }],
  ['cdp', { method: 'DOM.getDocument', params: { depth: 1 } }],
])('%s takes members that are not listed, also from a client that validates', (name, args) => {
  const tool = registry.find((candidate) => candidate.name === name);
  expect(new Ajv().validate(listingOf(tool).inputSchema, args)).toBe(true);
  expect(Object.keys(parseArguments(tool, args))).toEqual(expect.arrayContaining(Object.keys(args)));
});

test('a duration names its unit', () => {
  const durations = nodes.filter(({ path }) => /\.(timeout|delay|hold|wait_after_load)$/.test(path));
  expect(durations.length).toBeGreaterThan(5);
  expect(durations.filter(({ schema }) => !/\bms\b/.test(schema.description)).map(({ path }) => path)).toEqual([]);
});

test('the lists stay within their token budgets', () => {
  const tokens = (listed) => encode(JSON.stringify(listed.map(listingOf))).length;
  expect(tokens(registry.filter((tool) => tool.toolset === 'core'))).toBeLessThanOrEqual(4000);
  expect(tokens(registry)).toBeLessThanOrEqual(5500);
});
