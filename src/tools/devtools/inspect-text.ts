import { renderElement } from '../../actions/element-info';
import { clip, estimateTokens, lines, plural } from '../../base/text';
import type { Component, Listener, Written } from '../../devtools/components/element';
import type { Place } from '../../devtools/components/places';
import type { ComponentNode } from '../../devtools/components/tree';
import type { ElementReport, Layout, PageReport } from '../../devtools/inspect/report';
import type { ShownRule } from '../../devtools/inspect/styles';
import type { Obstruction } from '../../protocol/devtools';
import type { SourceFrame } from '../../protocol/monitor';

/** How much of each list is shown. */
interface Detail {
  rules: number;
  declarations: number;
  variables: number;
  chain: number;
  listeners: number;
  length: number;
}

const MAX_TOKENS = 600;
const MAX_LIBRARY_DECLARATIONS = 8;
const FULL: Detail = { rules: 14, declarations: 24, variables: 40, chain: 8, listeners: 8, length: 240 };
/** Tried in order, until one fits. */
const DETAILS: Detail[] = [
  { ...FULL, declarations: 16 },
  { rules: 6, declarations: 8, variables: 14, chain: 5, listeners: 5, length: 160 },
  { rules: 4, declarations: 6, variables: 14, chain: 4, listeners: 4, length: 120 },
  { rules: 3, declarations: 4, variables: 12, chain: 3, listeners: 3, length: 90 },
  { rules: 2, declarations: 3, variables: 6, chain: 3, listeners: 2, length: 70 },
  { rules: 1, declarations: 3, variables: 3, chain: 2, listeners: 2, length: 50 },
  { rules: 0, declarations: 2, variables: 1, chain: 1, listeners: 1, length: 40 },
];
const DECORATIVE =
  /^(transition|animation|box-shadow|font-family|letter-spacing|cursor|outline|user-select|appearance)/;
const HEADINGS: Record<Obstruction<number>['kind'], string> = {
  hidden: 'Hidden:',
  transparent: 'Invisible:',
  clipped: 'Out of sight:',
  covered: 'Clicks miss it: it is covered by',
  'no-pointer-events': 'Clicks miss it:',
  disabled: 'Clicks do nothing:',
  inert: 'Clicks do nothing:',
};

// A minified file is one line, so the column is needed.
const lineOf = ({ path, line, column }: SourceFrame) =>
  `${clip(path, 200)}:${line}${column > 120 || (line === 1 && column > 1) ? `:${column}` : ''}`;

export function placeText({ source, file_only, or_lines = [] }: Partial<Place>): string {
  return !source ? '' : file_only ? source.path : [lineOf(source), ...or_lines].join(' or ');
}

const joined = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(' ');

function ruleLine(rule: ShownRule, detail: Detail): string {
  const { selector, conditions = [], inherited, browser_default, source, file, declarations } = rule;
  // What has no effect is the likeliest reason to ask, and in generated styles the app's own come last.
  const ranked = source || file ? declarations : declarations.toReversed();
  const rank = ({ name, reason }: ShownRule['declarations'][number]) => (reason ? 0 : DECORATIVE.test(name) ? 2 : 1);
  const limit =
    rule.library && detail !== FULL ? Math.min(detail.declarations, MAX_LIBRARY_DECLARATIONS) : detail.declarations;
  const kept = ranked.toSorted((a, b) => rank(a) - rank(b)).slice(0, limit);
  const body = declarations
    .filter((one) => kept.includes(one))
    .map(({ name, value, state, reason }) =>
      joined(`${name}: ${clip(value, detail.length)}`, state && `(${state}${reason ? `: ${reason}` : ''})`),
    );
  const inside = [...body, ...(kept.length < declarations.length ? ['…'] : [])].join('; ');
  const where = browser_default ? 'browser default' : source ? lineOf(source) : file;
  return `  ${joined(inherited && 'inherited from', ...conditions, clip(selector, detail.length), `{ ${inside} }`, where)}`;
}

function ruleLines({ rules, omitted_rules = 0 }: ElementReport, detail: Detail): string {
  if (!rules) return 'Its CSS rules cannot be read while the page is paused.';
  const rank = (rule: ShownRule) => Number(!!rule.library) + Number(!!rule.inherited || rule.selector === '*') * 2;
  const kept = rules.toSorted((a, b) => rank(a) - rank(b)).slice(0, detail.rules);
  const omitted = omitted_rules + rules.length - kept.length;
  if (!kept.length)
    return omitted ? `${plural(omitted, 'rule')} left out: give properties.` : 'No rule of the page applies.';
  return lines(
    'Rules, strongest first:',
    ...rules.filter((rule) => kept.includes(rule)).map((rule) => ruleLine(rule, detail)),
    omitted > 0 && `  ${plural(omitted, 'more rule')}: give properties to see them.`,
  );
}

function listenerLines(listeners: Listener[], detail: Detail): string {
  const own = listeners.filter(({ source }) => !source.library);
  const ofLibraries = listeners.filter(({ source }) => source.library).map(({ type }) => type);
  const line = ({ type, on, source }: Listener) =>
    `  ${type}${on ? ` on ${clip(on, detail.length)}` : ''}: ${joined(source.name, lineOf(source))}${source.code && !source.name ? `  ${clip(source.code, detail.length)}` : ''}`;
  return lines(
    listeners.length ? 'Listeners:' : 'No listeners.',
    ...own.slice(0, detail.listeners).map(line),
    own.length > detail.listeners && `  and ${own.length - detail.listeners} more`,
    ofLibraries.length > 0 &&
      `  of libraries: ${ofLibraries.length > 3 ? plural(ofLibraries.length, 'event') : ofLibraries.join(', ')}`,
  );
}

