// The long soak. Run `npm run build`, then `npx tsx test/bench/soak.ts [calls] [seed]`. It exits with status 1 on any fault.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import './in-process';
import { soak } from '../support/soak';

const SAMPLES = 10;
const MAX_GROWTH_MB = 10;
const EXIT_TIMEOUT_MS = 5000;

/** Logs fill up in the first half. The least of several samples leaves out what a running call holds. */
function growthOf(samples) {
  const least = (from, to) => Math.min(...samples.slice(samples.length * from, samples.length * to));
  return least(0.7, 1) - least(0.3, 0.6);
}

async function main([calls = '10000', seed = '1']) {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const heap = [];
  const onProgress = (count) => {
    if (count % Math.floor(Number(calls) / SAMPLES)) return;
    collectGarbage();
    heap.push((process.memoryUsage().heapUsed / 2 ** 20).toFixed(0));
    console.error(`${count} calls, heap ${heap.at(-1)} MB`);
  };
  const { faults, outcomes, successes, times, serverHeap, launches } = await soak({
    calls: Number(calls),
    seed: Number(seed),
    killEvery: 1500,
    onProgress,
  });
  console.log(outcomes, successes, `\n${launches} launches in ${process.uptime().toFixed(0)} s.`);
  const seconds = Object.entries(times).map(([tool, ms]) => `${tool} ${(ms / 1000).toFixed(0)}`);
  console.log(`Seconds in each tool, over all callers: ${seconds.join(', ')}`);
  console.log(`Heap after each tenth, MB: ${heap.join(', ')}`);
  console.log(
    `The server's heap, MB: ${serverHeap[0]?.toFixed(1)} at first, ${serverHeap.at(-1)?.toFixed(1)} at the end`,
  );
  for (const [name, samples] of Object.entries({ engine: heap, server: serverHeap }))
    if (growthOf(samples) > MAX_GROWTH_MB) faults.push(`The ${name}'s heap grew by ${growthOf(samples).toFixed(0)} MB`);
  setTimeout(() => {
    console.error(`Still running after the engine has stopped: ${process.getActiveResourcesInfo().join(', ')}`);
    process.exit(1);
  }, EXIT_TIMEOUT_MS).unref();
  if (faults.length) throw new Error(`${faults.length} faults:\n${faults.slice(0, 20).join('\n\n')}`);
}

void main(process.argv.slice(2));
