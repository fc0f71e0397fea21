import { parentPort, workerData } from 'node:worker_threads';
import { decodeMap } from './map-data';

const { bytes, mapUrl } = workerData as { bytes: Uint8Array; mapUrl: string };
const data = decodeMap(new TextDecoder().decode(bytes), mapUrl);
const { encoded, checkpoints } = data.mappings;
parentPort?.postMessage(data, [data.contents.buffer, encoded.buffer, checkpoints.buffer]);
