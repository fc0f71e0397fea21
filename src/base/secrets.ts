import {
  MIN_SECRET_LENGTH,
  SECRET_WORD,
  isHarmless,
  isSecret,
  isSecretCookie,
  isSecretName,
  looksRandom,
} from './secret-rules';

export const MASK = '[masked]';

/** Names that only sometimes hold a secret. Their values must look like one. */
const AMBIGUOUS_NAME = /^(?:key|code|sig|sid|auth|session)$/i;
const COMMON_WORD = /^(?:password|passwd|secret|administrator|testing|example|default|welcome|changeme|postgres)$/i;

// These patterns match from the end of a field name, so that one scan skips most text.
const NAME_END = `(?:${SECRET_WORD}|pass|(?:key|code|sig|sid|auth|session)(?==))(?:[_-]?(?:confirm|confirmation|repeat|hash|\\d))?(?:\\]|%5d)?`;
const FIELD = new RegExp(
  `${NAME_END}(?:=(?!=)|\\\\?["']?[ \\t]{0,2}(?::|=>)\\s{0,8}|"\\r?\\n\\r?\\n|" (?:value|content)=| )`,
  'gi',
);
/** A quick pre-check: most strings do not match, and are not scanned further. */
const HINT = new RegExp(`${NAME_END}|@|Bearer|Basic|eyJ`, 'i');
const NAME_CHARACTER = /[\w.%[\]-]/;
const QUOTED_VALUE = /"([^"\\\n]*(?:\\.[^"\\\n]*){0,8192})(?:"|\\?$)|'([^'\n]*)(?:'|$)|\\"([^"\n]*)\\"/y;
const BARE_VALUE = /[^&#;,\s"'<>\\]+/y;
const REST_OF_LINE = /[^\r\n"']+/y;
const URL_PASSWORD = /(:\/\/[^\s/:@]{1,128}:)[^\s/@]{1,256}@/g;
const CREDENTIAL = /\b(?:Bearer|Basic) ([\w.~+/=-]{8,})|(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)/g;

const CHECKED_PREFIX_LENGTH = 100;
const MAX_REMEMBERED_SECRETS = 100;

interface Found {
  start: number;
  value: string;
  /** The replacement, if it is not the plain mask. */
  mask?: string;
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** The secret after one `name=`, `name:` or the like, if there is one. In `code`, only a literal that looks like one counts. */
function valueOfField(text: string, field: RegExpExecArray, code: boolean): Found | undefined {
  let nameStart = field.index;
  while (nameStart > 0 && field.index - nameStart < 64 && NAME_CHARACTER.test(text[nameStart - 1] ?? '')) nameStart--;
  const start = field.index + field[0].length;
  const [, name = '', link = ''] = /^([\w.%[\]-]*)(.*)/s.exec(text.slice(nameStart, start)) ?? [];
  const before = text[nameStart - 1] ?? '';
  const inQuery = link === '=' && (before === '?' || before === '&' || before === '#');
  if (!isSecretName(name) && !(inQuery && AMBIGUOUS_NAME.test(name))) return undefined;

  const quoted = link === ' ' ? null : matchAt(QUOTED_VALUE, text, start);
  if (quoted) {
    const value = quoted[1] ?? quoted[2] ?? quoted[3] ?? '';
    const isKey =
      /^\\?["']/.test(link) || /(?:[{,]\s*|\n\s+)$/.test(text.slice(Math.max(0, nameStart - 16), nameStart));
    const hidden = isKey && !code ? isSecret(name, value) : looksRandom(value, MIN_SECRET_LENGTH);
    return hidden ? { start: start + (quoted[3] === undefined ? 1 : 2), value } : undefined;
  }
  const isHeader = link.startsWith(':') && /(?:cookie|authorization)$/i.test(name);
  const isFormPart = link.endsWith('\n') && link.startsWith('"') && !link.includes(':');
  const pattern = isHeader || isFormPart ? REST_OF_LINE : BARE_VALUE;
  // Only a prefix is checked: an unmasked value is scanned again for the next field, which would be quadratic.
  const value = matchAt(pattern, text.slice(start, start + CHECKED_PREFIX_LENGTH), 0)?.[0] ?? '';
  if (isHarmless(value) || value.startsWith('{')) return undefined;
  if (!code && link.startsWith('":') && /^\d{4,30}(?:[}\]]|$)/.test(value)) {
    const digits = value.replace(/\D.*/, '');
    return isSecret(name, digits) ? { start, value: digits, mask: `"${MASK}"` } : undefined;
  }
  const inForm = link === '=' && !code && (inQuery || nameStart === 0 || text[start + value.length] === '&');
  const hidden = AMBIGUOUS_NAME.test(name)
    ? looksRandom(value, 16)
    : isHeader
      ? !code && /^[\w.-]+=[^\s[]/.test(value)
      : isFormPart || (inForm && !/[(`]/.test(value))
        ? isSecret(name, value)
        : looksRandom(value, link === ' ' ? 16 : 8);
  return hidden && !(code && !inQuery) ? { start, value: matchAt(pattern, text, start)?.[0] ?? value } : undefined;
}

/** The positions of secrets that their field names give away, in order. */
function* secretsIn(text: string, code: boolean): Generator<Found> {
  for (let field = matchAt(FIELD, text, 0); field;) {
    const found = valueOfField(text, field, code);
    if (found) yield found;
    field = matchAt(FIELD, text, found ? found.start + found.value.length : field.index + field[0].length);
  }
}

/** Masking a header keeps the authorization scheme, and the names and attributes of cookies. */
function maskField(name: string, value: string): string {
  if (/^set-cookie$/i.test(name)) return value.replace(/^([^=;\n]*=)?[^;\n]+/gm, `$1${MASK}`);
  if (/^cookie$/i.test(name)) return value.replace(/([^=;]*=)?[^;]+/g, `$1${MASK}`);
  return `${/^(?:Bearer|Basic|Digest|Token) /.exec(value)?.[0] ?? ''}${MASK}`;
}

/** `parent` is the name of the object that holds the field. */
function isSecretField(name: string, value: string, parent: string): boolean {
  if (/headers$/i.test(parent)) return isSecretName(name) && !isHarmless(value);
  return parent === 'cookies' ? isSecretCookie(name, value) : isSecret(name, value);
}

function maskByPattern(text: string, code: boolean): string {
  let masked = '';
  let copied = 0;
  for (const { start, value, mask = MASK } of secretsIn(text, code)) {
    masked += text.slice(copied, start) + mask;
    copied = start + value.length;
  }
  masked += text.slice(copied);
  if (masked.includes('@')) masked = masked.replace(URL_PASSWORD, `$1${MASK}@`);
  return masked.replace(CREDENTIAL, (all, value: string | undefined) => {
    if (value === undefined) return MASK;
    const isWord = all.startsWith('Basic')
      ? !/[a-z][A-Z].*[a-z][A-Z]|=$/.test(value.slice(0, 200))
      : /^[A-Za-z]?[a-z]{1,19}\.?$/.test(value);
    return isWord ? all : all.slice(0, -value.length) + MASK;
  });
}

/** A value as it appears in text, JSON, a URL and a form. */
function formsOf(value: string): string[] {
  return [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ '': value }).toString().slice(1),
  ];
}

/** Masks the start of a secret, where a long value was cut short with an ellipsis. */
function maskCutValue(text: string, secret: string): string {
  const start = secret.slice(0, 2 * MIN_SECRET_LENGTH);
  const [first = '', ...rest] = text.split(start);
  return rest.reduce((masked, part) => {
    const end = part.indexOf('…');
    return masked + (end >= 0 && secret.startsWith(start + part.slice(0, end)) ? MASK + part.slice(end) : start + part);
  }, first);
}

function keepNewest(values: Set<string>, value: string): void {
  if (values.has(value)) return;
  // Copied, because a V8 substring keeps its whole parent string in memory.
  values.add(structuredClone(value));
  if (values.size > MAX_REMEMBERED_SECRETS) values.delete(values.values().next().value ?? '');
}

/** How far past a cut to mask a long text, so that a secret that the cut divides is still known. */
export const MASK_MARGIN = 10_000;

export type Masker = Pick<Secrets, 'mask' | 'maskText'>;

const NO_MASKING: Masker = { mask: (data) => data, maskText: (text) => text };

/** Masks what looks like a secret, and values that are known to be one. */
export class Secrets {
  private readonly known = new Set<string>();
  /** A separate set, so that a page's stream of tokens never evicts a typed password. */
  private readonly noticed = new Set<string>();
  private typing = '';

  /** From servers' environments. */
  private readonly variables = new Set<string>();

  constructor(private readonly revealed: () => boolean) {}

  get shown(): boolean {
    return this.revealed();
  }

  /** Masks nothing if `revealed`. That is only for what a person asked a panel to show, copy or save. */
  unless(revealed: boolean | undefined): Masker {
    return revealed ? NO_MASKING : this;
  }

  /** From now on this value is masked wherever it appears, unless it is too short or too common to tell from other text. */
  remember(value: string): void {
    if (value.length < MIN_SECRET_LENGTH || COMMON_WORD.test(value)) return;
    for (const form of formsOf(value)) keepNewest(this.known, form);
  }

  /** As `remember`, for a field that is being typed in. The value replaces its own beginning, which may be a word. */
  rememberTyping(value: string): void {
    if (value.startsWith(this.typing)) for (const form of formsOf(this.typing)) this.known.delete(form);
    this.typing = this.known.has(value) ? '' : value;
    this.remember(value);
  }

  /** As `remember`, for a value that a page sent as a secret. It counts only if it could not be ordinary text. */
  notice(value: string): void {
    if (value.length > 8192 || /\s/.test(value)) return;
    if (looksRandom(value, 10) || (value.length >= 16 && /^[\w.~+/=-]+$/.test(value))) keepNewest(this.noticed, value);
  }

  /** As `remember`, for the value of a server's environment variable. */
  rememberVariable(value: string): void {
    if (value.length < MIN_SECRET_LENGTH || COMMON_WORD.test(value)) return;
    for (const form of formsOf(value)) keepNewest(this.variables, form);
  }

  /** Notices the secret fields of an address or a body. */
  noticeIn(text: string): void {
    for (const { value } of secretsIn(text, false)) this.notice(value);
  }

  /** `code` is source code, whose names and expressions are left alone. */
  maskText(text: string, code = false): string {
    if (text.length < MIN_SECRET_LENGTH || this.shown) return text;
    let masked = HINT.test(text) ? maskByPattern(text, code) : text;
    if (this.known.size + this.noticed.size + this.variables.size === 0) return masked;
    for (const values of [this.variables, this.known, this.noticed]) {
      for (const value of values) if (value.length <= masked.length) masked = masked.replaceAll(value, MASK);
    }
    return masked.includes('…') ? [...this.variables].reduce(maskCutValue, masked) : masked;
  }

  /** A masked copy of JSON-like data. A field named `code` is taken for source code. */
  mask<T>(data: T): T {
    return this.shown ? data : (this.copy(data, '') as T);
  }

  /** A form that uploads a file is binary as a whole, and its other fields are text. */
  private maskBase64(text: string): string {
    if (Buffer.from(text.slice(0, 4), 'base64').toString('latin1', 0, 2) !== '--') return text;
    return Buffer.from(this.maskText(Buffer.from(text, 'base64').toString('latin1')), 'latin1').toString('base64');
  }

  private copy(data: unknown, name: string, parent = ''): unknown {
    if (typeof data === 'string') {
      return isSecretField(name, data, parent) ? maskField(name, data) : this.maskText(data, name === 'code');
    }
    if (Array.isArray(data))
      return data.map((item: unknown) => this.copy(item, typeof item === 'string' ? name : '', parent));
    if (data === null || typeof data !== 'object') return data;
    const copy = { ...data } as Record<string, unknown>;
    if (copy.base64 === true && typeof copy.text === 'string') return { ...copy, text: this.maskBase64(copy.text) };
    for (const key in copy) {
      const value = copy[key];
      if (typeof value === 'string' || typeof value === 'object') copy[key] = this.copy(value, key, name);
    }
    return copy;
  }
}
