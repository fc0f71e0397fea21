import { readFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { summarizeHeap, type HeapSnapshot } from './heap-graph';

const { file, sinceId } = workerData as { file: string; sinceId: number };
parentPort?.postMessage(summarizeHeap(JSON.parse(readFileSync(file, 'utf8')) as HeapSnapshot, sinceId));
