import * as z from 'zod';
import { elementInfo, renderElement } from '../../actions/element-info';
import { invalidArgs } from '../../base/errors';
import { clip, lines, plural } from '../../base/text';
import { nameElement } from '../../devtools/elements';
import { originsOf, type Component, type Listener } from '../../devtools/inspect/origins';
import { stylesOf, type ShownRule } from '../../devtools/inspect/styles';
import { freePoint } from '../../page/aim';
import type { PageElement } from '../../page/document';
import { toPageBox } from '../../page/frame-geometry';
import { locate } from '../../page/locate';
import type { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import type { Obstruction } from '../../protocol/devtools';
import type { SourceFrame } from '../../protocol/monitor';
import { definePageTool } from '../definition';
import { optionalTarget, selector } from '../page/arguments';

const HIGHLIGHT_MS = 3000;
const USUAL_PROPERTIES = ['display', 'position', 'color', 'background-color', 'font-size'];
const HEADINGS: Record<Obstruction<number>['kind'], string> = {
  hidden: 'Hidden:',
  transparent: 'Invisible:',
  clipped: 'Out of sight:',
  covered: 'Clicks miss it: it is covered by',
  'no-pointer-events': 'Clicks miss it:',
  disabled: 'Clicks do nothing:',
  inert: 'Clicks do nothing:',
};

const cssName = (name: string) =>
  name.startsWith('--')
    ? name
    : name
        .trim()
        .replace(/(?<=[a-z])[A-Z]/g, '-$&')
        .toLowerCase();
// A minified file is one line, so the column is needed.
const lineOf = ({ path, line, column }: SourceFrame) =>
  `${clip(path, 200)}:${line}${column > 120 || (line === 1 && column > 1) ? `:${column}` : ''}`;

function highlight({ doc: { session } }: PageElement, backendNodeId: number): void {
  const highlightConfig = { showInfo: true, contentColor: { r: 255, g: 170, b: 0, a: 0.4 } };
  session.post('DOM.enable');
  session.post('Overlay.enable');
  session.post('Overlay.highlightNode', { backendNodeId, highlightConfig });
  setTimeout(() => session.post('Overlay.hideHighlight'), HIGHLIGHT_MS).unref();
}

/** Something in a page around the element's frame may cover it too. */
async function coverOutside(op: Operation, element: PageElement): Promise<Obstruction<number> | undefined> {
  const found = element.doc.frame.parent && (await freePoint(op, element, { noScroll: true }));
  if (!found || !('kind' in found) || found.kind !== 'covered') return undefined;
  return { kind: 'covered', detail: `${found.detail}, outside its frame`, properties: [] };
}

function ruleLine({ selector, conditions = [], inherited, browser_default, source, declarations }: ShownRule): string {
  const body = declarations
    .map(({ name, value, state }) => `${name}: ${value}${state ? ` (${state})` : ''}`)
    .join('; ');
  const where = browser_default ? 'browser default' : source && lineOf(source);
  return `  ${[inherited && 'inherited from', ...conditions, selector, `{ ${body} }`, where].filter(Boolean).join(' ')}`;
}

function listenerLine({ type, on, source }: Listener): string {
  return `  ${type}${on ? ` on ${on}` : ''}: ${source.name ? `${source.name} ` : ''}${lineOf(source)}${source.code && !source.name ? `  ${source.code}` : ''}`;
}

function componentLine({ framework, names, props, source, file_only }: Component): string {
  const where = source && (file_only ? source.path : lineOf(source));
  return lines(
    [`${framework} component:`, names.join(' in '), where].filter(Boolean).join(' '),
    props && `  props: ${props}`,
  );
}

export const inspect = definePageTool({
  name: 'inspect',
  title: 'Inspect Element',
  toolset: 'core',
  description:
    'Why an element looks as it does or cannot be clicked, and where it is written: box, cover, CSS rules, listeners and component, at source lines.',
  schema: z.object({
    ...optionalTarget,
    selector,
    properties: z.array(z.string().min(1).max(200)).max(50).optional().describe('CSS names'),
    highlight: z.boolean().optional(),
  }),
  tab: 'read',
  readOnly: true,
  announce: ({ selector }) => `Inspecting ${selector}`,
  async run(args, { op, services }) {
    const element = await locate(op, args);
    const { doc } = element;
    const asked = args.properties?.length ? args.properties.map(cssName) : undefined;
    const [summary, backendNodeId, appearance, toPage] = await Promise.all([
      doc.call(op, 'summarize', element.id),
      doc.backendNodeId(op, element.id),
      callInDocument(op, doc, 'appearance.appearanceOf', [element, asked ?? USUAL_PROPERTIES]),
      toPageBox(op, doc.frame).catch(() => undefined),
    ]);
    const unknown = asked?.find((name) => !(name in appearance.computed));
    if (unknown) throw invalidArgs(`${unknown} is not a CSS property`, 'Give names such as color or margin-top.');
    const obstruction = appearance.obstruction ?? (await coverOutside(op, element));
    const longhandsOf = (names: string[]) => callInDocument(op, doc, 'appearance.longhandsOf', [names]);
    const queries = [{ backendNodeId, longhands: asked && (await longhandsOf(asked)), withPseudo: false }];
    if (obstruction?.culprit) {
      const longhands = await longhandsOf(obstruction.properties);
      queries.push({ backendNodeId: obstruction.culprit.node, longhands, withPseudo: obstruction.kind === 'covered' });
    }
    const { sources } = services.monitors;
    const [styles, { listeners, component }] = await Promise.all([
      stylesOf(op, doc, op.tab.state.sources, queries),
      originsOf(op, doc, sources, backendNodeId, summary.label),
    ]);
    if (args.highlight) highlight(element, backendNodeId);

    const [own, ofCulprit] = styles ?? [];
    const box = toPage?.(appearance.box) ?? appearance.box;
    const places = [component, ...listeners.filter(({ on }) => !on), ...(own?.rules ?? [])].map((one) => one?.source);
    return {
      url: op.tab.url,
      element: { ...elementInfo(op, element, summary), label: summary.label },
      box: { x: Math.round(box.x), y: Math.round(box.y), width: Math.round(box.width), height: Math.round(box.height) },
      in_viewport: appearance.inViewport,
      problem: obstruction && {
        kind: obstruction.kind,
        detail: obstruction.detail,
        culprit: obstruction.culprit && (await nameElement(op, doc, obstruction.culprit)),
        rules: ofCulprit?.rules.filter(({ inherited }) => !inherited) ?? [],
      },
      computed: appearance.computed,
      rules: own?.rules,
      omitted_rules: own?.omitted || undefined,
      listeners,
      component,
      /** The best place to open for this element. */
      source: places.find((place) => place?.file),
    };
  },
  render({ element, box, in_viewport, problem, computed, rules, omitted_rules, listeners, component }) {
    const label =
      element.description.includes(element.label) || element.label === element.tag ? '' : ` ${element.label}`;
    const culpritRef = problem?.culprit?.ref && problem.culprit.ref !== element.ref ? ` [${problem.culprit.ref}]` : '';
    return lines(
      `${renderElement(element)}${label}, ${box.width}x${box.height} at ${box.x},${box.y}${in_viewport ? '' : ', outside the viewport'}`,
      problem ? `${HEADINGS[problem.kind]} ${problem.detail}${culpritRef}` : 'It is visible, and clicks reach it.',
      ...(problem?.rules.map(ruleLine) ?? []),
      `Computed: ${Object.entries(computed)
        .map(([name, value]) => `${name}: ${value || '(not set)'}`)
        .join('; ')}`,
      !rules
        ? 'Its CSS rules cannot be read while the page is paused.'
        : rules.length
          ? 'Rules, strongest first:'
          : 'No rule of the page applies.',
      ...(rules?.map(ruleLine) ?? []),
      omitted_rules !== undefined && `  ${plural(omitted_rules, 'more rule')}: narrow them with properties.`,
      listeners.length ? 'Listeners:' : 'No listeners.',
      ...listeners.map(listenerLine),
      component && componentLine(component),
    );
  },
});
