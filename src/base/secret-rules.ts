// What counts as a secret. A password or a credential header is one by its name; anything else needs the shape too.

const PASSWORD_WORD = 'pass(?:word|wd|phrase|code)|pwd';
export const SECRET_WORD = `${PASSWORD_WORD}|secret|token|(?:api|access|private|secret|auth)[_-]?key|authorization|cookie|sess(?:ion)?[_-]?id|credentials?|signature|jwt|csrf|xsrf`;
const SUFFIX = '(?:_?(?:confirm|confirmation|repeat|hash|\\d))?(?:\\]|%5d)?$';

/**
 * - `password`: any value is a secret.
 * - `credential`: any value is, but one ordinary word.
 * - `ambiguous`: programs also use the name for other things, such as a lexer's token, so identifiers are not secrets.
 */
type NameKind = 'password' | 'credential' | 'ambiguous';

/** In snake case. The first match counts. */
const NAME_KINDS: [RegExp, NameKind | undefined][] = [
  [/^access_control_|(?:page|next|prev|previous|continuation|pagination)_?token$/, undefined],
  [new RegExp(`(?:${PASSWORD_WORD})${SUFFIX}|^x_.*(?:${SECRET_WORD})$`), 'password'],
  [/(?:^|(?:current|last|design|color|theme)_)token$|(?:signature|cookie|credentials?|authorization)$/, 'ambiguous'],
  [new RegExp(`(?:^|[^a-z])pass${SUFFIX}`), 'ambiguous'],
  [new RegExp(`(?:${SECRET_WORD})${SUFFIX}`), 'credential'],
];
const SESSION_COOKIE = /sess|(?:^|[^a-z])(?:auth(?!or)|remember)|sid$|token/i;

const PLACEHOLDER =
  /^(?:true|false|null|undefined|include|omit|same-origin|(?:Bearer|Basic|Token) ?|\*+|•+)$|^(?:\$\{|\[masked\]|%5Bmasked)/;
// A validation message such as `password: "is required"` is a diagnosis, not a secret.
const VALIDATION_MESSAGE =
  /^(?:required|invalid|missing|expired)\.?$|(?:^| )(?:must|required|invalid|incorrect|missing|expired|should|cannot|can't|too) | (?:required|invalid|incorrect|missing|expired|match)\.?$/i;
const WITH_SCHEME = /^(?:(?:Bearer|Basic|Token) \S+$|(?:Digest|OAuth|AWS\S+) \w+=|-----BEGIN )/i;
const WORD = /^(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})$/;
const NUMBERED_WORD = /^[a-z]+[_-]?\d\d?$/i;
const IDENTIFIER = /^(?:[A-Z]?[a-z]+(?:[A-Z][a-z]+|[._][a-z]+){1,2}|[A-Z]+(?:_[A-Z]+){1,2})$/;
const UNPRONOUNCEABLE = /[b-df-hj-np-tv-xz]{6}|(?:^|[._-])[b-df-hj-np-tv-xz]{2,}[._-]/i;
const CALLS_ITSELF_SECRET = /.(?:secret|token|key)|(?:secret|token)[^s]|password./i;

export const MIN_SECRET_LENGTH = 6;
const MIN_RANDOM_LENGTH = 16;
const MAX_IDENTIFIER_LENGTH = 24;
const kinds = new Map<string, NameKind | undefined>();

function kindOf(name: string): NameKind | undefined {
  if (kinds.has(name)) return kinds.get(name);
  const plain = name
    .slice(-64)
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toLowerCase();
  const kind = NAME_KINDS.find(([pattern]) => pattern.test(plain))?.[1];
  if (kinds.size >= 2000) kinds.clear();
  if (name.length <= 64) kinds.set(name, kind);
  return kind;
}

/** Whether a field of this name may hold a secret. */
export const isSecretName = (name: string): boolean => kindOf(name) !== undefined;

export const isHarmless = (value: string): boolean =>
  !value || PLACEHOLDER.test(value) || (value.length < 200 && VALIDATION_MESSAGE.test(value));

/** Whether it looks like a random token, as opposed to a word, a name or code. */
export function looksRandom(value: string, shortest = 8): boolean {
  return value.length >= shortest && /^[\w.~+/=%-]+$/.test(value) && /\d/.test(value) && /[a-z]/i.test(value);
}

function isOrdinaryText(value: string, kind: NameKind): boolean {
  if (value.length < MIN_SECRET_LENGTH || /\s|\w\(.*\)$/.test(value.slice(0, 200))) return true;
  if (value.length > MAX_IDENTIFIER_LENGTH || UNPRONOUNCEABLE.test(value) || CALLS_ITSELF_SECRET.test(value))
    return false;
  return WORD.test(value) || (kind === 'ambiguous' && IDENTIFIER.test(value));
}

/** Whether a field's value is a secret, by its name and shape together. */
export function isSecret(name: string, value: string): boolean {
  const kind = kindOf(name);
  if (!kind || isHarmless(value)) return false;
  // The shell's PWD is a folder.
  if (kind === 'password') return !/^(?:old)?pwd$/i.test(name) || !/^(?:\/|[a-z]:\\)/i.test(value);
  if (WITH_SCHEME.test(value) || (/cookie$/i.test(name) && /^[\w.-]+=/.test(value))) return true;
  // `page10` is no token, but it may well be a password.
  if (value.length < 8 && NUMBERED_WORD.test(value) && !/pass$/i.test(name)) return false;
  return !isOrdinaryText(value, kind);
}

/** Whether a cookie's name says that it holds a login. */
export const isLoginCookie = (name: string): boolean => isSecretName(name) || SESSION_COOKIE.test(name);

/** Whether a cookie holds a login, as opposed to a preference such as `consent=accepted`. */
export function isSecretCookie(name: string, value: string): boolean {
  return value !== '' && (isLoginCookie(name) || looksRandom(value, MIN_RANDOM_LENGTH));
}
