// The long soak. Run `npm run build`, then `npx tsx test/bench/soak.ts [calls] [seed]`. It exits with status 1 on any fault.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import './in-process';
import { soak } from '../support/soak';

const SAMPLES = 10;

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
  const { faults, outcomes, launches } = await soak({
    calls: Number(calls),
    seed: Number(seed),
    killEvery: 1500,
    onProgress,
  });
  console.log(outcomes, `\n${launches} launches. Heap after each tenth, MB: ${heap.join(', ')}`);
  if (faults.length) throw new Error(`${faults.length} faults:\n${faults.slice(0, 20).join('\n\n')}`);
}

void main(process.argv.slice(2));
