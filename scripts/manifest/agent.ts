import { PRODUCT_NAME } from '../../src/base/product';
import { INSTRUCTIONS } from '../../src/mcp/instructions';
import type { Tool } from '../../src/tools/definition';
import { TOOL_PREFIX } from '../../src/vscode/ids';

export const SKILL_FILE = 'media/skills/web-debug/SKILL.md';

const AGENT = {
  path: './media/web-debug.agent.md',
  name: 'Web Debug',
  description: 'Reproduce a bug in the browser, find its cause in the source, fix it, and prove the fix.',
};
const INSTRUCTIONS_FILE = {
  path: './media/web-debug.instructions.md',
  name: 'web-debug',
  description: 'When to use the Web Debug tools',
};
/** VS Code's tool sets for working on code, without `browser`. It ignores the names of other versions, which come last. */
const BUILT_IN_TOOLS = [
  'read',
  'search',
  'edit',
  'execute',
  'todo',
  'web',
  'runCommands',
  'runTasks',
  'problems',
  'usages',
];

/** VS Code 1.106 takes the name and the description from the manifest, and later versions from the file. */
export const chatContributions = {
  chatAgents: [{ ...AGENT, name: PRODUCT_NAME }],
  chatInstructions: [INSTRUCTIONS_FILE],
  chatSkills: [{ path: `./${SKILL_FILE}` }],
};

/** The agent has the skill's steps, and a tool list that leaves out VS Code's own browser tools. */
export function chatFiles(tools: readonly Tool[], skill: string): Record<string, string> {
  const names = [...BUILT_IN_TOOLS, `${PRODUCT_NAME}/*`, ...tools.map(({ name }) => TOOL_PREFIX + name)];
  const file = (fields: string[], body: string) => `---\n${fields.join('\n')}\n---\n\n${body.trim()}\n`;
  return {
    [AGENT.path]: file(
      [
        `name: ${AGENT.name}`,
        `description: ${AGENT.description}`,
        'argument-hint: What goes wrong, and on which page',
        'tools:',
        ...names.map((name) => `  - ${name}`),
      ],
      skill.replace(/^---[^]*?---/, ''),
    ),
    [INSTRUCTIONS_FILE.path]: file(
      [`description: ${INSTRUCTIONS_FILE.description}`, "applyTo: '**'"],
      `${INSTRUCTIONS} Their names hold \`${TOOL_PREFIX}\` or \`${PRODUCT_NAME}\`. If one is not offered, activate the group that holds it.`,
    ),
  };
}
