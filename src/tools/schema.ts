import * as z from 'zod';
import type { Tool } from './definition';

export const MAX_CHARS = 2_000_000;
export const MAX_TIMEOUT_MS = 600_000;

/** The part of JSON Schema that every model accepts. */
export interface PlainSchema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: PlainSchema;
  properties?: Record<string, PlainSchema>;
  required?: string[];
  additionalProperties?: PlainSchema | boolean;
}

interface FullSchema extends PlainSchema {
  anyOf?: FullSchema[];
  /** `hidden`, or the dotted paths of the only members to list. */
  listing?: 'hidden' | string[];
}

export const tabId = z.int().optional();
export const timeout = z.number().min(1).max(MAX_TIMEOUT_MS).optional().describe('ms');

/** An argument that is accepted but left out of the tool list, to save tokens. The tool reference still has it. */
export function unlisted<T extends z.ZodType>(schema: T): T {
  return schema.meta({ ...schema.meta(), listing: 'hidden' });
}

/**
 * An object that is checked in full, but listed by its description and a few members, to save tokens. Gemini refuses an
 * object without properties, so a map names a typical key.
 */
export function abridged<T extends z.ZodType>(schema: T, description: string, ...members: [string, ...string[]]): T {
  return schema.meta({ description, listing: members });
}

export interface CommonArguments {
  tab_id?: number;
  timeout?: number;
  wait?: boolean;
  offset?: number;
  max_chars?: number;
}

/** The tool's own arguments, and those that the dispatcher handles. */
export function argumentSchema(tool: Tool): z.ZodObject {
  const common = {
    ...(tool.tab && { tab_id: tabId }),
    ...(tool.paged && { offset: z.int().min(0).optional(), max_chars: z.int().min(100).max(MAX_CHARS).optional() }),
    timeout: unlisted(timeout),
  };
  return z.object({ ...tool.schema.shape, ...common, ...tool.schema.shape });
}

function membersOf(schema: FullSchema, paths: string[]): Record<string, PlainSchema> {
  const { properties, additionalProperties } = schema.anyOf?.[0] ?? schema;
  const names = new Set(paths.map((path) => path.replace(/\..*/, '')));
  const members = [...names].map((name) => {
    const member = (properties?.[name] ?? additionalProperties) as FullSchema;
    const inner = paths.flatMap((path) => (path.startsWith(`${name}.`) ? path.slice(name.length + 1) : []));
    const listed = plain(inner.length ? { ...member, listing: inner } : member, true);
    return [name, { ...listed, type: listed.type ?? 'string' }] as const;
  });
  return Object.fromEntries(members);
}

function plain(schema: FullSchema, brief: boolean): PlainSchema {
  // A union is listed as its first form; the others are still accepted.
  const { type, enum: values, items, properties, required, additionalProperties } = schema.anyOf?.[0] ?? schema;
  const result: PlainSchema = { type: Array.isArray(type) ? type[0] : type, description: schema.description };
  if (brief && Array.isArray(schema.listing)) return { ...result, properties: membersOf(schema, schema.listing) };
  if (values) result.enum = values;
  if (result.type === 'array') result.items = plain(items ?? {}, brief);
  if (properties) {
    const listed = Object.entries<FullSchema>(properties).filter(([, value]) => !brief || value.listing !== 'hidden');
    result.properties = Object.fromEntries(listed.map(([key, value]) => [key, plain(value, brief)]));
    if (required?.length) result.required = required;
  } else if (!brief && typeof additionalProperties === 'object') {
    result.additionalProperties = plain(additionalProperties, brief);
  }
  return result;
}

/** `brief` is the form that models are sent. */
export function plainSchema(schema: z.ZodType, { brief }: { brief: boolean }): PlainSchema {
  const full = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }) as FullSchema;
  return JSON.parse(JSON.stringify(plain(full, brief))) as PlainSchema;
}

export interface ToolListing {
  name: string;
  description: string;
  inputSchema: PlainSchema & { type: 'object' };
  annotations: { readOnlyHint: boolean; destructiveHint?: false };
}

/** A tool as a client sees it. Hints that are left out default to destructive and open-world. */
export function listingOf(tool: Tool): ToolListing {
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: { ...plainSchema(argumentSchema(tool), { brief: true }), type: 'object' },
    annotations: {
      readOnlyHint: tool.readOnly === true,
      ...(typeof tool.readOnly === 'function' && { destructiveHint: false }),
    },
  };
}
