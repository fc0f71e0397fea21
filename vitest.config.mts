import path from 'node:path';
import { defineConfig } from 'vitest/config';

const project = (name: string, options = {}) => ({
  extends: true as const,
  test: { name, include: [`test/${name}/**/*.test.ts`], ...options },
});

export default defineConfig({
  define: { ASSET_DIR: JSON.stringify(path.join(import.meta.dirname, 'dist')) },
  test: {
    globalSetup: 'test/support/build-first.ts',
    // Browser tests mostly wait, so three keep two cores busy.
    maxWorkers: 3,
    // Transforming the engine's sources takes longer than most test files.
    experimental: { fsModuleCache: true, fsModuleCachePath: '.cache/vitest' },
    projects: [
      project('unit', { testTimeout: 30_000 }),
      project('browser', { testTimeout: 60_000, hookTimeout: 90_000 }),
      // Development servers are heavy, so these run after the others and two at a time.
      project('slow', { testTimeout: 60_000, hookTimeout: 90_000, maxWorkers: 2, sequence: { groupOrder: 1 } }),
    ],
  },
});
