import type { OutlineNode, OutlineOptions } from './outline';

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface Query {
  kind: 'css' | 'xpath' | 'text';
  value: string;
  containing?: string;
}

export interface Matches {
  count: number;
  ids: number[];
  /** The visible match that a person would mean: one that can be seen, and is not behind a dialog. */
  firstVisible?: number;
  /** That match is not transparent, clipped away or off the page. */
  seen?: boolean;
  reach?: Reach;
}

/** An element, and where the pointer reaches it as the page stands. */
export interface Reach {
  summary: ElementSummary;
  point: Point;
}

/** Enough to name an element in a result, and to find it again in another run. */
export interface ElementSummary {
  tag: string;
  role?: string;
  name: string;
  /** `tag#id.class` */
  label: string;
  /** A selector that matches only this element in its document or shadow root, from its most stable attributes. */
  css: string;
  /** The text of its row or card, when only that distinguishes it from similar elements. */
  item?: string;
  /** It is inside a closed shadow root. */
  sealed?: true;
  visible: boolean;
  /** Visible, and not transparent, clipped away or off the page. */
  seen: boolean;
  href?: string;
  /** It holds a password or the like. */
  secret?: true;
  /** An option of a select element, which has no box to click. */
  nativeOption?: true;
}

export interface ElementDetail {
  tag: string;
  text: string;
  inner_html: string;
  outer_html: string;
  /** In the viewport of the element's frame. */
  position: Box;
  visible: boolean;
  value?: string;
  states?: string;
}

/** Why an element cannot take the pointer. */
export interface Obstacle {
  kind:
    'hidden' | 'disabled' | 'moving' | 'covered' | 'clipped' | 'locked' | 'inert' | 'offscreen' | 'no-pointer-events';
  /** What covers it, or why it is hidden. */
  detail?: string;
}

export type Aim = { points: Point[] } | { obstacle: Obstacle };
export type ScrollAlignment = 'center' | 'end' | 'start';

export interface ScrollPosition extends Point {
  max_x: number;
  max_y: number;
}

export interface Scrolled {
  label: string;
  /** Both are absent where a script handles the wheel, and keeps the position to itself. */
  from?: ScrollPosition;
  to?: ScrollPosition;
  /** The element whose `overflow` keeps the page from scrolling. */
  lockedBy?: string;
}

export interface InnerScroller {
  id: number;
  label: string;
  position: ScrollPosition;
  /** The page itself hardly scrolls, as in an app shell. */
  isMain: boolean;
}

export type FieldValue = string | number | boolean | string[];

/** How a field takes a value, worked out without changing anything. `id` is the control itself. */
export type FieldPlan = { id: number; secret?: true } & (
  | { kind: 'text' | 'rich' | 'direct' | 'editor'; text: string; earlier?: string }
  | { kind: 'toggle'; checked: boolean }
  | { kind: 'select'; options: number[] }
  // `drop` and `picker` are for an element that is no field, and can only be given files.
  | { kind: 'file' | 'drop' | 'picker'; multiple: boolean }
);

export interface FieldState {
  /** As a person would read it. */
  shown: string;
  checked?: boolean;
  options?: number[];
  /** The names of the files that a file input was last given. Pages often empty it at once. */
  files?: string[];
}

export interface PageStatus {
  title: string;
  /** Nothing in the body shows. */
  blank: boolean;
  /** The HTTP status of the document, where it has one. */
  httpStatus?: number;
}

export interface Changes {
  /** A few of the things that changed, such as `class of p#out` or `localStorage`. */
  other: string[];
  /** Messages that appeared and have gone again. */
  transient: string[];
  /** Fields that failed validation, each with the browser's message. */
  invalid: string[];
  /** Some of them may come from a clock, which `withoutTicks` finds out. */
  mayTick?: boolean;
  /** The elements whose lines change by themselves. */
  ticking?: number[];
}

export interface PageContent {
  content: string;
  title: string;
  baseUrl: string;
  metadata: Record<string, string>;
}

/** A failure that the page's code has put in the caller's terms. */
export interface Refusal {
  code: 'E_INVALID_ARGS' | 'E_STALE_REF' | 'E_NOT_INTERACTABLE';
  problem: string;
  remedy: string;
  /** The condition may be temporary, so the call is worth retrying. */
  passing?: true;
}

export type ScriptCall = [method: keyof ContentScript, args: unknown[]];
/** `fault` is the stack of an unexpected exception. */
export type ScriptReply = { value?: unknown; refusal?: Refusal; fault?: string };

