import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { ToolError, ignore, messageOf } from './errors';
import { writeFileAtomic } from './files';

export const newToken = () => randomBytes(24).toString('base64url');
export const tokenFile = (home: string) => path.join(home, 'token');

/** The user's persistent token: WEB_DEBUG_TOKEN, or one generated once and stored where only the user can read it. */
export async function userToken(home: string): Promise<string> {
  const given = process.env.WEB_DEBUG_TOKEN?.trim();
  if (given) return checked(given, 'WEB_DEBUG_TOKEN', 'Set it to one word of ASCII.');
  const file = tokenFile(home);
  const read = () => fs.readFile(file, 'utf8');
  const text = await read().catch(async () => {
    const draft = `${file}.${newToken()}`;
    await writeFileAtomic(draft, `${newToken()}\n`, 0o600);
    // Unlike a rename, a link fails if another process has just made the file.
    await fs
      .link(draft, file)
      .catch((error: NodeJS.ErrnoException) => (error.code === 'EEXIST' ? undefined : fs.rename(draft, file)));
    await fs.rm(draft).catch(ignore);
    return read().catch((error: unknown) => {
      throw new ToolError('E_FILE', `Could not read the token: ${messageOf(error)}`, 'Set WEB_DEBUG_TOKEN.');
    });
  });
  return checked(text.trim(), file, 'Delete the file, and a new token will be made.');
}

function checked(token: string, source: string, remedy: string): string {
  if (/^[!-~]+$/.test(token)) return token;
  throw new ToolError('E_INVALID_ARGS', `${source} does not hold a usable token`, remedy);
}
