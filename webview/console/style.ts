const SIDES = '(?:-(?:top|right|bottom|left))?';
const PROPERTY = new RegExp(
  '^(?:color|opacity|background(?:-color|-image|-clip)?|font(?:-(?:family|size|style|variant|weight))?|line-height|' +
    `(?:letter|word)-spacing|text-(?:shadow|transform|decoration(?:-(?:color|line|style))?)|(?:margin|padding)${SIDES}|` +
    `border${SIDES}(?:-(?:color|style|width))?|border(?:-(?:top|bottom)-(?:left|right))?-radius)$`,
);
/** None of these can load anything. */
const FUNCTION = /^(?:rgba?|hsla?|hwb|(?:ok)?(?:lab|lch)|color|color-mix|(?:repeating-)?(?:linear|radial)-gradient)$/;
/** No backslash, which could spell a function's name, and no comment. */
const CHARACTERS = /^[\w\s#%.,()'"/+-]+$/;
const ANSI_COLOUR = /^var\(--ansi-\d{1,2}\)$/;
const MAX_PIXELS = 80;
const PIXELS_IN: Record<string, number> = { px: 1, pt: 1.33, em: 12, rem: 16, ex: 6, ch: 7, '%': 0.12, '': 12 };

/** Whether a size would push the other messages out of view, or reach over them. */
function isExcessive(name: string, value: string): boolean {
  if (/color|background|opacity|family|weight/.test(name)) return false;
  const lengths = value.replace(/\([^()]*\)|#\w+|"[^"]*"|'[^']*'/g, '');
  return [...lengths.matchAll(/(?<![\w.-])([+-]?[\d.]+(?:e[+-]?\d+)?)([a-z%]*)/g)].some(([all, number, unit = '']) => {
    if (name === 'font' && /^[1-9]00$/.test(all)) return false;
    const pixels = Number(number) * (PIXELS_IN[unit] ?? MAX_PIXELS);
    return Math.abs(pixels) > MAX_PIXELS || (pixels < 0 && name.startsWith('margin'));
  });
}

/** The part of a page's `%c` style that only changes how text looks. */
export function safeStyle(css: string): Record<string, string> {
  const style: Record<string, string> = {};
  for (const declaration of css.toLowerCase().split(';')) {
    const [name = '', ...rest] = declaration.split(':').map((part) => part.trim());
    const value = rest.join(':').replace(/\s*!important$/, '');
    const functions = [...value.matchAll(/([\w-]*)\(/g)].map(([, called = '']) => called);
    const isSafe = ANSI_COLOUR.test(value) || (CHARACTERS.test(value) && functions.every((one) => FUNCTION.test(one)));
    if (PROPERTY.test(name) && isSafe && !isExcessive(name, value)) style[name] = value;
  }
  return style;
}