function writtenLine(written: Written | undefined, component: Component | undefined, detail: Detail): string {
  if (!written) return 'Its source is not known.';
  const { by, inside, definition, source } = written;
  const [name] = component?.names ?? [];
  const heading = component
    ? `${component.framework}${name ? ` component: ${name}` : ':'}`
    : by === 'markup'
      ? 'Markup:'
      : 'Probably made by the script at';
  const code = definition
    ? "(its definition: the tag's line is not known)"
    : source.code && ` ${clip(source.code, detail.length)}`;
  return joined(inside && `Made by other code inside ${inside}.`, heading, placeText(written), code);
}

function componentLines({ chain, props, state, context, stores }: Component, detail: Detail): string {
  const group = (title: string, values: Record<string, string> = {}) => {
    const all = Object.entries(values).map(([name, value]) => `${name}: ${clip(value, detail.length)}`);
    const rest = all.length - detail.variables;
    return (
      all.length > 0 &&
      `  ${title}: {${all.slice(0, detail.variables).join(', ')}${rest > 0 ? `, … ${rest} more` : ''}}`
    );
  };
  const outer = chain.slice(0, detail.chain).map((step) => joined(step.name, placeText(step)));
  return lines(
    outer.length > 0 && `  in ${outer.join(' < ')}${chain.length > outer.length ? ' < …' : ''}`,
    props && `  props: ${clip(props, 2 * detail.length)}`,
    group('state', state),
    group('context', context),
    group('stores', stores),
  );
}

function layoutLines({ detail: text, culprit, because, rules }: Layout, detail: Detail): string {
  const [rule] = rules;
  // The rule shows the property that is the cause.
  const cause = because && !(rule && because.includes(':')) && `(${because})`;
  return lines(
    joined(text, culprit?.label, culprit?.ref && `[${culprit.ref}]`, cause),
    ...rules.slice(0, Math.max(1, Math.min(2, detail.rules))).map((one) => ruleLine(one, detail)),
  );
}

function elementLines(report: ElementReport, detail: Detail): string {
  const { element, box, in_viewport, problem, layout, computed, listeners, component, written } = report;
  const label =
    element.description.includes(element.label) || element.label === element.tag
      ? ''
      : ` ${clip(element.label, detail.length)}`;
  const culpritRef = problem?.culprit?.ref && problem.culprit.ref !== element.ref ? ` [${problem.culprit.ref}]` : '';
  return lines(
    `${renderElement(element)}${label}, ${box.width}x${box.height} at ${box.x},${box.y}${in_viewport ? '' : ', outside the viewport'}`,
    writtenLine(written, component, detail),
    component && componentLines(component, detail),
    listenerLines(listeners, detail),
    problem ? `${HEADINGS[problem.kind]} ${problem.detail}${culpritRef}` : 'It is visible, and clicks reach it.',
    ...(problem?.rules.slice(0, Math.max(2, detail.rules)).map((rule) => ruleLine(rule, detail)) ?? []),
    ...layout.map((note) => layoutLines(note, detail)),
    `Computed: ${Object.entries(computed)
      .map(([name, value]) => `${name}: ${value || '(not set)'}`)
      .join('; ')}`,
    ruleLines(report, detail),
  );
}

const fits = (text: string) => estimateTokens(text) <= MAX_TOKENS;

/** `whole`: the caller has set the size. Rules that were asked for by property are never left out. */
export function elementText(report: ElementReport, whole: boolean): string {
  if (whole) return elementLines(report, FULL);
  const texts = DETAILS.map((detail) => elementLines(report, detail));
  const detail = DETAILS[texts.findIndex(fits)] ?? DETAILS.at(-1) ?? FULL;
  return elementLines(
    report,
    report.narrowed ? { ...detail, rules: FULL.rules, declarations: FULL.declarations } : detail,
  );
}

const sizeOf = (nodes: ComponentNode[]): number => nodes.reduce((sum, node) => sum + 1 + sizeOf(node.children), 0);

/** A file is named only where it differs from the parent's. */
function treeLines(nodes: ComponentNode[], shown: Set<ComponentNode>, parent?: ComponentNode, indent = '  '): string[] {
  const hidden = sizeOf(nodes.filter((node) => !shown.has(node)));
  const own = nodes
    .filter((node) => shown.has(node))
    .flatMap((node) => {
      const isCut = node.children.length > 0 && !node.children.some((child) => shown.has(child));
      const place = node.source?.path === parent?.source?.path ? `line ${node.source?.line}` : placeText(node);
      const head = joined(node.name, node.count > 1 && `×${node.count}`, place, isCut && `(+${sizeOf(node.children)})`);
      return [indent + head, ...(isCut ? [] : treeLines(node.children, shown, node, `${indent} `))];
    });
  return hidden ? [...own, `${indent}(+${hidden})`] : own;
}

export function pageText({ components, layout }: PageReport, whole: boolean): string {
  const byDepth = [...components];
  for (const { children } of byDepth) byDepth.push(...children);
  const frameworks = [...new Set(components.map(({ framework }) => framework))].join(' and ');
  const textWith = (count: number) =>
    lines(
      ...layout.map((note) => layoutLines(note, FULL)),
      components.length
        ? `${frameworks} components:`
        : 'No components were found: that takes a development build of React, Vue, Svelte or Angular. Give a selector to inspect an element.',
      ...treeLines(components, new Set(byDepth.slice(0, count))),
      count < byDepth.length && `${byDepth.length - count} more: give max_chars.`,
    );
  let count = whole ? byDepth.length : Math.min(byDepth.length, 100);
  while (!whole && count > 1 && !fits(textWith(count))) count--;
  return textWith(count);
}
