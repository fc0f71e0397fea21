import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';

const root = path.resolve(__dirname, '..');
const from = (file: string) => path.join(root, file);
const readJson = (file: string) => JSON.parse(readFileSync(from(file), 'utf8')) as Record<string, unknown>;

/** Builds dist/companion, an unpacked browser extension. It is not minified: users should be able to read it. */
export async function buildCompanion(): Promise<void> {
  await build({
    absWorkingDir: root,
    entryPoints: ['src/companion/background.ts', 'src/companion/popup.ts'],
    outdir: 'dist/companion',
    bundle: true,
    target: 'chrome125',
    logLevel: 'warning',
  });
  for (const file of ['src/companion/popup.html', 'src/companion/popup.css', 'media/icon.png'])
    copyFileSync(from(file), from(`dist/companion/${path.basename(file)}`));
  const manifest = { ...readJson('src/companion/manifest.json'), version: readJson('package.json').version };
  writeFileSync(from('dist/companion/manifest.json'), JSON.stringify(manifest, null, 2));
}
