import { defineConfig } from 'vitest/config';
import editorTests from '../editor/harness/vitest.config.mts';

export default defineConfig({ ...editorTests, test: { ...editorTests.test, include: ['test/copilot/*.test.ts'] } });
