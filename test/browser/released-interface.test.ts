import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeInterface } from '../support/release/interface';
import { load, releases, root } from '../support/release/releases';
import { resultFields } from '../support/release/scenario';
import { readJson, startServer } from '../support/release/server';

let server, current;

beforeAll(async () => {
  server = await startServer(root);
  current = { ...(await describeInterface(server, load)), results: await resultFields(server) };
}, 600_000);
afterAll(() => server.stop());

describe.each(releases)('release %s', (_version, folder) => {
  const released = readJson(folder, 'interface.json');

  test.each(Object.keys(released))('keeps its %s', (kind) => {
    expect(released[kind].length).toBeGreaterThan(0);
    expect(released[kind].filter((line) => !current[kind].includes(line))).toEqual([]);
  });

  test('has results on record for every tool and action', () => {
    const actions = released.arguments.flatMap((line) => {
      const [, tool, action] = /^(\w+)\.(?:action|action_type|command) = (.*)/.exec(line) ?? [];
      return tool ? `${tool} ${action}` : [];
    });
    const isRecorded = (name) => released.results.some((line) => line.startsWith(`${name} `));
    expect([...released.tools, ...actions].filter((name) => !isRecorded(name))).toEqual([]);
  });
});
