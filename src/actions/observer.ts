import { within } from '../base/async';
import { hasCode, ignore } from '../base/errors';
import { clip, quote } from '../base/text';
import type { Browser } from '../browser/browser';
import type { Frame, FrameDocument } from '../browser/frames';
import type { Dialog, Tab } from '../browser/tab';
import type { ActionSteps } from '../page/action-steps';
import { PageDocument, unlessGone, type PageElement } from '../page/document';
import { BrowserEffectsWatcher, type BrowserEffects } from './browser-effects';
import type { Operation } from '../page/operation';
import { diffOutlines, formatDiff, formatOrder, withoutTicking } from '../page/outline/diff';
import { snapshot, type Line } from '../page/outline/snapshot';
import { refOf } from '../page/refs';
import type { Changes } from '../protocol/content-script';
import { SETTLE_MS, Settling } from './settle';

export interface Navigation {
  url: string;
  title?: string;
  http_status?: number;
  /** The address changed and the document stayed. */
  same_document?: true;
  /** The browser shows its error page. */
  failed?: true;
  /** The new page shows nothing. */
  blank?: true;
  /** It is empty so far, and its code or data is still on the way. */
  loading?: true;
}

export const STILL_LOADING = 'It is still loading, and empty so far';

export interface PageEffects extends BrowserEffects {
  navigation?: Navigation;
  /** A navigation that had not finished when the report was made. */
  loading?: string;
  changes?: string[];
  /** What else changed, when the outline did not: the DOM, the scroll position, storage. */
  dom_changes?: string[];
  pending_requests?: string[];
  /** The delay of a timer that the action set and did not wait for, when the outline has not changed. */
  pending_timer_ms?: number;
  /** The framework that had yet to attach its handlers when the input came. */
  not_hydrated?: string;
  /** What the page asked of the browser, which changes nothing that an outline shows. */
  browser_calls?: string[];
  /** The element to `fill` with a path, while `showOpenFilePicker` waits. */
  file_picker?: { ref: string };
  /** The call asked not to wait, so more may follow. */
  not_waited?: boolean;
  dialog?: Dialog;
  pause?: string;
  closed?: true;
}

export interface ActionPlan {
  /**
   * - `input`: the usual action, compared with the page before it.
   * - `navigation`: replaces the page, which may not be answering.
   * - `resumption`: lets a page that a dialog or a pause had stopped run on, and reports the rest of the action that it stopped in.
   */
  kind?: 'input' | 'navigation' | 'resumption';
  /** For a `navigation`: it may stay in the document, as Back does in a single-page app. */
  mayStay?: boolean;
  /** The frames that the action reaches, beside the main one. */
  frames?: Frame[];
  target?: PageElement;
  /** The input starts with a press on the target. Its guard is set along with the outline, which saves a round trip. */
  guardsPress?: boolean;
  /** It only edits fields, and its own result says what they hold. */
  onlyEdits?: boolean;
  /** Elements whose change the tool's own result already reports. */
  reported?: PageElement[];
  /** It may only be reading. If it changes nothing, the action before it is still the last one. */
  mayOnlyRead?: boolean;
}

export interface Baseline {
  url: string;
  document: FrameDocument;
  outline?: Line[];
  /** Where the page was in the last report that a pause or a dialog cut short. */
  reported?: { url: string; document: FrameDocument };
}

const OUTLINE_OPTIONS = { runLimit: 100, memory: 'effects', behindOverlays: true, frameTimeout: 500 };
const MAX_CHANGES = 10;
const MAX_TEXT_LENGTH = 120;
const MAX_PENDING_REQUESTS = 3;
const REPORT_TIMEOUT_MS = 5000;
const BASELINE_TIMEOUT_MS = 1500;
// A guard expires in the page, so an older one is set again.
const MAX_GUARD_AGE_MS = 1000;

/** One action, from the page before it to the report of what it caused. */
export class ActionObserver {
  private readonly tab: Tab;
  private readonly frames: Frame[];
  private readonly settling: Settling;
  private readonly browserEffects: BrowserEffectsWatcher;
  private readonly baseline: Baseline;
  private isPerforming = false;
  /** When the guard was set, until the input takes it over. */
  private guardedAt: number | undefined;
  /** The documents that have stopped noting their changes. */
  private readonly unwatched = new Set<PageDocument>();

