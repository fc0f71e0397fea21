import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { assetPath } from '../base/product';

/** The one message of `<name>.worker.ts`. Heavy parsing goes here, so that it never blocks the editor. */
export async function inWorker<T>(name: string, workerData: unknown, signal: AbortSignal): Promise<T> {
  const resourceLimits = { maxOldGenerationSizeMb: 4096 };
  const worker = new Worker(assetPath(`${name}.worker.js`), { workerData, resourceLimits });
  try {
    const [message] = await once(worker, 'message', { signal });
    return message as T;
  } finally {
    void worker.terminate();
  }
}
