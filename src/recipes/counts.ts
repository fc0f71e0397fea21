/** How a language shortens large numbers, longest word first. */
type Scale = { word: string; factor: number; leads: boolean }[];

const NUMBER = /\d+(?:[.,'’٫٬ ]\d+)*/;
const NONE = /^(?:no|keine|aucune?|sin|nenhuma?|nessuna?|geen|нет) |^[无無]|^[没沒]有|(?:なし|없음)$/;
/** Tried after the page's own language, since a site may mix in another. */
const COMMON_LANGUAGES = ['en', 'zh', 'zh-Hant', 'ko', 'de', 'fr', 'ru'];
const scales = new Map<string, Scale>();

function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  // Unicode keeps each script's digits in a run that starts at zero.
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

function plain(text: string): string {
  const visible = text.replace(/\p{Cf}/gu, '').replace(/\s+/g, ' ');
  return visible
    .replace(/\p{Nd}/gu, asciiDigit)
    .toLowerCase()
    .trim();
}

/** Sites shorten numbers by the same locale data that `Intl` has, so the words are learnt from it. */
function learnScale(language: string): Scale {
  const words = new Map<string, Scale[number]>();
  for (const compactDisplay of ['long', 'short'] as const) {
    const format = new Intl.NumberFormat(language, { notation: 'compact', compactDisplay, numberingSystem: 'latn' });
    for (let power = 3; power <= 12; power++) {
      // A word may change with the number before it.
      for (const value of [1, 1.5, 2, 3, 5].map((times) => times * 10 ** power)) {
        const text = plain(format.format(value));
        const number = NUMBER.exec(text);
        const word = text.replace(NUMBER, '').trim().replace(/\.$/, '');
        if (!number || !word || words.has(word)) continue;
        const factor = 10 ** Math.round(Math.log10(value / shortened(number[0])));
        words.set(word, { word, factor, leads: number.index > 0 });
      }
    }
  }
  return [...words.values()].sort((a, b) => b.word.length - a.word.length);
}

function scaleOf(language: string): Scale {
  const scale = scales.get(language) ?? (isKnown(language) ? learnScale(language) : []);
  scales.set(language, scale);
  return scale;
}

function isKnown(language: string): boolean {
  try {
    return Intl.NumberFormat.supportedLocalesOf(language).length > 0;
  } catch {
    return false;
  }
}

/** These scripts put the next word straight after the abbreviation. */
const isUnspaced = (word: string) =>
  /[\p{sc=Han}\p{sc=Hangul}\p{sc=Thai}\p{sc=Khmer}\p{sc=Lao}\p{sc=Myanmar}]$/u.test(word);

const FRACTION = /[.,٫](\d{1,2})$/;
const whole = (digits: string) => Number(digits.replace(/\D/g, ''));

/** A mark before one or two last digits is the decimal mark. Any other groups thousands. */
function shortened(digits: string): number {
  return Number(`${whole(digits.replace(FRACTION, ''))}.${FRACTION.exec(digits)?.[1] ?? 0}`);
}

/**
 * The number in a text such as `1.2K views`, `1,2 k vues`, `2.34万位订阅者` or `1.234 Aufrufe`. The page's language settles
 * what is ambiguous: `B` is a billion in English and a thousand in Turkish. Null if the text cannot be read for certain.
 */
export function parseCount(given: string | null | undefined, language = 'en'): number | null {
  const text = plain(given ?? '');
  const number = NUMBER.exec(text);
  if (!number) return NONE.test(text) ? 0 : null;
  const [before, after] = [text.slice(0, number.index).trim(), text.slice(number.index + number[0].length).trim()];
  const applies = ({ word, leads }: Scale[number]) =>
    leads
      ? ` ${before}`.endsWith(` ${word}`)
      : after.startsWith(word) && (isUnspaced(word) || !/^[\p{L}\p{M}]/u.test(after.slice(word.length)));
  for (const candidate of [language, ...COMMON_LANGUAGES]) {
    const factor = scaleOf(candidate).find(applies)?.factor;
    if (factor) return Math.round(shortened(number[0]) * factor);
  }
  return FRACTION.test(number[0]) ? null : whole(number[0]);
}
