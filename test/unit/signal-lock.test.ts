import { expect, test } from 'vitest';
import { deferred, sleep } from '../../src/base/async';
import { withSignalLock } from '../../src/server/node/signal-lock';

test('engines signal servers one at a time', async () => {
  const events = [];
  const work = async () => {
    events.push('start');
    await sleep(50);
    events.push('end');
  };
  await Promise.all([withSignalLock(work), withSignalLock(work)]);
  expect(events).toEqual(['start', 'end', 'start', 'end']);
});

test('a server that ignores the signal does not block the next', async () => {
  const [started, opened] = [deferred(), deferred()];
  const first = withSignalLock(() => (started.resolve(), opened.promise));
  await started.promise;
  expect(await withSignalLock(async () => 'attached')).toBe('attached');
  opened.resolve();
  await first;
});
