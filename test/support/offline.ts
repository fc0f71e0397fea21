import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Keeps a test's browser on loopback, where `remote.test` leads too. */
export const OFFLINE_ARGS = [
  '--host-resolver-rules=MAP remote.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
  '--disable-quic',
];

export function temporaryFolder() {
  return fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-test-')));
}

/** A browser's helpers may still write as they exit. `rmSync` would retry without removing the new files. */
export const removeFolder = (folder: string) =>
  fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 10 });
