import { parentPort, workerData } from 'node:worker_threads';
import { scopesIn } from './scopes';

parentPort?.postMessage(scopesIn(workerData as string));