  constructor(
    private readonly op: Operation,
    browser: Browser | undefined,
    private readonly plan: ActionPlan,
  ) {
    const tab = (this.tab = op.tab);
    const reached = [...(plan.frames ?? []), ...(plan.target ? [plan.target.doc.frame] : [])];
    this.frames = [...new Set([tab.frames.main, ...reached])];
    this.baseline = (plan.kind === 'resumption' && tab.state.actionHistory.interrupted) || {
      url: tab.url,
      document: tab.frames.main.document,
    };
    tab.state.actionHistory.interrupted = undefined;
    tab.state.actionHistory.outlines = {};
    this.settling = new Settling(op, this.frames);
    this.browserEffects = new BrowserEffectsWatcher(op, browser, this.frames);
  }

  async run(perform: (steps: ActionSteps) => Promise<void>): Promise<PageEffects> {
    const { op, tab, settling, browserEffects, plan } = this;
    const limit = plan.kind === 'navigation' ? SETTLE_MS.load : SETTLE_MS.action;
    let effects: PageEffects = {};
    let settled = false;
    try {
      if ((plan.kind ?? 'input') === 'input') await this.prepare();
      else if (plan.mayStay && !tab.dialog && !tab.crashed && !tab.frames.main.pending)
        await within(settling.timeoutFor(BASELINE_TIMEOUT_MS), this.prepare().catch(ignore));
      this.isPerforming = true;
      op.mayCloseTab = plan.kind !== 'navigation';
      await perform({
        takeGuard: () => this.takeGuard(),
        settle: async ({ final } = { final: false }) => {
          if (op.settles) await settling.settle(limit);
          settled = final;
        },
        expectNavigation: () => settling.expectNavigation(),
        unlessNavigating: (answer) => settling.unlessNavigating(answer),
      });
      if (op.settles) {
        if (!settled) await settling.settle(limit);
        await browserEffects.waitForEvents(settling.expectsDownload, (ms) => settling.timeoutFor(ms));
      }
      effects = { ...(await this.describePage()), not_waited: !op.settles || undefined };
    } catch (error) {
      const closedItself = tab.isClosed && !tab.connection.root.closeReason && hasCode(error, 'E_SESSION_EXPIRED');
      if (!this.isPerforming || !(closedItself || hasCode(error, 'E_DIALOG_OPEN', 'E_PAUSED'))) throw error;
      const [{ url, document }, { reported }] = [tab.frames.main, this.baseline];
      tab.state.actionHistory.interrupted = { ...this.baseline, reported: { url, document } };
      effects = {
        closed: closedItself || undefined,
        navigation: reported?.url === url && reported.document === document ? undefined : this.navigation(),
        dialog: tab.dialog,
        pause: await tab.pause?.describe(),
      };
    } finally {
      const isInterrupted = tab.state.actionHistory.interrupted !== undefined;
      settling.end({ keepTracking: isInterrupted });
      browserEffects.end();
      if (this.guardedAt !== undefined) plan.target?.doc.cleanUp('endGuard');
      if (!isInterrupted && this.baseline.outline)
        for (const doc of this.documents()) if (!this.unwatched.has(doc)) doc.cleanUp('takeChanges');
    }
    op.signal.throwIfAborted();
    return { ...effects, ...(await browserEffects.report()) };
  }

  private documents(): PageDocument[] {
    return this.frames.map((frame) => PageDocument.of(frame)).filter((doc) => doc.isCurrent);
  }

  private async prepare(): Promise<void> {
    const { op } = this;
    const [outline] = await Promise.all([
      snapshot(op, { ...OUTLINE_OPTIONS, keep: this.plan.target }),
      this.settling.begin(),
      ...this.documents().map((doc) => doc.call(op, 'watchChanges').catch(unlessGone)),
      this.plan.guardsPress && this.setGuard(),
    ]);
    // One that comes too late may already show the action's effects.
    if (!this.isPerforming) this.baseline.outline = this.tab.state.actionHistory.outlines.before = outline;
  }

  private async setGuard(): Promise<void> {
    const { target } = this.plan;
    this.guardedAt = performance.now();
    // If the element has gone, the input meets that itself.
    await target?.doc
      .call(this.op, 'guardPress', target.id, this.tab.hasTouch)
      .catch(() => (this.guardedAt = -Infinity));
  }

  private takeGuard(): boolean {
    const age = performance.now() - (this.guardedAt ?? -Infinity);
    this.guardedAt = undefined;
    return age < MAX_GUARD_AGE_MS;
  }

  private navigation(): Navigation | undefined {
    const { url, document } = this.tab.frames.main;
    if (document !== this.baseline.document) return { url, failed: document.unreachableUrl ? true : undefined };
    return url === (this.baseline.reported ?? this.baseline).url ? undefined : { url, same_document: true };
  }

