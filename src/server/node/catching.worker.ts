import { parentPort, workerData } from 'node:worker_threads';
import { catchingIn } from './catching';

parentPort?.postMessage(catchingIn(workerData as string));
