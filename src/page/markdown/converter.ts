import { ToolError } from '../../base/errors';
import { WorkerQueue } from '../../base/in-worker';

export interface MarkdownJob {
  html: string;
  /** What relative links are resolved against. */
  url: string;
  extractArticle: boolean;
}

const MAX_HTML_LENGTH = 20_000_000;

/** Converts in a worker, so that a long article never blocks the editor. */
export class MarkdownConverter {
  private readonly worker = new WorkerQueue<MarkdownJob, string>('markdown');

  convert(job: MarkdownJob, signal: AbortSignal): Promise<string> {
    if (job.html.length > MAX_HTML_LENGTH) {
      throw new ToolError(
        'E_UNSUPPORTED',
        `The page is over ${MAX_HTML_LENGTH / 1e6} MB, too large for Markdown`,
        'Give a selector, or use format=text.',
      );
    }
    return this.worker.run(job, signal);
  }

  dispose(): void {
    this.worker.dispose();
  }
}
