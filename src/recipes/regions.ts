import { invalidArgs } from '../base/errors';
import { quote } from '../base/text';

// Intl also names groups of countries, test codes and places that ISO 3166 only reserves.
const NOT_COUNTRIES = 'AC CP CQ DG EA EU EZ IC QO TA UN XA XB ZZ';
let countries: string[] | undefined;

function listCountries(): string[] {
  const names = new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });
  const letters = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
  return letters
    .flatMap((first) => letters.map((second) => first + second))
    .filter((code) => names.of(code) && new Intl.Locale(`und-${code}`).region === code)
    .filter((code) => !NOT_COUNTRIES.includes(code));
}

/** The code that Google Trends takes for a region, which is empty for the whole world. */
export function regionCode(geo: string): string {
  const code = geo.trim().toUpperCase();
  if (code === '' || code === 'WORLDWIDE') return '';
  countries ??= listCountries();
  if (/^[A-Z]{2}(-[A-Z\d]{1,3}){0,2}$/.test(code) && countries.includes(code.slice(0, 2))) return code;
  throw invalidArgs(
    `geo cannot be ${quote(geo, 60)}`,
    `Valid: Worldwide, a part of a country such as US-CA, or a country: ${countries.join(' ')}.`,
  );
}
