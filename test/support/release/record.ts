import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { describeInterface } from './interface';
import { resultFields } from './scenario';
import { readJson, startServer } from './server';
import { saveStoredFiles } from './stored-files';

/** A field that depends on timing is left out, unless every run has it. */
const RUNS = 3;

/** Records a built checkout in a new folder of `releases`, named for its version. */
export async function record(checkout, releases) {
  const target = path.join(releases, readJson(checkout, 'package.json').version);
  if (fs.existsSync(target)) throw new Error(`${target} exists. Raise the version, or delete it to record again.`);
  // The engine's source expects the bundler to say where its built scripts are.
  globalThis.ASSET_DIR = path.join(checkout, 'dist');
  const load = (file) => createRequire(__filename)(path.join(checkout, file));
  const withServer = async (work) => {
    const server = await startServer(checkout);
    return work(server).finally(server.stop);
  };

  const names = await withServer((server) => describeInterface(server, load));
  const runs = [];
  while (runs.length < RUNS) runs.push(await withServer(resultFields));
  const results = runs[0].filter((line) => runs.every((run) => run.includes(line)));
  const unsteady = new Set(runs.flat().filter((line) => !results.includes(line)));
  for (const line of unsteady) console.log(`Left out, as some runs lack it: ${line}`);

  fs.mkdirSync(target, { recursive: true });
  fs.writeFileSync(path.join(target, 'interface.json'), `${JSON.stringify({ ...names, results }, null, 2)}\n`);
  await withServer((server) => saveStoredFiles(server, load, target));
  console.log(`Recorded in ${target}.`);
}