  private async describePage(): Promise<PageEffects> {
    const { tab, settling } = this;
    const { traffic } = settling;
    const pending = traffic.awaited(traffic.actionStartedAt).filter(({ url }) => url !== tab.frames.main.pending?.url);
    const readable = this.op.sites.mayRead(tab.frames.main.siteUrl);
    const reading = readable ? settling.unlessNavigating(this.readPage().catch(unlessGone)) : Promise.resolve({});
    const read = await within(settling.timeoutFor(REPORT_TIMEOUT_MS), reading);
    const loading = tab.frames.main.pending?.url;
    const { atStart, atInput } = settling.unhydrated;
    const { calls, pickerDocument: doc } = settling;
    const body =
      doc && (await doc.call(this.op, 'select', { kind: 'css', value: 'body' }, 1).catch(unlessGone))?.ids[0];
    return {
      navigation: this.navigation(),
      ...(read ?? (!loading && { changes: ['The page was too busy to be compared. Call read_page.'] })),
      loading,
      // A page that the input has replaced, as by submitting a form natively, cannot tell any more.
      not_hydrated:
        atInput ?? (this.plan.target && tab.frames.main.document !== this.baseline.document ? atStart : undefined),
      browser_calls: calls.size ? [...calls] : undefined,
      file_picker: doc && body ? { ref: refOf(tab, { doc, id: body }) } : undefined,
      pending_requests: pending.length
        ? pending.slice(0, MAX_PENDING_REQUESTS).map(({ method, url }) => `${method} ${clip(url, 200)}`)
        : undefined,
    };
  }

  private emptiness(): Pick<Navigation, 'blank' | 'loading'> {
    return (this.settling.traffic.loading() ?? this.settling.laterTimerMs) ? { loading: true } : { blank: true };
  }

  private async takeChanges(doc: PageDocument): Promise<Changes> {
    const { op, settling } = this;
    const changes = await doc.call(op, 'takeChanges');
    this.unwatched.add(doc);
    if (!changes.mayTick || op.tab.pause) return changes;
    // A clock that the action itself started is its effect.
    return doc.call(op, 'withoutTicks', settling.startedLoop ? 0 : settling.timeoutFor(REPORT_TIMEOUT_MS) / 2);
  }

  private async readPage(): Promise<PageEffects> {
    const { op, tab, baseline, plan } = this;
    const navigation = this.navigation();
    if (navigation && !navigation.same_document) {
      const [doc, known] = [PageDocument.of(tab.frames.main), this.settling.status];
      const { title, blank, httpStatus } = known?.doc === doc ? known.value : await doc.call(op, 'status');
      tab.update({ title });
      const emptiness = blank && navigation.url !== 'about:blank' && this.emptiness();
      return {
        navigation: navigation.failed ? navigation : { ...navigation, title, http_status: httpStatus, ...emptiness },
      };
    }
    if (!baseline.outline) return {};
    const docs = this.documents();
    const [mutations, after] = await Promise.all([
      Promise.all(docs.map((doc) => this.takeChanges(doc).catch(unlessGone))),
      snapshot(op, { ...OUTLINE_OPTIONS, compare: true }),
    ]);
    tab.state.actionHistory.outlines.after = after;
    const ticks = ({ doc, id }: Line) => mutations[docs.indexOf(doc)]?.ticking?.includes(id) ?? false;
    const diff = withoutTicking(diffOutlines(baseline.outline, after), ticks);
    const isReported = (line: Line) => plan.reported?.some(({ doc, id }) => line.doc === doc && line.id === id);
    const unreported = diff.changed.filter(({ to }) => !isReported(to) || /invalid/.test(to.states ?? ''));
    const style = { ref: (line: Line) => refOf(tab, line), maxLength: MAX_TEXT_LENGTH };
    const changes = formatDiff({ ...diff, changed: unreported }, style, MAX_CHANGES);
    changes.push(...formatOrder(diff));
    // An outline has no line for a spinner that CSS draws.
    if (baseline.outline.length && !after.length && (await PageDocument.of(tab.frames.main).call(op, 'status')).blank)
      changes.unshift(
        this.emptiness().loading ? 'The page is still loading, and empty so far.' : 'The page now shows nothing.',
      );
    changes.push(
      ...mutations.flatMap((seen) => seen?.transient ?? []).map((text) => `Shown for a moment: ${quote(text)}`),
    );
    const invalid = mutations.flatMap((seen) => seen?.invalid ?? []);
    // The outline diff shows an invalid field only the first time.
    if (!changes.some((change) => change.includes('invalid=')))
      changes.push(...invalid.map((text) => `Failed validation: ${text}`));
    const dom = mutations.flatMap((seen) => seen?.other ?? []);
    return changes.length
      ? { changes }
      : {
          dom_changes: dom.length && !plan.reported?.length ? dom : undefined,
          pending_timer_ms: this.settling.laterTimerMs,
        };
  }
}