/** What runs in each document's isolated world. Elements travel as numbers, which are never reused in a document. */
export interface ContentScript {
  outline(options: OutlineOptions): OutlineNode[];
  /** Sets aside the elements that may hide a closed shadow root, and says whether there are any. */
  noteHosts(): boolean;
  /** The code editors that do not answer this event yet. It searches the roots that `noteHosts` saw. */
  findEditors(eventName: string): number[];
  /** Whether the pointer is in this document. */
  isUnderPointer(): boolean;
  isInItem(id: number, item: string): boolean;
  /** Elements that the page's own world finds listeners on announce themselves with this event. False if none can. */
  listenForHints(eventName: string): boolean;
  /** `withReach` adds the `reach` of the visible match, which saves a pointer action a round trip. */
  select(query: Query, limit: number, withReach?: boolean): Matches;
  holdsText(id: number, text: string): boolean;
  summarize(id: number): ElementSummary;
  detail(ids: number[], options: { longest: number; showSecrets: boolean }): ElementDetail[];
  extract(ids: number[], fields: Record<string, string>, showSecrets: boolean): Record<string, string | null>[];
  content(format: 'html' | 'text' | 'visible-html', options: { root?: number; showSecrets: boolean }): PageContent;
  status(): PageStatus;
  viewport(): { width: number; height: number; pixelRatio: number };
  /** The boxes in the viewport, or null for an element that shows none. */
  boxes(ids: number[]): (Box | null)[];
  /** The element's box, clipped by its containers. */
  shownBox(id: number): Box;
  /** Draws labelled frames over the page, in document coordinates. An empty list removes them. */
  annotate(marks: (Box & { label: string })[]): void;

  aim(
    id: number,
    options: { scroll?: ScrollAlignment; mayScroll?: boolean; allowDisabled?: boolean; many?: boolean },
  ): Aim;
  /** Undefined if the element is disabled, covered, moving or out of view. It changes nothing. */
  reach(id: number): Reach | undefined;
  /** Which of the points reach this frame element. */
  aimThrough(id: number, points: Point[]): Aim;
  elementAt(point: Point): number | null;
  /** Stops the next press unless it lands on the element. */
  guardPress(id: number, byTouch: boolean): void;
  /** Ends the guard: `hit`, `none` if no press came, or what the stopped press would have hit. */
  endGuard(): 'hit' | 'none' | { cover: string };
  scrollIntoView(id: number, smooth: boolean): Promise<void>;
  /** Scrolls the element or the nearest container that can move, or the page. Says where it was, and where it is. */
  scrollBy(id: number | null, delta: Point, smooth: boolean): Promise<Scrolled | { frame: number }>;
  /** The largest element in view that hides content by scrolling it, other than the page. */
  innerScroller(): InnerScroller | undefined;
  scrollTo(id: number, position: Point): void;
  /** Watches the next tap. `tapEnded` resolves once it has become a click, or will not. */
  watchTap(): void;
  tapEnded(): Promise<void>;
  /** Whether the browser, and not a script, drags the element. */
  isDraggable(id: number): boolean;
  /** Watches files that are dragged over the document. */
  watchDrop(): void;
  /** Whether the page would take them where they are now, and their names once they are dropped. */
  dropState(): { accepted: boolean; files?: string[] };
  endDrop(): void;

  planField(id: number, value: FieldValue, hasOpenPicker: boolean): FieldPlan;
  /** Notes the files that an input is given, for `readField`. */
  watchFiles(id: number): void;
  /** Focuses the element. `all` selects its text, and `end` puts the caret after it unless it had the focus. */
  focus(id: number, selection: 'all' | 'end'): void;

  /** The body stands in while no element has the focus. */
  focused(): { id: number; editable: boolean; isBody?: boolean };
  setField(plan: FieldPlan): void;
  announceChange(id: number): void;
  readField(id: number): FieldState;
  /** Refuses if the field's form would not be sent. Otherwise watches it, so that `wasSubmitted` can tell. */
  watchSubmit(id: number): void;
  wasSubmitted(): boolean;
  /** Submits the field's form as its button would. False if it has none. */
  submitForm(id: number): boolean;
  chooseOption(id: number): void;
  /** Watches the next key press. `watchedKey` then says whether the page took it, and how much text is selected. */
  watchKey(): void;
  watchedKey(): { handled: boolean; selected: number; password: boolean };

  /** Starts noting changes to the document. `takeChanges` ends that, and describes a few. */
  watchChanges(): void;
  takeChanges(): Changes;
  /** The last changes, without those that a clock made. It waits up to `ms` to see a clock tick again. */
  withoutTicks(ms: number): Promise<Changes>;
  /** Resolves at the next change, or after `ms`. False at once in a document that cannot be watched. */
  nextChange(ms: number): Promise<boolean>;
  nextFrames(count: number): Promise<void>;
  isAnimating(): boolean;
}

export const PICKERS = ['showOpenFilePicker', 'showSaveFilePicker', 'showDirectoryPicker'] as const;

export interface TrackedWork {
  download: boolean;
  /** What the page asked of the browser, such as `print`. */
  calls: string[];
  /** The action started something that repeats, such as a countdown. */
  startedLoop?: boolean;
  laterTimerMs?: number;
  /** The framework that had not yet hydrated the input's target. */
  unhydrated?: string;
  status?: PageStatus;
}

/** What runs in the page's own world during an action, to learn what the action started. */
export interface WorkTracker {
  /** Returns the framework that has yet to hydrate the page. */
  begin(): string | undefined;
  /** Resolves when the timers, frames and animations begun since `begin` are over, or after `ms`. */
  idle(ms: number, withStatus: boolean): Promise<TrackedWork>;
  end(): void;
  /** Keeps the next drop from the page. `answerPicker` gives its files to the open picker, and says whether it could. */
  catchDrop(): void;
  hasCaughtDrop(): boolean;
  answerPicker(): Promise<boolean>;
}
