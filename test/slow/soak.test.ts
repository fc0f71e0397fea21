import { expect, test } from 'vitest';
import { soak } from '../support/soak';

test.skipIf(process.platform === 'win32')(
  'a short soak ends every call properly, and leaves nothing behind',
  { timeout: 400_000 },
  async () => {
    const { faults, outcomes, successes, launches } = await soak({ calls: 500, seed: 1, killEvery: 200 });
    expect(faults).toEqual([]);
    expect(launches).toBeGreaterThan(1);
    expect(Object.keys(successes).join()).toMatch(/trace|server|record|flow/);
    expect(outcomes.success).toBeGreaterThan(250);
  },
);
