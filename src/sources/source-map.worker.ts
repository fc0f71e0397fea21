import { parentPort, workerData } from 'node:worker_threads';
import { decodeMap } from './map-data';

const { text, mapUrl } = workerData as { text: string; mapUrl: string };
const data = decodeMap(text, mapUrl);
parentPort?.postMessage(data, [data.lineStarts.buffer, data.segments.buffer]);
