import type {
  ComponentState,
  ElementFacts,
  InternalsAnswer,
  Origin,
  Reading,
  RenderCount,
  StateChange,
  TreeNode,
} from './components';
import type { Members } from './console';
import type { WorkTracker } from './content-script';
import type { Appearance, LayoutNote, PageArea, StorageEntry, Violation, Vitals } from './devtools';
import type {
  DocumentJournal,
  ElementPath,
  FieldValue,
  PointerTarget,
  StoredDatabase,
  StubOptions,
  WebStorage,
} from './journal';
import type { FieldPopup, PickedElement } from './live';
import type { ErrorDetails, ObjectParts, ObserverOptions } from './monitor';
import type { EncodedVideo, VideoFormat, VideoFrame } from './capture';
import type { SocketMock } from './socket-mocks';
import type { ActionTimes, CallTrace, LinePasses, ScriptSource, Trail } from './trace';

/** How each side represents the values that are not JSON. In the page they are the values themselves. */
export interface Representation {
  /** An element as an argument. */
  element: unknown;
  /** An element in a result. */
  node: unknown;
  /** Any other object of the page. */
  object: unknown;
}

/**
 * What each `<name>.entry.ts` in `src/injected` exports. The compiler checks the scripts against it in
 * `injected/contracts.ts`, and their callers in `cdp/injected.ts`.
 */
export interface InjectedScripts<R extends Representation> {
  appearance: {
    appearanceOf: (element: R['element'], properties: string[]) => Appearance<R['node']>;
    longhandsOf: (properties: string[]) => string[];
    sidewaysScroll: () => LayoutNote<R['node']> | undefined;
    unsetVariables: (element: R['element'], names: string[]) => string[];
  };
  audit: {
    hasAxe: () => boolean;
    useAxe: (module: R['object']) => void;
    audit: (root?: R['element']) => Promise<{ violations: Violation<R['node']>[]; passed: number; unsure: number }>;
  };
  axe: object;
  'built-ins': { capture: () => void };
  components: {
    pathOf: (element: R['element']) => unknown[];
    factsOf: (
      element: R['element'],
      kinds: [type: string, depth: number][],
      ...listeners: R['object'][]
    ) => Reading<ElementFacts>;
    stateOf: (id: number) => Reading<ComponentState>;
    tree: () => Reading<TreeNode[]>;
    watch: () => Reading<boolean>;
    changes: () => Reading<StateChange[]>;
    forgetSnapshot: () => void;
    startRenders: () => void;
    stopRenders: () => void;
    renders: () => Reading<{ counts: RenderCount[]; omitted: number }>;
    forgetRenders: () => void;
    originQuestions: () => unknown;
    answerOrigins: (answers: Origin[]) => void;
    internalsQuestions: () => unknown[];
    answerInternals: (answers: InternalsAnswer[], ...objects: R['object'][]) => void;
    release: () => void;
  };
  'console-values': {
    membersOf: (value: R['object'], subtype: string) => Members;
    slice: (value: R['object'], kind: Members['kind'], from: number, to: number) => object;
    markupsOf: (...nodes: R['object'][]) => string[];
    textOf: (value: R['object']) => string;
    store: (value: R['object']) => string;
    lend: (names: string[], ...values: unknown[]) => object;
    takeBack: (loan: R['object']) => string | undefined;
  };
  'content-script': {
    /** Runs a batch of `ContentScript` methods. */
    call: (json: string) => string | Promise<string>;
    adopt: (element: R['element']) => number;
    adoptRoot: (root: R['object']) => void;
    findElement: (id: number) => R['node'] | undefined;
    takeHosts: () => R['node'][];
  };
  editors: {
    link: (root: R['element'], eventName: string) => boolean;
    objectPrototype: () => object;
    adoptMonacoEditors: (objects: R['object']) => void;
  };
  'error-details': { detailsOf: (error: R['object']) => ErrorDetails };
  hints: { announceClickables: (eventName: string) => void };
  journal: { start: () => void; stop: () => void };
  live: {
    takePopup: () => FieldPopup | undefined;
    choose: (choice: number | string) => void;
    selectedText: () => string | undefined;
    describeElement: (node: R['element']) => PickedElement | undefined;
  };
  observer: {
    observe: (options: ObserverOptions) => void;
    count: (selector: string) => number;
    flush: () => void;
  };
  preview: { partsOf: (value: R['object']) => ObjectParts };
  recorder: { start: (binding: string) => void; stop: () => void };
  repeat: {
    read: () => Promise<DocumentJournal | undefined>;
    lastInputTime: () => number;
    readStorage: () => WebStorage;
    databases: () => Promise<StoredDatabase[]>;
    writeStorage: (areas: WebStorage, state?: string) => void;
    writeDatabases: (databases: StoredDatabase[]) => void;
    pathOf: (element: R['element']) => ElementPath;
    elementAt: (path: ElementPath) => R['node'] | undefined;
    find: (target: PointerTarget, reveal: boolean) => { x: number; y: number; same: boolean } | undefined;
    scroll: (path: ElementPath, left: number, top: number) => void;
    setValue: (path: ElementPath, value: FieldValue) => void;
    shown: (element?: R['element']) => string[];
  };
  result: { encode: (value: unknown) => [json: string, ...elements: R['node'][]] };
  serialize: { serialize: (value: R['object']) => string };
  'socket-mocks': {
    setRules: (scope: string, rules: SocketMock[]) => void;
    deliver: (sockets: R['object'], rule: SocketMock) => number;
  };
  storage: {
    get: (area: PageArea, key?: string) => Promise<StorageEntry[]>;
    set: (area: PageArea, key: string, value: string) => Promise<unknown>;
    remove: (area: PageArea, key: string) => Promise<boolean>;
    clear: (area: PageArea) => Promise<unknown>;
    setLocal: (entries: StorageEntry[]) => void;
  };
  stubs: {
    install: (options: StubOptions) => void;
    advance: (step: number) => void;
    fromNext: (messages: string[]) => void;
    remove: () => void;
  };
  'trace-query': {
    scripts: () => number[] | undefined;
    passwords: () => string[];
    why: (element?: R['element'], value?: string) => Trail;
    whyLine: (places: (ScriptSource & { line: number })[], text?: string) => Trail;
    calls: (action?: ActionTimes) => CallTrace;
    line: (places: (ScriptSource & { line: number })[], limit: number) => LinePasses;
    file: (source: ScriptSource, limit: number) => Pick<LinePasses, 'passes' | 'count'>[];
  };
  'trace-recorder': { install: () => void; stop: () => void };
  'turbopack-updates': {
    install: () => void;
    /** False if the page has stopped waiting for it. */
    deliver: (id: number, text: string) => boolean;
  };
  tracker: WorkTracker;
  values: {
    valueText: (value: R['object'], maxLength: number) => string;
    variablesOf: (scope: R['object'], maxLength: number) => [name: string, value: string][];
  };
  video: { add: (frames: VideoFrame[]) => void; encode: (format: VideoFormat) => Promise<EncodedVideo> };
  vitals: {
    start: () => number;
    startAtLoad: () => void;
    read: (since: number) => Promise<Vitals<R['node']>>;
    stop: () => void;
  };
}
