import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { buildCompanion } from './build-companion';

const root = path.resolve(__dirname, '..');

/** Entry files named `<name>.<suffix>.ts` anywhere under a folder, by name. */
function entries(folder: string, suffix: string): Record<string, string> {
  const ending = `.${suffix}.ts`;
  const files = readdirSync(path.join(root, folder), { recursive: true, encoding: 'utf8' });
  return Object.fromEntries(
    files.filter((file) => file.endsWith(ending)).map((file) => [path.basename(file, ending), path.join(folder, file)]),
  );
}

// The CDP client bundles a 500 KB protocol description that we never ask for.
const withoutProtocolDescription: Plugin = {
  name: 'without-protocol-description',
  setup: (bundler) =>
    bundler.onLoad({ filter: /chrome-remote-interface.lib.protocol\.json$/ }, () => ({
      contents: '{}',
      loader: 'json',
    })),
};

// The MCP SDK loads Ajv to check elicitations and structured results, and we use neither.
const withoutSchemaValidator: Plugin = {
  name: 'without-schema-validator',
  setup: (bundler) =>
    bundler.onLoad({ filter: /@modelcontextprotocol.(server|client).dist.shimsNode\.mjs$/ }, () => ({
      contents: `export { default as process } from 'node:process';
        export const CORS_IS_POSSIBLE = false;
        export class DefaultJsonSchemaValidator {}`,
    })),
};

/** Large packages that few runs need. Each is a file of its own, so that V8 does not parse it at every start. */
const SEPARATE = { 'toml-patch': '@decimalturn/toml-patch', 'mcp-client': '@modelcontextprotocol/client' };
const withoutSeparate: Plugin = {
  name: 'without-separate',
  setup(bundler) {
    for (const [file, name] of Object.entries(SEPARATE))
      bundler.onResolve({ filter: new RegExp(`^${name}$`) }, ({ kind }) =>
        kind === 'entry-point' ? undefined : { path: `./${file}.js`, external: true },
      );
  },
};

const common: BuildOptions = { absWorkingDir: root, bundle: true, minify: true, logLevel: 'warning', metafile: true };
const node: BuildOptions = {
  ...common,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  outdir: 'dist',
  mainFields: ['module', 'main'],
  define: { ASSET_DIR: '__dirname' },
  // One copy of ws, in place of the CDP client's own, which is never used.
  alias: { ws: 'ws' },
  external: ['vscode', 'bufferutil', 'utf-8-validate'],
  plugins: [withoutProtocolDescription, withoutSchemaValidator, withoutSeparate],
};

const bundles: BuildOptions[] = [
  { ...node, entryPoints: { cli: 'src/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } },
  { ...node, entryPoints: { extension: 'src/vscode/extension.ts', engine: 'src/vscode/host/host.ts' } },
  {
    ...common,
    entryPoints: { panels: 'webview/main.tsx', page: 'webview/page/main.tsx', theme: 'webview/page/theme.css' },
    outdir: 'dist/webview',
    target: 'es2022',
    jsx: 'automatic',
    jsxImportSource: 'preact',
    loader: { '.ttf': 'file' },
  },
  { ...node, entryPoints: entries('src', 'worker'), entryNames: '[name].worker' },
  {
    ...common,
    entryPoints: entries('src/server', 'entry'),
    outdir: 'dist/injected',
    format: 'iife',
    globalName: 'bundle',
    platform: 'node',
    target: 'node18',
  },
  {
    ...common,
    entryPoints: entries('src/injected', 'entry'),
    outdir: 'dist/injected',
    format: 'iife',
    globalName: 'bundle',
    target: 'chrome120',
  },
];

const present = (options: BuildOptions) =>
  Object.values(options.entryPoints as Record<string, string>).some((file) => existsSync(path.join(root, file)));

async function main(): Promise<void> {
  const results = await Promise.all(
    [...bundles.filter(present), { ...node, entryPoints: SEPARATE }].map((options) => build(options)),
  );
  await buildCompanion();
  // The third-party notices are made from this list.
  const inputs = new Set(results.flatMap((result) => Object.keys(result.metafile?.inputs ?? {})));
  mkdirSync(path.join(root, '.cache'), { recursive: true });
  writeFileSync(path.join(root, '.cache/bundled-inputs.json'), JSON.stringify([...inputs]));
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
