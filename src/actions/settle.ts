import { ignore } from '../base/errors';
import { Disposables } from '../base/events';
import type { Frame } from '../browser/frames';
import { callScript, ignoreScriptError, installScript, type ScriptArgs, type ScriptFunction } from '../cdp/injected';
import type { PageStatus, TrackedWork } from '../protocol/content-script';
import { PageDocument, unlessGone } from '../page/document';
import type { Operation } from '../page/operation';
import { Traffic } from '../network/traffic';

export const SETTLE_MS = { action: 3000, load: 1500, navigation: 10_000 };
// Left of the deadline for making the report.
const REPORT_RESERVE_MS = 150;
const IDLE_TIMEOUT_MS = 1500;
// A page can ask for a navigation that the browser never starts.
const NAVIGATION_START_MS = 400;
const RECHECK_MS = 20;

/** Undefined if the tracker throws: it runs in the main world, where the page can break it. */
async function askTracker<F extends ScriptFunction<'tracker'>>(
  op: Operation,
  doc: PageDocument,
  name: F,
  ...args: ScriptArgs<F>
) {
  try {
    doc.workTracker ??= await installScript(
      doc.sender(op),
      { uniqueContextId: (await doc.mainContext(op)).uniqueId },
      'tracker',
    );
    return await callScript(doc.sender(op), doc.workTracker, name, args, { awaitPromise: name === 'tracker.idle' });
  } catch (error) {
    return ignoreScriptError(error);
  }
}

/** Waits for what one action started: navigation, requests, short timers and animations. Never for a fixed time. */
export class Settling {
  /** The page began a download that the browser has yet to announce. */
  expectsDownload = false;
  /** A timer that the input set and that was too long to wait for. */
  laterTimerMs: number | undefined;
  /** The framework that had not hydrated the page when the action began, and its target when the input came. */
  readonly unhydrated: { atStart?: string; atInput?: string } = {};
  /** What the page asked of the browser, such as `print`. */
  readonly calls = new Set<string>();
  /** The document that has opened a file picker. */
  pickerDocument: PageDocument | undefined;
  /** The action started something that repeats, such as a countdown. */
  startedLoop = false;
  /** A new page's status, if it settled. Reading it here saves a navigation from installing the content script. */
  status: { doc: PageDocument; value: PageStatus } | undefined;
  readonly traffic: Traffic;
  private readonly listeners = new Disposables();
  private readonly firstDocuments: Set<unknown>;
  private requestedAt = -Infinity;

  constructor(
    private readonly op: Operation,
    private readonly frames: Frame[],
  ) {
    this.traffic = op.tab.state.traffic;
    this.traffic.beginAction();
    this.firstDocuments = new Set(frames.map((frame) => frame.document));
    for (const { session, id } of frames) {
      this.listeners.add(
        session.on('Page.frameRequestedNavigation', ({ frameId, disposition, url }) => {
          if (frameId === id && disposition === 'currentTab' && /^(https?|file|blob|about):/.test(url))
            this.requestedAt = performance.now();
        }),
        session.on('Page.frameStartedNavigating', () => (this.requestedAt = -Infinity)),
      );
    }
    this.listeners.add(op.tab.frames.navigated.on(() => (this.requestedAt = -Infinity)));
  }

  /** Starts noting the page's timers and animations. */
  async begin(): Promise<void> {
    const pending = this.documents().map((doc) => askTracker(this.op, doc, 'tracker.begin').catch(unlessGone));
    this.unhydrated.atStart = (await Promise.all(pending)).at(-1);
  }

  expectNavigation(): void {
    if (this.frames.every((frame) => !frame.pending && this.firstDocuments.has(frame.document)))
      this.requestedAt = performance.now();
  }

  /** How long a step may take and still leave time for the report. */
  timeoutFor(ms: number): number {
    return Math.min(ms, Math.max(this.op.remaining() - REPORT_RESERVE_MS, this.op.remaining() / 2));
  }

