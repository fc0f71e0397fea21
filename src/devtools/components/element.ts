import { Handle, ignoreScriptError } from '../../cdp/injected';
import type { PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import type { ComponentState, ElementFacts, Framework, Handler, Owner, Site } from '../../protocol/components';
import { positionOf } from '../../sources/stack';
import type { Workspace } from '../../sources/workspace';
import { plainPlace } from './markup';
import { Places, type Place } from './places';
import { ComponentReader } from './reader';

export type Listener = Omit<Handler, 'site'>;

/** Where the user wrote an element. */
export interface Written extends Place {
  by: 'component' | 'markup' | 'script';
  /** The place is that of this ancestor, inside which other code made the element. */
  inside?: string;
}

export interface Component extends ComponentState, Partial<Place> {
  framework: Framework;
  /** The component, then those around it. */
  names: string[];
  /** Where each one is used, going outwards. Top-level code has no name. */
  chain: (Place & { name?: string })[];
}

export interface ElementSource {
  written?: Written;
  component?: Component;
  listeners: Listener[];
}

interface Step extends Place {
  at: number;
  owner?: Owner;
}

const MAX_LISTENERS = { own: 8, all: 20, ofOneTarget: 40 };
const MAX_CHAIN = 6;
/** A framework's root listens for everything, on behalf of its descendants. */
const MAX_TYPES_OF_AN_ANCESTOR = 30;
/** On an ancestor, only listeners for these events can be delegated from the element. */
const DELEGATED = /^(click|dblclick|submit|action|input|change|key|pointer(down|up)|mouse(down|up)|touchstart)/;

/** An app built from components does not delegate its own events to the document. */
const isNearby = ({ on }: Handler) => on !== 'document' && on !== 'window';

async function factsOf(reader: ComponentReader, backendNodeId: number): Promise<ElementFacts> {
  const { op, doc, objectGroup } = reader;
  const request = { backendNodeId, executionContextId: (await doc.mainContext(op)).id, objectGroup };
  const object = await doc.resolveNode(op, request);
  const element = new Handle(object.objectId);
  const listenersOn = async ({ objectId = '' }, depth: number) => {
    const { listeners } = await op.send('DOMDebugger.getEventListeners', { objectId }, doc.session);
    if (depth && new Set(listeners.map(({ type }) => type)).size > MAX_TYPES_OF_AN_ANCESTOR) return [];
    return listeners
      .filter(({ type, handler }) => handler?.objectId && (!depth || DELEGATED.test(type)))
      .slice(0, MAX_LISTENERS.ofOneTarget)
      .map(({ type, handler }) => ({ kind: [type, depth] as [string, number], handle: new Handle(handler?.objectId) }));
  };
  const found = (await Promise.all((await reader.handles('components.pathOf', element)).map(listenersOn))).flat();
  return reader.read('components.factsOf', [
    element,
    found.map(({ kind }) => kind),
    ...found.map(({ handle }) => handle),
  ]);
}

/** The sites that the user wrote, innermost first. */
async function stepsOf(sites: Site[], places: Places): Promise<Step[]> {
  const stepAt = async (site: Site, at: number): Promise<Step[]> => {
    const exact = await places.ofClue(site);
    if (!exact) {
      const place = site.owner && !site.optional ? await places.ofDefinition(site.owner) : undefined;
      return place ? [{ ...place, at, owner: site.owner }] : [];
    }
    // React gives a render prop's elements, and a cloned one, to the component that called or cloned them.
    const owners = sites.slice(at).flatMap(({ owner }) => owner ?? []);
    const inFile = owners.find(({ source }) => source?.path === exact.source.path);
    const isDirect = site.owner && (!site.owner.source || site.clue?.kind === 'template' || site.owner.fileOnly);
    return [{ ...exact, at, owner: isDirect ? site.owner : (inFile ?? site.owner) }];
  };
  return (await Promise.all(sites.map(stepAt))).flat();
}

/** The user's handlers first. Of a library's, only those on the element itself for an event that the user leaves to it. */
function tellingListeners(handlers: Handler[], written = -1, outer = written): Listener[] {
  const onElement = handlers.filter(({ on }) => !on);
  const own = handlers.filter(({ source }) => !source.library);
  const given = own.filter(({ site }) => site !== undefined && site <= written);
  const isPassedOn = ({ site = -1, type }: Handler) =>
    site > written && site <= outer && [...onElement, ...given].some((one) => one.type === type);
  const ordered = [
    ...own.filter(({ on }) => !on),
    // The outermost component is the one that the user wrote.
    ...given.toReversed(),
    ...own.filter(isPassedOn),
    ...own.filter(({ on, site, type }) => on && site === undefined && DELEGATED.test(type)),
  ];
  const unique = (list: Handler[], keyOf: (handler: Handler) => string) =>
    list.filter((one, at) => list.findIndex((other) => keyOf(other) === keyOf(one)) === at);
  const shown = unique(ordered, ({ type, source }) => `${type} ${positionOf(source)}`).slice(0, MAX_LISTENERS.own);
  const left = onElement.filter(({ type }) => !shown.some((one) => one.type === type));
  return [...shown, ...unique(left, ({ type }) => type)]
    .slice(0, MAX_LISTENERS.all)
    .map(({ site: _site, ...listener }) => listener);
}

async function read(reader: ComponentReader, workspace: Workspace, backendNodeId: number): Promise<ElementSource> {
  const { framework, inside, sites, handlers, sketch } = await factsOf(reader, backendNodeId);
  const [first, ...outer] = await stepsOf(sites, new Places(reader, workspace));
  // A component that only passes the element on, such as a styled button, is given its handler one step further out.
  const listeners = tellingListeners(first ? handlers.filter(isNearby) : handlers, first?.at, outer[0]?.at);
  if (!first || !framework) {
    const place = sketch && (await plainPlace(reader.doc, reader.op.tab.state.sources, sketch));
    return { written: place, listeners };
  }

  const { at, owner, ...place } = first;
  const steps = outer.filter(
    (step, index) => !step.owner || step.owner.name !== (outer[index - 1] ?? first).owner?.name,
  );
  const chain = steps.slice(0, MAX_CHAIN).map(({ at: _at, owner: by, ...rest }) => ({
    // A function that is called, not rendered, writes tags on behalf of a component from another file.
    name: framework === 'React' && by?.source?.file && by.source.file !== rest.source.file ? undefined : by?.name,
    ...rest,
    file_only: rest.definition ?? rest.file_only,
  }));
  const state = owner && (await reader.read('components.stateOf', [owner.id]).catch(ignoreScriptError));
  const names = [owner?.name, ...chain.map(({ name }) => name)].filter((name) => name !== undefined);
  return {
    written: {
      ...place,
      by: 'component',
      inside: sites.findIndex(({ optional }) => !optional) === at ? inside : undefined,
    },
    component: { framework, names: owner ? names : [], ...place, ...state, chain },
    listeners,
  };
}

/** Where an element is written, the component that wrote it with its state, and its handlers. */
export async function elementSource(
  op: Operation,
  doc: PageDocument,
  workspace: Workspace,
  backendNodeId: number,
): Promise<ElementSource> {
  const reading = ComponentReader.use(op, doc, (reader) => read(reader, workspace, backendNodeId));
  return (await reading.catch(ignoreScriptError)) ?? { listeners: [] };
}
