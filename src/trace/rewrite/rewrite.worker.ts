import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../base/errors';
import { inlineScripts } from './html';
import { rewrite, type RewriteJob } from './rewrite';

export type WorkerJob = RewriteJob & { isDocument?: boolean };

parentPort?.on('message', (job: WorkerJob) => {
  try {
    parentPort?.postMessage(rewrite(job.isDocument ? { ...job, parts: inlineScripts(job.text) } : job));
  } catch (error) {
    parentPort?.postMessage({ error: messageOf(error) });
  }
});