  async settle(limit: number): Promise<void> {
    const { op, traffic } = this;
    const started = performance.now();
    let end = started + limit;
    const left = () => this.timeoutFor(end - performance.now());
    const busy = () => traffic.awaited(traffic.actionStartedAt).length > 0;
    while (left() > 1 && op.remaining() > RECHECK_MS) {
      if (this.isNavigating()) {
        await this.poll(
          () => !this.isNavigating(),
          this.timeoutFor(started + SETTLE_MS.navigation - performance.now()),
        );
        if (this.isNavigating()) return;
        end = performance.now() + SETTLE_MS.load;
      }
      const docs = this.documents();
      const idleMs = Math.min(left(), IDLE_TIMEOUT_MS);
      const idle = Promise.all(
        docs.map((doc) => askTracker(op, doc, 'tracker.idle', idleMs, this.isNewPage(doc)).catch(unlessGone)),
      );
      // A busy script is waited for: until it returns, nobody knows what the action did.
      const reports = await this.unlessNavigating(idle);
      this.unhydrated.atInput ??= reports?.find((report) => report?.unhydrated)?.unhydrated;
      this.laterTimerMs = reports?.find((report) => report?.laterTimerMs)?.laterTimerMs;
      this.expectsDownload ||= reports?.some((report) => report?.download) ?? false;
      docs.forEach((doc, at) => this.note(doc, reports?.[at]));
      if (!busy() && !this.isNavigating() && docs.every((doc) => doc.isCurrent)) {
        const [[doc], value] = [docs, reports?.[0]?.status];
        this.status = doc && value && { doc, value };
        return;
      }
      await this.poll(() => !busy() || this.isNavigating(), left());
    }
  }

  /** Chrome holds back commands to a page while it navigates, so waiting for one would mean waiting for the server. */
  async unlessNavigating<T>(answer: Promise<T>): Promise<T | undefined> {
    let watch = { dispose() {} };
    const navigating = new Promise<undefined>((resolve) => {
      const check = () => this.frames.some((frame) => frame.pending) && resolve(undefined);
      watch = this.op.tab.frames.changed.on(check);
      check();
    });
    return Promise.race([answer, navigating]).finally(() => watch.dispose());
  }

  /** With `keepTracking`, the tracker stays active for the call that resumes the page. */
  end({ keepTracking = false } = {}): void {
    this.listeners.dispose();
    this.traffic.endAction();
    for (const doc of keepTracking ? [] : this.documents()) {
      if (doc.workTracker) callScript(doc.session, doc.workTracker, 'tracker.end', []).catch(ignore);
    }
  }

  private note(doc: PageDocument, { calls = [], startedLoop = false }: Partial<TrackedWork> = {}): void {
    this.startedLoop ||= startedLoop;
    if (calls.includes('showOpenFilePicker') && !this.pickerDocument) {
      this.pickerDocument = doc;
      doc.hasOpenPicker = true;
    }
    for (const name of calls) this.calls.add(name);
  }

  private documents(): PageDocument[] {
    return this.frames
      .map((frame) => PageDocument.of(frame))
      .filter((doc) => doc.isCurrent && this.op.sites.mayRead(doc.frame.siteUrl));
  }

  private isNewPage({ frame }: PageDocument): boolean {
    return !frame.parent && !this.firstDocuments.has(frame.document);
  }

  private isNavigating(): boolean {
    const isLoading = ({ document }: Frame) =>
      !this.firstDocuments.has(document) && !document.reached.has('DOMContentLoaded');
    const attached = this.frames.filter((frame) => this.op.tab.frames.get(frame.id));
    return (
      performance.now() - this.requestedAt < NAVIGATION_START_MS ||
      attached.some((frame) => frame.pending ?? isLoading(frame))
    );
  }

  // Some conditions turn true by time alone, so events are not enough.
  private async poll(condition: () => boolean, ms: number): Promise<void> {
    const end = performance.now() + ms;
    const events = [this.traffic.changed, this.op.tab.frames.changed];
    while (
      performance.now() < end &&
      !(await this.op.until(condition, events, Math.min(RECHECK_MS, end - performance.now())))
    ) {
      if (this.op.tab.session.closeReason) throw this.op.tab.session.closeReason;
    }
  }
}
