import fs from 'node:fs/promises';
import path from 'node:path';
import { parseEnv } from 'node:util';
import { ignore } from '../base/errors';
import { isSecretName } from '../base/secret-rules';
import type { Secrets } from '../base/secrets';
import { withoutBom } from '../base/text';

const SECRET_VARIABLE = /(^|_)(KEY|SECRET|TOKEN|PASSWORD|SALT|DSN|AUTH)(_|$)/i;
/** Under a name that only may be a secret's, a short word is a setting: `AUTH_PROVIDER=github`. */
const SETTING_VALUE = /^(\D{0,15}|\d+[a-z]?)$/;
/** Frameworks send these to the browser, and a shell's own variables hold paths. */
const PUBLIC_VARIABLE =
  /^(NEXT_PUBLIC|NUXT_PUBLIC|PUBLIC|VITE|npm_package)_|^(OLD)?PWD$|_(SOCK|PATH|FILE|DIR|URL|URI)$/;
/** Also a path, and an origin without credentials. */
const ORDINARY_VALUE =
  /^(true|false|\d{1,7}|development|production|localhost|(\/[\w.-]+){2,}\.\w+|https?:\/\/[^/@]+\/?)$/i;
const MAX_ENV_FILE_SIZE = 1024 * 1024;

/** The secret in an environment variable: its value if it is named as one, or the password in an address. */
export function secretOf(name: string, value: string): string | undefined {
  const password = /^[\w+]+:\/\/[^\s/:@]*:([^\s/@]+)@/.exec(value)?.[1];
  if (password) return password;
  const isSecret =
    /WEBHOOK/i.test(name) ||
    (!PUBLIC_VARIABLE.test(name) && (isSecretName(name) || (SECRET_VARIABLE.test(name) && !SETTING_VALUE.test(value))));
  return isSecret && !ORDINARY_VALUE.test(value) ? value : undefined;
}

export function maskEnvironment(variables: [string, string | undefined][], secrets: Secrets): void {
  for (const [name, value = ''] of variables) secrets.rememberVariable(secretOf(name, value) ?? '');
}

/** Vite and SvelteKit read these files without putting them in `process.env`. */
export async function maskEnvFiles(folder: string, secrets: Secrets): Promise<void> {
  const names = ((await fs.readdir(folder).catch(ignore)) ?? []).filter(
    (name) => /^\.env(\.|$)/.test(name) && !/\.(example|sample|template)$/.test(name),
  );
  const read = async (file: string) => {
    const stats = await fs.stat(file);
    if (!stats.isFile() || stats.size > MAX_ENV_FILE_SIZE) return;
    maskEnvironment(
      Object.entries(parseEnv(withoutBom(await fs.readFile(file, 'utf8')))) as [string, string][],
      secrets,
    );
  };
  await Promise.all(names.map((name) => read(path.join(folder, name)).catch(ignore)));
}
