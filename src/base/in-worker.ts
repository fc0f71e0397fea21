import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { SerialQueue, untilAborted } from './async';
import { assetPath } from './product';

/** Runs `<name>.worker.ts` and returns its one message. Heavy parsing goes here, so that it never blocks the editor. */
export async function inWorker<T>(
  name: string,
  workerData: unknown,
  signal: AbortSignal,
  heapMb = 4096,
  transferList: ArrayBuffer[] = [],
): Promise<T> {
  const resourceLimits = { maxOldGenerationSizeMb: heapMb };
  const worker = new Worker(assetPath(`${name}.worker.js`), { workerData, resourceLimits, transferList });
  try {
    const [message] = await once(worker, 'message', { signal });
    return message as T;
  } finally {
    void worker.terminate();
  }
}

const IDLE_MS = 20_000;

/** A worker that answers each job with one message, one job at a time. It exits when it has been idle for a while. */
export class WorkerQueue<Job, Result> {
  private readonly jobs = new SerialQueue();
  private worker: Worker | undefined;
  private idle: NodeJS.Timeout | undefined;

  constructor(private readonly name: string) {}

  run(job: Job, signal: AbortSignal): Promise<Result> {
    return this.jobs.run(async () => {
      clearTimeout(this.idle);
      const worker = (this.worker ??= new Worker(assetPath(`${this.name}.worker.js`)));
      worker.postMessage(job);
      try {
        const [result] = (await untilAborted(once(worker, 'message'), signal)) as [Result];
        this.idle = setTimeout(() => this.dispose(), IDLE_MS).unref();
        return result;
      } catch (error) {
        this.dispose();
        throw error;
      }
    }, signal);
  }

  dispose(): void {
    clearTimeout(this.idle);
    void this.worker?.terminate();
    this.worker = undefined;
  }
}
