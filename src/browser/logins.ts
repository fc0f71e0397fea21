export interface Login {
  username: string;
  password: string;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Takes `user:password@` out of an address. */
export function splitLogin(address: string): { url: string; login?: Login } {
  const url = new URL(address);
  if (!url.username && !url.password) return { url: address };
  const login = { username: decoded(url.username), password: decoded(url.password) };
  return { url: Object.assign(url, { username: '', password: '' }).href, login };
}

/** Splits a proxy URL into the value of `--proxy-server` and the login, which that flag cannot carry. */
export function parseProxy(proxy: string): { server: string; login?: Login } {
  const { url, login } = splitLogin(proxy.includes('://') ? proxy : `http://${proxy}`);
  const { protocol, host } = new URL(url);
  return { server: `${protocol}//${host}`, login };
}
