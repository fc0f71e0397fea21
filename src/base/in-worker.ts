import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { assetPath } from './product';

/** Runs `<name>.worker.ts` and returns its one message. Heavy parsing goes here, so that it never blocks the editor. */
export async function inWorker<T>(name: string, workerData: unknown, signal: AbortSignal, heapMb = 4096): Promise<T> {
  const resourceLimits = { maxOldGenerationSizeMb: heapMb };
  const worker = new Worker(assetPath(`${name}.worker.js`), { workerData, resourceLimits });
  try {
    const [message] = await once(worker, 'message', { signal });
    return message as T;
  } finally {
    void worker.terminate();
  }
}
