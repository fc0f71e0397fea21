import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { FileFollower } from '../../src/server/output/file-follower';
import { temporaryFolder } from '../support/offline';

const folder = temporaryFolder();
afterAll(() => fs.rmSync(folder, { recursive: true }));
let files = 0;

function follow(content, options = {}) {
  const file = path.join(folder, `${++files}.log`);
  if (content) fs.writeFileSync(file, content);
  const [lines, skips] = [[], []];
  const follower = new FileFollower(file, {
    tailBytes: 1000,
    onLines: async (some) => void lines.push(...some),
    onSkip: (bytes) => skips.push(bytes),
    ...options,
  });
  onTestFinished(() => follower.close());
  return { file, skips, read: () => follower.read().then(() => lines.splice(0)) };
}

test('every line is read once, through any rotation, deletion and truncation', async () => {
  const step = fc.tuple(fc.constantFrom('append', 'rename', 'delete', 'truncate'), fc.integer({ min: 1, max: 5 }));
  await fc.assert(
    fc.asyncProperty(fc.array(step), async (steps) => {
      const { file, read } = follow('first\n');
      expect(await read()).toEqual(['first']);
      for (const [index, [change, count]] of steps.entries()) {
        const [unread, added] = [[], Array.from({ length: count }, (_, line) => `é ${index}.${line}`)];
        if (change === 'truncate') fs.truncateSync(file);
        else fs.appendFileSync(file, `${(unread[0] = `unread ${index}`)}\n`);
        if (change === 'rename') fs.renameSync(file, `${file}.1`);
        if (change === 'delete') fs.rmSync(file);
        fs.appendFileSync(file, `${added.join('\n')}\n`);
        expect(await read()).toEqual([...unread, ...added]);
      }
    }),
    { seed: 14, numRuns: 40 },
  );
});

test('a renamed file is followed until the server writes to the new one', async () => {
  const { file, read } = follow('one\n');
  await read();
  fs.renameSync(file, `${file}.1`);
  fs.writeFileSync(file, '');
  await read();
  fs.appendFileSync(`${file}.1`, 'two\n');
  expect(await read()).toEqual(['two']);
});

test('a file that appears later is read whole, and a line waits for its end', async () => {
  const { file, read } = follow();
  await read();
  const bytes = Buffer.from(`${'x'.repeat(2000)}\n商店\n`);
  fs.writeFileSync(file, bytes.subarray(0, -3));
  expect(await read()).toEqual(['x'.repeat(2000)]);
  fs.appendFileSync(file, bytes.subarray(-3));
  expect(await read()).toEqual(['商店']);
});

test.each(['utf8', 'utf16le'])('of a long %s file, only whole last lines are read', async (encoding) => {
  expect(await follow(Buffer.from(`\uFEFF${'x'.repeat(2001)}\nlast\n`, encoding)).read()).toEqual(['last']);
  expect(await follow(Buffer.from('\uFEFFonly\n', encoding)).read()).toEqual(['only']);
});

test('a backlog that is too large is skipped and counted', async () => {
  const { file, read, skips } = follow('one\n');
  await read();
  fs.appendFileSync(file, `${'x'.repeat(9_000_000)}\nlast\n`);
  expect([await read(), skips]).toEqual([['last'], [8_999_006]]);
});
