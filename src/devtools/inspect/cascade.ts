import type { Protocol } from 'devtools-protocol';

type Style = Protocol.CSS.CSSStyle;

export interface Declaration {
  name: string;
  value: string;
  important: boolean;
  longhands: string[];
  /** Other declarations win every one of its longhands. */
  overridden: boolean;
  /** The browser did not understand it. */
  invalid: boolean;
  range?: Protocol.CSS.SourceRange;
}

export interface Rule {
  selector: string;
  /** `@media`, `@layer` and the like. */
  conditions: string[];
  fromBrowser: boolean;
  /** How many ancestors up the element that it matched is. */
  depth: number;
  layer: string;
  isAttribute: boolean;
  styleSheetId?: string;
  range?: Protocol.CSS.SourceRange;
  declarations: Declaration[];
}

const INHERITED =
  /^(--|color$|font|line-height|letter-spacing|word-|text-(align|indent|transform|shadow|wrap)|white-space|visibility|cursor|pointer-events|direction|list-style|overflow-wrap|caret-color|accent-color|color-scheme|fill|stroke|writing-mode|border-(collapse|spacing))/;

/** The physical name of a logical property, assuming horizontal text. */
export function physical(name: string): string {
  if (name.startsWith('--')) return name;
  return name
    .toLowerCase()
    .replace('block-start', 'top')
    .replace('block-end', 'bottom')
    .replace('inline-size', 'width')
    .replace('block-size', 'height')
    .replace('inset-top', 'top')
    .replace('inset-bottom', 'bottom');
}

function declarationsOf({ cssProperties }: Style): Declaration[] {
  // Chrome lists the authored declarations, then the parsed ones, which have no source range.
  const written = cssProperties.filter(({ range }) => range);
  return (written.length ? written : cssProperties)
    .filter(({ disabled, value }) => !disabled && value)
    .map(({ name, value, important = false, longhandProperties, parsedOk = true, range }) => ({
      name,
      value: value.replace(/\s*!\s*important\s*$/i, ''),
      important,
      longhands: (longhandProperties ?? [{ name }]).map((longhand) => physical(longhand.name)),
      overridden: false,
      invalid: !parsedOk,
      range,
    }))
    .filter(({ name, invalid }) => !(invalid && /^-[a-z]/.test(name)));
}

export function ruleOf({ rule, matchingSelectors }: Protocol.CSS.RuleMatch, depth = 0): Rule {
  const selectors = rule.selectorList.selectors.filter((_, at) => matchingSelectors.includes(at));
  const named = (keyword: string, list: { text: string }[] = []) =>
    list.map(({ text }) => `@${keyword} ${text}`.trim());
  const layers = named('layer', rule.layers);
  return {
    selector: [...(rule.nestingSelectors ?? []).toReversed(), selectors.map(({ text }) => text).join(', ')].join(' » '),
    conditions: [
      ...named('media', rule.media),
      ...named('container', rule.containerQueries),
      ...named('supports', rule.supports),
      ...layers,
    ],
    fromBrowser: rule.origin === 'user-agent',
    depth,
    layer: layers.join(),
    isAttribute: false,
    styleSheetId: rule.styleSheetId,
    range: selectors[0]?.range,
    declarations: declarationsOf(rule.style),
  };
}

/** One element's rules, weakest first, which is how the browser lists them. */
function rulesOf(
  { matchedCSSRules = [], inlineStyle }: Partial<Protocol.CSS.InheritedStyleEntry>,
  depth: number,
): Rule[] {
  const rules = matchedCSSRules.map((match) => ruleOf(match, depth));
  const attribute = { selector: 'style attribute', conditions: [], fromBrowser: false, layer: '', isAttribute: true };
  return inlineStyle ? [...rules, { ...attribute, depth, declarations: declarationsOf(inlineStyle) }] : rules;
}

/** The declarations of one element's rules, strongest first. `!important` reverses the order of layers and origins. */
function byStrength(rules: Rule[]): Declaration[] {
  const all = (from: Rule[], important: boolean) =>
    from.flatMap(({ declarations }) =>
      declarations.filter((one) => one.important === important && !one.invalid).toReversed(),
    );
  const strongestFirst = rules.toReversed();
  const layers = [...new Set(rules.filter(({ layer }) => layer).map(({ layer }) => layer)), ''];
  const rank = (rule: Rule) => (rule.fromBrowser ? -2 : rule.isAttribute ? -1 : layers.indexOf(rule.layer));
  return [
    ...all(
      strongestFirst.toSorted((a, b) => rank(a) - rank(b)),
      true,
    ),
    ...all(strongestFirst, false),
  ];
}

/** The rules that reach an element, strongest first and then inherited, with what is overridden marked. */
export function cascade(matched: Protocol.CSS.GetMatchedStylesForNodeResponse): Rule[] {
  const levels = [matched, ...(matched.inherited ?? [])].map(rulesOf);
  const won = new Set<string>();
  for (const [depth, rules] of levels.entries()) {
    for (const rule of depth ? rules : [])
      rule.declarations = rule.declarations.filter(({ name }) => INHERITED.test(name));
    for (const declaration of byStrength(rules)) {
      declaration.overridden = declaration.longhands.every((name) => won.has(name));
      if (declaration.value !== 'inherit') for (const name of declaration.longhands) won.add(name);
    }
  }
  return levels.flatMap((rules) => rules.toReversed()).filter(({ declarations }) => declarations.length);
}
