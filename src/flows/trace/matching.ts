/** Tells whether two requests are the same but for the parts that differ from run to run. */

const TIME_OR_UUID =
  /\b(\d{10,}|0\.\d{6,}|\d{4}-\d\d-\d\dT[\d:.]+Z|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|WebKitFormBoundary\w+)\b/gi;

export const withoutFragment = (url: string) => url.replace(/#.*/s, '');

/** Without timestamps, random numbers, UUIDs and multipart boundaries. */
export const shapeOf = (text: string) => text.replace(TIME_OR_UUID, '*');

/** Hex, base 36 and nanoid mix letters with digits, or cases, more than a name such as `oauth2token` does. */
function isRandom(word: string): boolean {
  const count = (pattern: RegExp) => word.match(pattern)?.length ?? 0;
  return count(/\d(?=[a-z])|[a-z](?=\d)/gi) >= 3 || (word.length >= 16 && count(/[a-z][A-Z]/g) >= word.length / 5);
}

/** The same, and without other generated ids. */
export const withoutIds = (text: string) =>
  shapeOf(text).replace(/[\w-]{8,}/g, (word) =>
    word.replace(/^([a-z]{3,}[_-])*(.{8,})/, (all, _, rest: string) =>
      isRandom(rest) ? `${all.slice(0, -rest.length)}*` : all,
    ),
  );
