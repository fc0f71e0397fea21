import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { registry } from '../../src/runtime/registry';
import { listingOf } from '../../src/tools/schema';

const KEYWORDS = ['type', 'description', 'enum', 'items', 'properties', 'required'];

function expectPlain(schema, path) {
  expect(KEYWORDS, path).toEqual(expect.arrayContaining(Object.keys(schema)));
  expect(['object', 'array', 'string', 'number', 'integer', 'boolean'], path).toContain(schema.type);
  if (schema.enum)
    expect(schema.type === 'string' && schema.enum.every((value) => typeof value === 'string'), path).toBe(true);
  if (schema.type === 'array') expectPlain(schema.items, `${path}[]`);
  expect(Object.keys(schema.properties ?? {}), path).toEqual(expect.arrayContaining(schema.required ?? []));
  for (const [name, inner] of Object.entries(schema.properties ?? {})) {
    expect(name, path).toMatch(/^[a-z][a-z_]*$/);
    expectPlain(inner, `${path}.${name}`);
  }
}

test.each(registry.map((tool) => [tool.name, tool]))('%s has a schema that every model accepts', (name, tool) => {
  const { inputSchema } = listingOf(tool);
  expect(inputSchema.type).toBe('object');
  expectPlain(inputSchema, name);
});

test('the lists stay within their token budgets', () => {
  const tokens = (tools) => encode(JSON.stringify(tools.map(listingOf))).length;
  expect(tokens(registry.filter((tool) => tool.toolset === 'core'))).toBeLessThanOrEqual(4000);
  expect(tokens(registry)).toBeLessThanOrEqual(6500);
});
