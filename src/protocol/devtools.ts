import type { Box, ElementSummary } from './content-script';

/** An element in an injected script's result: the element in the page, and its backend node id in the host. */
export interface ElementReference<E> {
  node: E;
  /** `tag#id.class` */
  label: string;
}

/** Why an element cannot be seen or clicked. `culprit` is the element whose styles are the cause. */
export interface Obstruction<E> {
  kind: 'hidden' | 'transparent' | 'clipped' | 'covered' | 'no-pointer-events' | 'disabled' | 'inert';
  detail: string;
  culprit?: ElementReference<E>;
  properties: string[];
}

export interface Appearance<E> {
  box: Box;
  inViewport: boolean;
  computed: Record<string, string>;
  obstruction?: Obstruction<E>;
}

/** What a framework knows of the component that rendered an element. */
export interface ComponentFacts {
  framework: 'React' | 'Vue' | 'Svelte';
  /** The component, then those around it. */
  names: string[];
  props?: string;
  /** A stack whose first frame outside the framework made the element. */
  stack?: string;
  /** A source file, with the element's position in it where that is known. */
  written?: { file: string; line?: number; column?: number };
}

export interface HandlerFacts {
  type: string;
  /** The ancestor that has it, when the element itself does not. */
  on?: string;
}

/** Times are milliseconds since the page began to load. */
export interface Vitals<E> {
  now: number;
  ttfb?: number;
  fcp?: number;
  lcp?: { time: number; element?: ElementReference<E>; url?: string; requested?: number; loaded?: number };
  cls: number;
  shifts: {
    score: number;
    time: number;
    afterInput: boolean;
    moved?: ElementReference<E>;
    dx: number;
    dy: number;
    cause?: ElementReference<E>;
  }[];
  inp?: {
    type: string;
    start: number;
    duration: number;
    delay: number;
    processing: number;
    element?: ElementReference<E>;
  };
  longTasks: { start: number; duration: number }[];
  blocking: { url: string; duration: number }[];
}

export interface Violation<E> {
  rule: string;
  impact: string;
  help: string;
  count: number;
  elements: (ElementReference<E> & { problem: string })[];
}

export type PageArea = 'local' | 'session' | 'indexeddb' | 'cache';
export type StorageEntry = [key: string, value: string];

/** What a person did, as the recorder in the page reports it. */
export type PersonEvent = { element: ElementSummary; serial: number; frame?: string } & (
  | { kind: 'click'; count: number }
  | { kind: 'fill'; value: string | boolean | string[] }
  | { kind: 'press'; key: string }
);
