export const MASK = '[masked]';

const SECRET_NAME =
  /(?:^|[^a-z])(?:pass(?:word|wd|phrase)|pwd|secret|token|api_?key|access_?key|private_?key|authorization|cookie|session_?id|credentials?|signature|jwt)$/;
const URL_FIELD = /([?&#;])([\w.%[\]-]{1,64})=([^&#\s"'<>\\]+)/g;
const QUOTED_FIELD = /(?<![\w-])([\w-]{3,64})(\\?["']?\s{0,2}:\s{0,2})(\\?["'])((?:(?!\3)[^\n]){1,4096})\3/g;
const URL_PASSWORD = /(:\/\/[^\s/:@]{1,128}:)[^\s/@]{1,256}@/g;
const BEARER = /\b(Bearer )[\w.~+/=-]{8,}/g;
const SHORTEST_REMEMBERED = 6;
const MOST_REMEMBERED = 200;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(
    name
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .replaceAll('-', '_')
      .toLowerCase(),
  );
}

/** Masks what looks like a secret, and values that are known to be one. */
export class Secrets {
  private readonly known = new Set<string>();

  constructor(private readonly revealed: () => boolean) {}

  get shown(): boolean {
    return this.revealed();
  }

  /** From now on this value is masked wherever it appears. */
  remember(value: string): void {
    if (value.length < SHORTEST_REMEMBERED) return;
    this.known.add(value);
    if (this.known.size > MOST_REMEMBERED) this.known.delete(this.known.values().next().value ?? '');
  }

  maskText(text: string): string {
    if (this.shown) return text;
    let masked = text
      .replace(URL_FIELD, (all, lead: string, name: string) => (isSecretName(name) ? `${lead}${name}=${MASK}` : all))
      .replace(QUOTED_FIELD, (all, name: string, colon: string, mark: string) =>
        isSecretName(name) ? `${name}${colon}${mark}${MASK}${mark}` : all,
      )
      .replace(URL_PASSWORD, `$1${MASK}@`)
      .replace(BEARER, `$1${MASK}`);
    for (const value of this.known) masked = masked.replaceAll(value, MASK);
    return masked;
  }

  /** A masked copy of JSON-like data. */
  mask<T>(data: T): T {
    if (this.shown) return data;
    if (typeof data === 'string') return this.maskText(data) as T;
    if (Array.isArray(data)) return data.map((item: unknown) => this.mask(item)) as T;
    if (data === null || typeof data !== 'object') return data;
    const entries = Object.entries(data).map(([key, value]: [string, unknown]) => [
      key,
      typeof value === 'string' && value && isSecretName(key) ? MASK : this.mask(value),
    ]);
    return Object.fromEntries(entries) as T;
  }
}
