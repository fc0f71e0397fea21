import { idOf } from './ids';
import { lineage } from './tree';

const MAX_PERIOD_MS = 1100;
// A change this soon after a response, or this near the end of the action, is most likely the action's own.
const REACTION_MS = 100;
const MAX_LINE_DEPTH = 6;
const MAX_CLOCKS = 20;
const MAX_TEXT_LENGTH = 300;
const TIME = /\d:\d\d/;
const INPUT_EVENTS = ['pointerdown', 'pointerup', 'click', 'keydown', 'keyup', 'input', 'change'];

const shapeOf = (text: string) => text.replace(/\d+/g, '0');
const textOf = (nodes: NodeList) => [...nodes].map((node) => node.textContent).join('');

/** Elements that have been seen to change by themselves, with the time of their last change. */
const clocks = new Map<Element, { at: number; observer: MutationObserver }>();
/** Elements that were waited for, and did not change again. */
const stills = new WeakSet<Element>();
/** Those that still wait for a tick. What the next action changes must not pass for one. */
const waiting = new Set<MutationObserver>();

function textsOf(record: MutationRecord): [before: string, after: string] {
  const { type, target, oldValue, attributeName } = record;
  if (type === 'childList') return [textOf(record.removedNodes), textOf(record.addedNodes)];
  return [oldValue ?? '', (attributeName ? (target as Element).getAttribute(attributeName) : target.nodeValue) ?? ''];
}

/** Resolves at the element's next change, and from then on keeps its time in `clocks`. */
function nextTick(element: Element, ms: number): Promise<boolean> {
  clocks.get(element)?.observer.disconnect();
  clocks.delete(element);
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      waiting.delete(observer);
      clocks.set(element, { at: performance.now(), observer });
      resolve(true);
    });
    waiting.add(observer);
    observer.observe(element, { subtree: true, childList: true, characterData: true, attributes: true });
    setTimeout(() => {
      if (waiting.delete(observer)) observer.disconnect();
      resolve(false);
    }, ms);
  });
}

/** The element and those around it whose outline line holds its text. */
function holdersOf(element: Element): Element[] {
  const chain = lineage(element);
  const block = chain.findIndex((at) => !/^(inline|contents)/.test(getComputedStyle(at).display));
  return chain.slice(0, block + 1);
}

/** Tells clocks and counters from an action's effects. Only numbers that go on changing after the action count. */
export class Ticks {
  private readonly changes = new Map<Element, { times: number[]; isTime: boolean; inText: boolean }>();
  /** Elements whose words changed, or that changed while the input was handled. */
  private readonly affected = new Set<Element>();
  private readonly running = new Set<Element>();
  private readonly responseTimes: number[] = [];
  private readonly listening = new AbortController();
  private readonly responses = new PerformanceObserver((list) => this.noteResponses(list.getEntries()));
  private inputAt = performance.now();
  private input: Event | undefined;
  private suspects: Element[] = [];
  /** `parts` are a suspect's descendants as the outline has them, before a tick draws them anew. */
  private readonly checks = new Map<Element, { verdict: Promise<boolean>; parts: Element[] }>();

  constructor() {
    for (const observer of waiting) observer.disconnect();
    for (const [element, { at, observer }] of clocks) {
      if (this.inputAt - at < MAX_PERIOD_MS) this.running.add(element);
      else if (clocks.delete(element)) observer.disconnect();
    }
    const onInput = (event: Event) => ([this.input, this.inputAt] = [event, performance.now()]);
    for (const name of INPUT_EVENTS) addEventListener(name, onInput, { capture: true, signal: this.listening.signal });
    this.responses.observe({ type: 'resource' });
  }

  note(record: MutationRecord, element: Element): void {
    const [before, after] = textsOf(record);
    if (before === after) return;
    const inText = record.type !== 'attributes';
    // Observers are called right after the listener that made the change, while its event is still being dispatched.
    const isFromInput = Boolean(this.input?.eventPhase);
    if (after.length > MAX_TEXT_LENGTH || shapeOf(before) !== shapeOf(after) || isFromInput) {
      if (inText) this.affected.add(element);
      return;
    }
    const change = this.changes.get(element) ?? { times: [], isTime: false, inText };
    change.times.push(performance.now());
    change.isTime ||= TIME.test(after);
    change.inText ||= inText;
    this.changes.set(element, change);
  }

  /** Stops watching, and says whether anything looked like a clock. */
  end(): boolean {
    this.listening.abort();
    this.noteResponses(this.responses.takeRecords());
    this.responses.disconnect();
    const now = performance.now();
    const isUnprompted = (time: number) =>
      now - time > REACTION_MS &&
      [this.inputAt, ...this.responseTimes].every((cause) => time < cause || time - cause > REACTION_MS);
    for (const [element, { times, isTime }] of this.changes) {
      const repeats = (times.at(-1) ?? 0) - (times[0] ?? 0) > REACTION_MS / 2;
      const isSuspect = !stills.has(element) && (isTime || repeats || times.some(isUnprompted));
      if (!this.affected.has(element) && (this.running.has(element) || isSuspect)) this.suspects.push(element);
    }
    this.suspects = this.suspects.slice(0, MAX_CLOCKS);
    for (const element of this.suspects) {
      const verdict = this.running.has(element) ? Promise.resolve(true) : this.ticksAgain(element);
      this.checks.set(element, { verdict, parts: [...element.querySelectorAll('*')] });
    }
    return this.suspects.length > 0;
  }

  /** The suspects that were running before the action, or that change again within `ms`. */
  async confirm(ms: number): Promise<{ elements: Element[]; lineIds: number[] }> {
    const timeout = new Promise((resolve) => setTimeout(resolve, ms));
    const ticks = (element: Element) =>
      ms > 0 ? Promise.race([this.checks.get(element)?.verdict, timeout]) : Promise.resolve(this.running.has(element));
    const verdicts = await Promise.all(this.suspects.map(ticks));
    const elements = this.suspects.filter((_, at) => verdicts[at]);
    // A line that also holds another change is reported.
    const others = [...this.affected, ...this.changes.keys()].filter((element) => !elements.includes(element));
    const [shared, aroundOthers] = [new Set(others.flatMap(holdersOf)), new Set(others.flatMap(lineage))];
    // A row or a heading has the text of the blocks in it.
    const outerOf = (element: Element) =>
      lineage(element)
        .slice(0, MAX_LINE_DEPTH)
        .filter((at) => !aroundOthers.has(at));
    const lines = elements
      .filter((element) => this.changes.get(element)?.inText)
      .flatMap((element) => [...holdersOf(element), ...outerOf(element), ...(this.checks.get(element)?.parts ?? [])]);
    return { elements, lineIds: lines.filter((element) => !shared.has(element)).map(idOf) };
  }

  private async ticksAgain(element: Element): Promise<boolean> {
    const due = (this.changes.get(element)?.times.at(-1) ?? 0) + MAX_PERIOD_MS - performance.now();
    const ticked = due > 0 && (await nextTick(element, due));
    if (!ticked) stills.add(element);
    return ticked;
  }

  private noteResponses(entries: PerformanceEntry[]): void {
    for (const entry of entries as PerformanceResourceTiming[])
      this.responseTimes.push(entry.responseStart, entry.responseEnd);
  }
}
