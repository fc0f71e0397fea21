import type { Protocol } from 'devtools-protocol';
import { deferred } from '../../base/async';
import { ToolError, hasCode, ignore } from '../../base/errors';
import type { Disposable } from '../../base/events';
import { writeFileAtomic } from '../../base/files';
import type { Tab } from '../../browser/tab';
import { callScript, callSource } from '../../cdp/injected';
import { CdpError } from '../../cdp/session';
import { ISOLATED_WORLD, mainDocument, type PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import type { ElementReference } from '../../protocol/devtools';
import type { TabSources } from '../../sources/tab-sources';
import type { Workspace } from '../../sources/workspace';
import { RenderRecording } from '../components/renders';
import { nameElement } from '../elements';
import { CpuProfile, type HotFunction } from './cpu';

const SAMPLE_MICROSECONDS = 500;
const MAX_SHOWN = { functions: 6, tasks: 3, blocking: 5 };
const MIN_HOT_MS = 3;
const MAX_CLOCK_SKEW_MS = 2000;
const TRACE_CATEGORIES = [
  'devtools.timeline',
  'disabled-by-default-devtools.timeline',
  'disabled-by-default-devtools.timeline.frame',
  'disabled-by-default-devtools.timeline.stack',
  'disabled-by-default-v8.cpu_profiler',
  'v8.execute',
  'blink.user_timing',
  'loading',
  'latencyInfo',
];

export const isTracePath = (file: string | undefined) => /\.json$/i.test(file ?? '');
const rounded = (hot: HotFunction): HotFunction => ({ ...hot, ms: Math.round(hot.ms) });

/** A recording of one tab's main thread, from its start until its report. */
export class Recording {
  private began: { doc: PageDocument; at: number } | undefined;
  private onNewPages: { identifier: string } | undefined;
  private renders: RenderRecording | undefined;
  private samples = true;
  private traces = false;
  private asyncStacksOff: Disposable | undefined;

  constructor(
    private readonly tab: Tab,
    /** Where the caller wants it saved. */
    readonly path: string | undefined,
  ) {}

  async start(op: Operation): Promise<void> {
    const doc = mainDocument(op);
    this.asyncStacksOff = this.tab.state.asyncStacks.suspend();
    this.began = { doc, at: await callInDocument(op, doc, 'vitals.start', []) };
    await (this.renders = new RenderRecording(doc)).start(op);
    const source = callSource('vitals.startAtLoad', []);
    this.onNewPages = await op.send('Page.addScriptToEvaluateOnNewDocument', { source, worldName: ISOLATED_WORLD });
    if (isTracePath(this.path)) {
      const traceConfig = { includedCategories: TRACE_CATEGORIES, excludedCategories: ['*'] };
      await op.send('Tracing.start', { traceConfig, transferMode: 'ReturnAsStream' }).catch((error: unknown) => {
        if (!(error instanceof CdpError)) throw error;
        throw new ToolError(
          'E_TAB_BUSY',
          `A trace could not be started: ${error.reason}`,
          'A browser records one at a time.',
        );
      });
      this.traces = true;
    }
    try {
      await op.send('Profiler.enable');
      // Samples in already optimised code are attributed to its caller. Toggling precise coverage makes V8 deoptimise it.
      await op.send('Profiler.startPreciseCoverage', { callCount: false, detailed: false });
      await op.send('Profiler.stopPreciseCoverage');
      await op.send('Profiler.setSamplingInterval', { interval: SAMPLE_MICROSECONDS });
      await op.send('Profiler.start');
    } catch (error) {
      // Through the companion there are no samples, and the rest still works.
      if (!hasCode(error, 'E_UNSUPPORTED')) throw error;
      this.samples = false;
    }
  }

  get isTrace(): boolean {
    return this.traces;
  }

  /** Ends it without a report. */
  cancel(): void {
    const { session } = this.tab;
    this.asyncStacksOff?.dispose();
    if (this.onNewPages) session.post('Page.removeScriptToEvaluateOnNewDocument', this.onNewPages);
    session
      .send('Page.createIsolatedWorld', { frameId: this.tab.frames.main.id, worldName: ISOLATED_WORLD })
      .then((world) => callScript(session, world, 'vitals.stop', []))
      .catch(ignore);
    this.renders?.cancel();
    if (this.samples) session.post('Profiler.stop');
    if (this.traces) session.post('Tracing.end');
    this.samples = this.traces = false;
  }

  async finish(op: Operation, sources: TabSources, workspace: Workspace, file: string) {
    const doc = mainDocument(op);
    const since = doc === this.began?.doc ? this.began.at : 0;
    const vitals = await callInDocument(op, doc, 'vitals.read', [since], { awaitPromise: true });
    const { profile } = this.samples ? await op.send('Profiler.stop') : {};
    this.samples = false;
    if (isTracePath(file)) await this.saveTrace(op, file);
    else if (profile) await writeFileAtomic(file, JSON.stringify(profile));
    const [cpu, reported] = await op.wait(
      Promise.all([profile && CpuProfile.of(profile, sources), this.timeOrigin(op)]),
    );
    // Chrome's NavigationStart is sometimes 0. Sampling ended just after `vitals.now`, which gives a close estimate.
    const latest = (profile?.endTime ?? 0) / 1000 - vitals.now;
    const origin = reported <= latest && latest - reported < MAX_CLOCK_SKEW_MS ? reported : latest;
    const during = (start: number, duration: number) => cpu?.during(origin + start, origin + start + duration);
    const blame = (start: number, duration: number) => {
      const [hottest] = during(start, duration)?.functions ?? [];
      return hottest && hottest.ms >= duration / 10 ? rounded(hottest) : undefined;
    };
    const name = async (reference: ElementReference<number> | undefined) =>
      reference && nameElement(op, doc, reference);

    const { lcp, inp, shifts, blocking } = vitals;
    // Reading the page for an action's report can itself be a long task.
    const tasks = vitals.longTasks.filter(
      ({ start, duration }) => (during(start, duration)?.oursMs ?? 0) < duration / 2,
    );
    return {
      duration_ms: Math.round(vitals.now - since),
      covers_load: since === 0,
      ttfb: vitals.ttfb,
      fcp: vitals.fcp,
      lcp: lcp && { ...lcp, element: await name(lcp.element) },
      cls: vitals.cls,
      shifts: await Promise.all(
        shifts.map(async (shift) => ({
          ...shift,
          time: shift.time - since,
          moved: await name(shift.moved),
          cause: await name(shift.cause),
        })),
      ),
      inp: inp && { ...inp, element: await name(inp.element), function: blame(inp.start, inp.duration) },
      render_blocking: blocking.sort((a, b) => b.duration - a.duration).slice(0, MAX_SHOWN.blocking),
      long_task_count: tasks.length,
      long_tasks: tasks
        .sort((a, b) => b.duration - a.duration)
        .slice(0, MAX_SHOWN.tasks)
        .map((task) => ({ ...task, start: task.start - since, function: blame(task.start, task.duration) })),
      functions: cpu
        ?.during()
        .functions.filter(({ ms }) => ms >= MIN_HOT_MS)
        .slice(0, MAX_SHOWN.functions)
        .map(rounded),
      renders: await this.renders?.finish(op, workspace),
      path: profile || isTracePath(file) ? file : undefined,
    };
  }

  /** When the page began to load, in milliseconds on the clock that samples use. */
  private async timeOrigin(op: Operation): Promise<number> {
    this.tab.session.post('Performance.enable');
    const reply = await op.send('Performance.getMetrics').catch(ignore);
    this.tab.session.post('Performance.disable');
    return 1000 * (reply?.metrics.find(({ name }) => name === 'NavigationStart')?.value ?? 0);
  }

  private async saveTrace(op: Operation, file: string): Promise<void> {
    const complete = deferred<Protocol.Tracing.TracingCompleteEvent>();
    const watch = this.tab.session.on('Tracing.tracingComplete', complete.resolve);
    this.traces = false;
    const { stream: handle = '' } = await op
      .send('Tracing.end')
      .then(() => op.wait(complete.promise))
      .finally(() => watch.dispose());
    async function* chunks() {
      for (let ended = false; !ended;) {
        const { data, base64Encoded, eof } = await op.send('IO.read', { handle, size: 4 * 1024 * 1024 });
        yield Buffer.from(data, base64Encoded ? 'base64' : 'utf8');
        ended = eof;
      }
    }
    await writeFileAtomic(file, chunks()).finally(() => this.tab.session.post('IO.close', { handle }));
  }
}

export type ProfileReport = Awaited<ReturnType<Recording['finish']>>;
