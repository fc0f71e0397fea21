import fs from 'node:fs/promises';
import { ToolError, ignore } from '../base/errors';

const HEAD_BYTES = 400;

/** Refuses to replace a file whose start does not show it to be of the kind that is about to be written. */
export async function checkReplaceable(file: string, kind: string, start: RegExp): Promise<void> {
  const handle = await fs.open(file).catch(ignore);
  const read = await handle?.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0).finally(() => handle.close());
  if (!read?.bytesRead || start.test(read.buffer.toString('utf8', 0, read.bytesRead))) return;
  throw new ToolError('E_FILE', `${file} exists, and is not ${kind}`, 'Give another path. Nothing was written.');
}
