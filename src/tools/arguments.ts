import type * as z from 'zod';
import { invalidArgs } from '../base/errors';
import { clip } from '../base/text';
import type { Tool } from './definition';
import { argumentSchema, plainSchema, type CommonArguments, type PlainSchema } from './schema';

export type Arguments = CommonArguments & Record<string, unknown>;

const schemas = new WeakMap<Tool, { checker: z.ZodObject; shape: PlainSchema }>();

const loose = (name: string) => name.replace(/[_-]/g, '').toLowerCase();
const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Forgives what models commonly get wrong, without guessing: spelling of keys, JSON in strings, nulls. */
function normalise(given: unknown, shape: PlainSchema, path: string): unknown {
  const value = typeof given === 'string' && shape.type && shape.type !== 'string' ? parseIfJson(given) : given;
  if (shape.enum && typeof value === 'string') return shape.enum.find((name) => loose(name) === loose(value)) ?? value;
  const { items, properties } = shape;
  if (items && Array.isArray(value)) return value.map((item, index) => normalise(item, items, `${path}${index}.`));
  if (!properties || !isRecord(value)) return value;

  const names = Object.keys(properties);
  const result: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) {
    const name = names.find((known) => loose(known) === loose(key));
    if (!name) throw invalidArgs(`Unknown argument "${path}${clip(key, 60)}"`, `Valid: ${names.join(', ')}.`);
    if (item === null || item === undefined) continue;
    if (name in result) throw invalidArgs(`"${path}${name}" is given twice`, 'Give it once.');
    result[name] = normalise(item, properties[name] ?? {}, `${path}${name}.`);
  }
  return result;
}

function explain(issue: z.core.$ZodIssue): string {
  const name = issue.path.join('.') || 'The arguments';
  const given = clip(JSON.stringify(issue.input) ?? '', 60);
  if (issue.code === 'invalid_value') {
    return `${name} must be one of ${issue.values.join(', ')}${issue.input === undefined ? '' : `, not ${given}`}`;
  }
  if (issue.input === undefined) return `${name} is required`;
  if (issue.code === 'invalid_type') {
    const expected = { int: 'integer', record: 'object' }[issue.expected as string] ?? issue.expected;
    return `${name} must be of type ${expected}, not ${given}`;
  }
  return `${name}: ${issue.message.replace(/\.$/, '')}`;
}

export function parseArguments(tool: Tool, given: unknown): Arguments {
  let known = schemas.get(tool);
  if (!known) {
    const checker = argumentSchema(tool);
    schemas.set(tool, (known = { checker, shape: plainSchema(checker, { brief: false }) }));
  }
  const parsed = known.checker.safeParse(normalise(given ?? {}, known.shape, ''), { reportInput: true });
  if (parsed.success) return parsed.data;
  const names = Object.keys(known.shape.properties ?? {}).join(', ');
  throw invalidArgs(parsed.error.issues.slice(0, 3).map(explain).join('; '), `${tool.name} takes: ${names}.`);
}
