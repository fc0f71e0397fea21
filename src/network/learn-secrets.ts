import { isLoginCookie, isSecretName } from '../base/secret-rules';
import type { Secrets } from '../base/secrets';
import type { Headers } from '../protocol/monitor';

/** A value that travelled as a secret is one wherever else it turns up, such as in the console. */
export function learnFromHeaders(secrets: Secrets, headers: Headers): void {
  for (const name in headers) {
    if (!isSecretName(name)) continue;
    const value = headers[name] ?? '';
    if (name.endsWith('cookie')) {
      for (const pair of value.split(name === 'cookie' ? ';' : '\n')) {
        const [, cookie = '', content = ''] = /^\s*([^=]*)=([^;]*)/.exec(pair) ?? [];
        if (isLoginCookie(cookie)) secrets.notice(content);
      }
    } else secrets.notice(value.slice(value.indexOf(' ') + 1));
  }
}
