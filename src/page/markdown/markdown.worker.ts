import { parentPort } from 'node:worker_threads';
import type { MarkdownJob } from './converter';
import { toMarkdown } from './to-markdown';

parentPort?.on('message', (job: MarkdownJob) => parentPort?.postMessage(toMarkdown(job)));
