import { elementInfo } from '../../actions/element-info';
import { invalidArgs } from '../../base/errors';
import { freePoint } from '../../page/aim';
import { mainDocument, type PageDocument } from '../../page/document';
import { toPageBox } from '../../page/frame-geometry';
import type { Located } from '../../page/locate';
import type { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import type { LayoutNote, Obstruction } from '../../protocol/devtools';
import type { Workspace } from '../../sources/workspace';
import { elementSource } from '../components/element';
import { componentTree } from '../components/tree';
import { nameElement, type NamedElement } from '../elements';
import { stylesOf, type ShownRule, type StyleQuery } from './styles';

export interface Layout extends Omit<LayoutNote<number>, 'culprit' | 'properties'> {
  culprit?: NamedElement;
  rules: ShownRule[];
}

type Blame = Pick<LayoutNote<number>, 'culprit' | 'properties'> & { kind: string };

const USUAL_PROPERTIES = ['display', 'position', 'color', 'background-color', 'font-size'];

/** Something in a page around the element's frame may cover it too. */
async function coverOutside(op: Operation, element: Located): Promise<Obstruction<number> | undefined> {
  const found = element.doc.frame.parent && (await freePoint(op, element, { noScroll: true }));
  if (!found || !('kind' in found) || found.kind !== 'covered') return undefined;
  return { kind: 'covered', detail: `${found.detail}, outside its frame`, properties: [] };
}

const longhandsOf = (op: Operation, doc: PageDocument, names: string[]) =>
  callInDocument(op, doc, 'appearance.longhandsOf', [names]);

/** A culprit's name, and its rules for the properties at fault. */
async function explain(op: Operation, doc: PageDocument, workspace: Workspace, { culprit, properties, kind }: Blame) {
  if (!culprit) return { culprit, rules: [] };
  const longhands = await longhandsOf(op, doc, properties);
  const query: StyleQuery = { backendNodeId: culprit.node, longhands, withPseudo: kind === 'covered' };
  const [named, styles] = await Promise.all([nameElement(op, doc, culprit), stylesOf(op, doc, workspace, query)]);
  return { culprit: named, rules: styles?.rules.filter(({ inherited }) => !inherited) ?? [] };
}

function explainLayout(op: Operation, doc: PageDocument, workspace: Workspace, notes: LayoutNote<number>[]) {
  const one = async (note: LayoutNote<number>): Promise<Layout> => {
    const { culprit, rules } = await explain(op, doc, workspace, note);
    const isCause = ({ declarations, browser_default }: ShownRule) =>
      !browser_default && declarations.some(({ state }) => !state);
    return { kind: note.kind, detail: note.detail, because: note.because, culprit, rules: rules.filter(isCause) };
  };
  return Promise.all(notes.map(one));
}

/** Runs the steps with the CSS domain on throughout, since enabling it reads every stylesheet. */
async function withStylesheets<T>(op: Operation, doc: PageDocument, steps: () => Promise<T>): Promise<T> {
  const hold = op.tab.state.session(doc.session).stylesheets.hold();
  return steps().finally(() => hold.dispose());
}

export async function inspectElement(op: Operation, element: Located, workspace: Workspace, asked?: string[]) {
  const { doc } = element;
  const [summary, backendNodeId, appearance, toPage, longhands] = await Promise.all([
    doc.call(op, 'summarize', element.id),
    doc.backendNodeId(op, element.id),
    callInDocument(op, doc, 'appearance.appearanceOf', [element, asked ?? USUAL_PROPERTIES]),
    toPageBox(op, doc.frame).catch(() => undefined),
    asked && longhandsOf(op, doc, asked),
  ]);
  const unknown = asked?.find((name) => !(name in appearance.computed));
  if (unknown) throw invalidArgs(`${unknown} is not a CSS property`, 'Give names such as color or margin-top.');
  const obstruction = appearance.obstruction ?? (await coverOutside(op, element));
  const unset = (names: string[]) => callInDocument(op, doc, 'appearance.unsetVariables', [element, names]);
  const [{ written, component, listeners }, styles, blamed, layout] = await withStylesheets(op, doc, () =>
    Promise.all([
      elementSource(op, doc, workspace, backendNodeId),
      stylesOf(op, doc, workspace, { backendNodeId, longhands, inactive: appearance.inactive, unset }),
      obstruction && explain(op, doc, workspace, obstruction),
      explainLayout(op, doc, workspace, appearance.layout),
    ]),
  );

  const box = toPage?.(appearance.box) ?? appearance.box;
  const places = [written, ...listeners.filter(({ on }) => !on)].map((one) => one?.source);
  return {
    element: { ...elementInfo(op, element, summary), label: summary.label },
    box: { x: Math.round(box.x), y: Math.round(box.y), width: Math.round(box.width), height: Math.round(box.height) },
    in_viewport: appearance.inViewport,
    written,
    component,
    listeners,
    problem: obstruction && blamed && { kind: obstruction.kind, detail: obstruction.detail, ...blamed },
    layout,
    computed: appearance.computed,
    rules: styles?.rules,
    omitted_rules: styles?.omitted || undefined,
    /** The rules are only those for the properties that were asked for. */
    narrowed: asked ? true : undefined,
    /** The best workspace file to open for it: where it is written, or else its handler. */
    source: places.find((place) => place?.file),
  };
}

export async function inspectPage(op: Operation, workspace: Workspace) {
  const doc = mainDocument(op);
  const [components, note] = await Promise.all([
    componentTree(op, doc, workspace),
    callInDocument(op, doc, 'appearance.sidewaysScroll', []),
  ]);
  return { components, layout: await explainLayout(op, doc, workspace, note ? [note] : []) };
}

export type ElementReport = Awaited<ReturnType<typeof inspectElement>>;
export type PageReport = Awaited<ReturnType<typeof inspectPage>>;
