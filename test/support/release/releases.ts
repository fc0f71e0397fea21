import fs from 'node:fs';
import path from 'node:path';

export const root = path.resolve(import.meta.dirname, '../../..');
export const load = (file) => import(path.join(root, file));

const folder = path.join(root, 'test/fixtures/releases');

/** The version and the folder of each record that `npm run record-release` has made. */
export const releases = fs.readdirSync(folder).map((version) => [version, path.join(folder, version)]);
