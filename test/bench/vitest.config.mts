import path from 'node:path';
import { defineConfig } from 'vitest/config';

const root = path.join(import.meta.dirname, '../..');

// For the benchmarks that need a real framework's app, whose fixtures are written for Vitest.
export default defineConfig({
  root,
  define: { ASSET_DIR: JSON.stringify(path.join(root, 'dist')) },
  test: { globalSetup: 'test/support/build-first.ts', include: ['test/bench/trace.ts'], testTimeout: 300_000 },
});
