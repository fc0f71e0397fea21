import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { recipeTools } from '../src/recipes';
import { registry } from '../src/runtime/registry';
import { SKILL_FILE, chatFiles } from './manifest/agent';
import { manifestFields } from './manifest/contributions';
import { reference } from './manifest/reference';
import { ManifestStrings } from './manifest/strings';
import { root } from './setup/machine';

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
const read = (file: string) => (existsSync(path.join(root, file)) ? readFileSync(path.join(root, file), 'utf8') : '');

const tools = [...registry, ...recipeTools];
const strings = new ManifestStrings();
const files = {
  'package.json': json({ ...JSON.parse(read('package.json')), ...manifestFields(tools, strings) }),
  'package.nls.json': json(strings.english),
  'package.nls.zh-cn.json': json(strings.chinese()),
  'docs/tools.md': reference(tools),
  ...chatFiles(tools, read(SKILL_FILE)),
};

const stale = Object.entries(files).filter(([file, content]) => read(file) !== content);
if (!process.argv.includes('--check')) {
  for (const [file, content] of stale) writeFileSync(path.join(root, file), content);
} else if (stale.length > 0) {
  console.error(`Out of date: ${stale.map(([file]) => file).join(', ')}. Run "npm run generate".`);
  process.exitCode = 1;
}
