import * as z from 'zod';
import { OPTIONS, type Option } from '../../src/runtime/options';
import { CHANNELS } from '../../src/vscode/ids';
import type { ManifestStrings } from './strings';

/** An option's JSON Schema, with its default if it has one. */
export function optionSchema(option: Option): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(option.schema, { io: 'input', unrepresentable: 'any' });
  // Zod leaves out the default of a value that it goes on to transform.
  const inner = option.schema instanceof z.ZodPipe ? option.schema.in : undefined;
  return inner instanceof z.ZodDefault ? { ...schema, default: inner.def.defaultValue } : schema;
}

/** A setting always has a value, so "unset" is spelt in a way that the settings editor can show. */
function withUnset(schema: z.core.JSONSchema.BaseSchema): object {
  if (schema.default !== undefined) return schema.type === 'array' ? { ...schema, uniqueItems: true } : schema;
  if (schema.enum) return { ...schema, enum: ['', ...schema.enum], default: '' };
  if (schema.type === 'string') return { ...schema, default: '' };
  const values = schema.type === 'boolean' && { enum: [null, true, false], enumItemLabels: ['auto', 'on', 'off'] };
  return { ...schema, ...values, type: [schema.type, 'null'], default: null };
}

export function configuration(strings: ManifestStrings) {
  const mirrored = Object.values<Option>(OPTIONS)
    .filter((option) => option.setting)
    .map((option) => [
      `webDebug.${option.setting}`,
      {
        ...withUnset(optionSchema(option)),
        description: strings.add(`setting.${option.setting}`, option.description),
        scope: option.machine ? 'machine' : 'window',
      },
    ]);
  const channel = {
    type: 'string',
    enum: CHANNELS,
    default: 'auto',
    description: strings.add('setting.channel', 'How chat gets the tools. The model sees each tool once either way.'),
    enumDescriptions: [
      strings.add('setting.channel.auto', 'Core tools as language-model tools, the others through the MCP server.'),
      strings.add('setting.channel.tools', 'Every tool as a language-model tool.'),
      strings.add('setting.channel.mcp', 'Every tool through the MCP server.'),
    ],
  };
  const problems = {
    type: 'boolean',
    default: true,
    description: strings.add('setting.problems', "Show the page's runtime errors on their source lines."),
  };
  const readTerminals = {
    type: 'boolean',
    default: true,
    scope: 'machine',
    description: strings.add(
      'setting.readTerminals',
      'Read the output of terminals and tasks that run a server of the workspace.',
    ),
  };
  return {
    title: 'Web Debug',
    properties: {
      'webDebug.chat.channel': channel,
      'webDebug.problems.enabled': problems,
      'webDebug.server.readTerminals': readTerminals,
      ...Object.fromEntries(mirrored),
    },
  };
}
