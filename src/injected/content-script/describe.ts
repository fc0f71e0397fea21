import type { Box, ElementDetail, ElementSummary } from '../../protocol/content-script';
import { clippedBy, clippersOf } from './clipping';
import { htmlOf, textOf } from './content';
import { MAX_DEPTH } from './depth';
import { elementOf, findElement } from './ids';
import { itemOf } from './items';
import { MASKED, isSecret, nameOf, roleOf, statesOf, valueOf } from './roles';
import { queryDeep } from './select';
import { inertSourceOf, isSeen, isVisible, labelOf, squash } from './visibility';

const STEADY_ATTRIBUTES = ['data-testid', 'data-test', 'data-cy', 'id', 'name', 'aria-label'];
// Ids that a framework numbers differ from one run to the next.
const GENERATED = /\d{3}|^[:«_]r/;

function cssOf(element: Element, depth = 0): string {
  const root = element.getRootNode() as ParentNode;
  for (const name of STEADY_ATTRIBUTES) {
    const value = element.getAttribute(name);
    if (!value || (name === 'id' && GENERATED.test(value))) continue;
    const css =
      name === 'id'
        ? `#${CSS.escape(value)}`
        : `${CSS.escape(element.localName)}[${name}="${value.replace(/["\\]/g, '\\$&').replace(/\n/g, '\\a ')}"]`;
    if (root.querySelectorAll(css).length === 1) return css;
  }
  const siblings = [...(element.parentNode?.children ?? [])].filter((other) => other.localName === element.localName);
  const step =
    CSS.escape(element.localName) + (siblings.length > 1 ? `:nth-of-type(${siblings.indexOf(element) + 1})` : '');
  const parent = element.localName === 'body' ? null : element.parentElement;
  if (!parent) return step;
  // In a very deep tree the path starts at some ancestor, and may match more than this element.
  return depth < MAX_DEPTH ? `${cssOf(parent, depth + 1)} > ${step}` : step;
}

function shownName(element: Element, role = roleOf(element), visible = isVisible(element)): string {
  const text = () => squash(element.firstElementChild ? textOf(element) : element.textContent);
  return (role && nameOf(element, role, !visible)) || (valueOf(element) === undefined ? text() : '');
}

function isInClosedRoot(element: Element): boolean {
  const root = element.getRootNode();
  return root instanceof ShadowRoot && (root.mode === 'closed' || isInClosedRoot(root.host));
}

export function summarize(id: number): ElementSummary {
  const element = elementOf(id);
  const role = roleOf(element);
  const visible = isVisible(element);
  const name = shownName(element, role, visible);
  const css = cssOf(element);
  return {
    tag: element.localName,
    role,
    name: name.slice(0, 200),
    label: labelOf(element),
    css,
    item: css.includes(':nth-of-type') ? itemOf(element, (other) => shownName(other) === name) : undefined,
    sealed: isInClosedRoot(element) || undefined,
    visible,
    seen: visible && isSeen(element),
    href: element.closest<HTMLAnchorElement>('a[href]')?.href,
    secret: isSecret(element) || undefined,
    nativeOption: (element instanceof HTMLOptionElement && element.closest('select') !== null) || undefined,
  };
}

function boxOf(element: Element): Box {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

export function boxes(ids: number[]): (Box | null)[] {
  return ids.map(findElement).map((element) => (element && isVisible(element) ? boxOf(element) : null));
}

export function shownBox(id: number): Box {
  const element = elementOf(id);
  const rects = [element, ...clippersOf(element)].map((at) => at.getBoundingClientRect());
  const [x, y] = [Math.max(...rects.map((rect) => rect.left)), Math.max(...rects.map((rect) => rect.top))];
  return {
    x,
    y,
    width: Math.min(...rects.map((rect) => rect.right)) - x,
    height: Math.min(...rects.map((rect) => rect.bottom)) - y,
  };
}

const obstaclesOf = (element: Element) => [
  ...(clippedBy(element) ? ['clipped'] : []),
  ...(inertSourceOf(element) ? ['inert'] : []),
];

export function detail(
  ids: number[],
  { longest, showSecrets }: { longest: number; showSecrets: boolean },
): ElementDetail[] {
  const cut = (text: string) => (text.length > longest ? `${text.slice(0, longest)}…` : text);
  return ids.map(elementOf).map((element) => ({
    tag: element.localName,
    text: cut(textOf(element).trim()),
    inner_html: cut(htmlOf(element, 'inner', showSecrets)),
    outer_html: cut(htmlOf(element, 'outer', showSecrets)),
    position: boxOf(element),
    visible: isVisible(element) && !clippedBy(element),
    value: valueOf(element, showSecrets),
    states: [...statesOf(element), ...obstaclesOf(element)].join(' ') || undefined,
  }));
}

/** A field is `selector`, `selector@attribute` or `@attribute`. */
function readField(record: Element, field: string, showSecrets: boolean): string | null {
  const [, css = '', attribute] = /^(.*?)(?:@([\w:-]+))?$/s.exec(field.trim()) ?? [];
  const element = css.trim() ? (queryDeep(record, css)[0] ?? (record.matches(css) ? record : undefined)) : record;
  if (!element) return null;
  if (!attribute) return valueOf(element, showSecrets) ?? squash(textOf(element));
  const value = element.getAttribute(attribute);
  if (value && attribute.toLowerCase() === 'value' && isSecret(element) && !showSecrets) return MASKED;
  const isAddress =
    value !== null && ['href', 'src', 'action'].includes(attribute) && URL.canParse(value, element.baseURI);
  return isAddress ? new URL(value, element.baseURI).href : value;
}

export function extract(
  ids: number[],
  fields: Record<string, string>,
  showSecrets: boolean,
): Record<string, string | null>[] {
  return ids
    .map(elementOf)
    .map((record) =>
      Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, readField(record, field, showSecrets)])),
    );
}
