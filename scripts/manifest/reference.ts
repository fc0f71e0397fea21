import { isDeepStrictEqual } from 'node:util';
import { OPTIONS, type Option } from '../../src/runtime/options';
import { TOOLSETS, type Tool } from '../../src/tools/definition';
import { filterSchema } from '../../src/tools/monitors/schemas';
import { argumentSchema, listingOf, plainSchema, type PlainSchema } from '../../src/tools/schema';
import { optionSchema } from './settings';

const code = (text: unknown) => `\`${String(text)}\``;
/** Outside code spans, `<` would begin a tag. */
const prose = (text: string) => text.replace(/`[^`]*`|[<*]/g, (part) => (part.length === 1 ? `\\${part}` : part));

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

function typeOf(schema: PlainSchema): string {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items ?? {})}`;
  return schema.type ?? 'any';
}

const FILTERS = plainSchema(filterSchema, { brief: false });

function argumentRows({ properties = {}, required = [] }: PlainSchema, prefix = ''): string[][] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const row = (notes: string) => [
      code(prefix + name) + (required.includes(name) ? ' (required)' : ''),
      typeOf(schema),
      notes,
    ];
    if (isDeepStrictEqual(schema.properties, FILTERS.properties)) return [row('See [Filters](#filters)')];
    return [
      row(prose(schema.description ?? '').replaceAll('\n', ' ')),
      ...argumentRows(schema, `${prefix}${name}.`),
      ...argumentRows(schema.items ?? {}, `${prefix}${name}[].`),
    ];
  });
}

function toolSection(tool: Tool): string {
  const rows = argumentRows(plainSchema(argumentSchema(tool), { brief: false }));
  const about = prose(tool.description) + (listingOf(tool).annotations.readOnlyHint ? ' Read-only.' : '');
  return [`### ${tool.name}`, about, table(['Argument', 'Type', 'Notes'], rows)].join('\n\n');
}

function optionRow(option: Option): string[] {
  const { default: fallback, enum: values } = optionSchema(option);
  const shown = fallback === undefined || fallback === false ? '' : String(fallback);
  return [
    code(option.flag),
    option.setting ? code(`webDebug.${option.setting}`) + (option.machine ? ' (machine)' : '') : '',
    shown && code(shown),
    prose(option.description) + (values ? ` One of ${values.map(code).join(', ')}.` : ''),
  ];
}

export function reference(tools: readonly Tool[]): string {
  const toolsets = TOOLSETS.flatMap((toolset) => {
    const members = tools.filter((tool) => tool.toolset === toolset);
    const index = members.map(({ name }) => `[${name}](#${name})`).join(' · ');
    return members.length ? [`## Toolset ${code(toolset)}`, index, ...members.map(toolSection)] : [];
  });
  const sections = [
    '# Tools, flags and settings',
    '`npm run generate` writes this page from the code. It has every argument, including those left out of the list\n' +
      'that models are sent. In VS Code, a language-model tool is named `webdebug_<tool>`.',
    ...toolsets,
    '## Filters',
    'The members of `filters`, in every tool that takes it. [Monitors](monitors.md) has examples.',
    table(['Member', 'Type', 'Notes'], argumentRows(FILTERS)),
    '## Flags and settings',
    'A workspace cannot set a machine setting. Browser options apply from the next launch.',
    table(['Flag', 'Setting', 'Default', 'Meaning'], Object.values<Option>(OPTIONS).map(optionRow)),
  ];
  return `${sections.join('\n\n')}\n`;
}
