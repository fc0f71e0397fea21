import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { root } from './setup/machine';

interface PackageManifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

/** The folder of the innermost package that holds a bundled file. */
const packageFolder = (input: string) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input.replaceAll('\\', '/'))?.[0];

function notice(folder: string): string {
  const read = (file: string) => readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version, license, author } = JSON.parse(read('package.json')) as PackageManifest;
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => read(entry.name));
  if (texts.length === 0) {
    if (!license) throw new Error(`${name} is bundled but states no licence. Replace it, or ask its author for one.`);
    const by = typeof author === 'object' ? author.name : author;
    texts.push(`${by ? `By ${by}. ` : ''}The package names its licence, and includes no text of it.`);
  }
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
}

/** The licences of every package that these files, relative to `base`, come from. */
export function renderNotices(inputs: string[], base: string): string {
  const folders = new Set(inputs.flatMap((input) => packageFolder(input) ?? []));
  const notices = new Set([...folders].map((folder) => notice(path.resolve(base, folder))).sort());
  return `${['Web Debug includes the following software.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

export function writeNotices(): void {
  const inputs = JSON.parse(readFileSync(path.join(root, '.cache/bundled-inputs.json'), 'utf8')) as string[];
  writeFileSync(path.join(root, 'dist/THIRD_PARTY_NOTICES.txt'), renderNotices(inputs, root));
}

if (require.main === module) writeNotices();
