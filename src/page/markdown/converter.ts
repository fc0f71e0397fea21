import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { SerialQueue, untilAborted } from '../../base/async';
import { ToolError } from '../../base/errors';
import { assetPath } from '../../base/product';

export interface MarkdownJob {
  html: string;
  /** What relative links are resolved against. */
  url: string;
  extractArticle: boolean;
}

const MAX_HTML_LENGTH = 20_000_000;
const IDLE_MS = 20_000;

/** Converts in a worker, so that a long article never blocks the editor. An idle worker is terminated. */
export class MarkdownConverter {
  private readonly jobs = new SerialQueue();
  private worker: Worker | undefined;
  private idle: NodeJS.Timeout | undefined;

  convert(job: MarkdownJob, signal: AbortSignal): Promise<string> {
    if (job.html.length > MAX_HTML_LENGTH) {
      throw new ToolError(
        'E_UNSUPPORTED',
        `The page is over ${MAX_HTML_LENGTH / 1e6} MB, too large for Markdown`,
        'Give a selector, or use format=text.',
      );
    }
    return this.jobs.run(async () => {
      clearTimeout(this.idle);
      const worker = (this.worker ??= new Worker(assetPath('markdown.worker.js')));
      worker.postMessage(job);
      try {
        const [markdown] = (await untilAborted(once(worker, 'message'), signal)) as [string];
        this.idle = setTimeout(() => this.dispose(), IDLE_MS).unref();
        return markdown;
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
