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

/** An ancestor or a descendant that decides where an element is, or what shows of it. */
export interface LayoutNote<E> {
  kind: 'clip' | 'containing-block' | 'stacking-context' | 'overflow';
  /** A sentence that the culprit's name ends. */
  detail: string;
  culprit?: ElementReference<E>;
  /** `opacity: 0.9` */
  because?: string;
  properties: string[];
}

export interface Appearance<E> {
  box: Box;
  inViewport: boolean;
  computed: Record<string, string>;
  obstruction?: Obstruction<E>;
  layout: LayoutNote<E>[];
  /** The longhands that have no effect on it, with the reasons. */
  inactive: Record<string, string>;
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
  | { kind: 'upload'; names: string[] }
  | { kind: 'drag'; to?: ElementSummary; dx: number; dy: number }
);
