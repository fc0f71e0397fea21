import { sleep } from '../base/async';
import { clip } from '../base/text';
import type { Tab } from '../browser/tab';
import { originOf } from '../monitors/views';
import type { RequestRecord } from '../protocol/monitor';
import { isLocal } from '../sources/names';
import type { PageContext } from '../tools/definition';
import { isSetup, type Flow, type Problem } from './format';
import type { PageText } from './pages';
import {
  describeProblem,
  distinct,
  errorPageText,
  isIntended,
  problemsSince,
  requestLoops,
  requestName,
  serverProblems,
  signatureOf,
  type ObservedProblem,
} from './problems';
import type { ReplayTabs } from './replay-tabs';
import type { ProblemResult } from './result';

const PROBLEM_TIMEOUT_MS = 10_000;
const GRACE_MS = 1000;
const POLL_MS = 50;
const UPSTREAM_REFUSAL = /^[A-Z]+ (https?:\/\/[^/\s]+)\S* failed: .*ECONNREFUSED/;
const GATEWAY_STATUSES = [502, 503, 504];

const isIn = (list: Problem[], one: Problem) => list.some((other) => signatureOf(other) === signatureOf(one));

/** What goes wrong during one run, compared with what did when the flow was saved. */
export class ReplayProblems {
  /** The requests that were still pending when a wait for them timed out. */
  readonly unanswered = new Set<string>();
  private seen: (ObservedProblem & { step: number })[] = [];
  private readonly recorded: (Problem & { step: number })[];
  private readonly unsettled = new Set<number>();
  /** When each step began, in Unix time. */
  private readonly starts: number[] = [];
  private readonly startedAt = performance.now();
  private firstMark: number;
  private mark: number;
  /** The records that belong to the page before the flow, other than the request for its first document. */
  private leftPage: { tabId: number; upTo: number; document?: RequestRecord } | undefined;

  constructor(
    private readonly flow: Flow,
    private readonly tabs: ReplayTabs,
    private readonly context: PageContext,
  ) {
    this.recorded = distinct(
      flow.steps.flatMap(({ problems = [] }, at) => problems.map((one) => ({ ...one, step: at + 1 }))),
    );
    this.histories().forEach((history) => history.mark());
    this.mark = this.firstMark = context.services.monitors.counters.id;
  }

  beginStep(): void {
    if (this.starts.length) this.collect();
    this.starts.push(Date.now());
  }

  /** Forgets the page that the flow's first navigation left, but not how the new one was answered. */
  startAtPage(tab: Tab): void {
    const history = this.context.services.monitors.history(tab.id);
    const own = history
      ?.requests(this.firstMark)
      .findLast(({ resourceType, id }) => resourceType === 'document' && id <= history.pageStart);
    this.seen = [];
    this.mark = this.firstMark = own ? own.id - 1 : Math.max(this.mark, history?.pageStart ?? 0);
    this.leftPage = history && { tabId: tab.id, upTo: history.pageStart, document: own };
  }

  /** The requests of the run so far. */
  requests(): RequestRecord[] {
    return this.histories().flatMap((history) =>
      history.requests(this.firstMark).filter((one) => !this.isOfLeftPage(one, one)),
    );
  }

  /** The names of those that mocks answered. */
  mocked(): string[] {
    return [...new Set(this.requests().flatMap((one) => (one.servedBy === 'mock' ? requestName(one) : [])))];
  }

  /** The origin of a server that is down, unless that is the recorded bug. */
  refusedOrigin(): string | undefined {
    this.collect();
    const refusal = this.seen.find(
      (one) => one.request?.failure?.includes('CONNECTION_REFUSED') && !isIn(this.recorded, one),
    );
    if (refusal?.request) return originOf(refusal.request.url);
    // Behind a proxy, only the proxy sees the refusal.
    const upstream = this.seen.flatMap((one) =>
      one.kind === 'server' && !isIn(this.recorded, one) ? (UPSTREAM_REFUSAL.exec(one.message)?.[1] ?? []) : [],
    );
    return upstream.find(isLocal);
  }

  noteFault(tab: Tab, fault: Problem, step: number): void {
    this.add([{ ...fault, time: Date.now(), tabId: tab.id }], step);
  }

  notePage(tab: Tab, page: PageText, step: number, wasBlank: boolean): void {
    const message = errorPageText(page) ?? (!page.length && !wasBlank ? 'The page shows nothing' : undefined);
    if (message) this.add([{ kind: 'page', message, time: Date.now(), tabId: tab.id }], step);
  }

  /**
   * A problem counts as gone only after its recorded delay, and once the requests that could cause it have ended.
   * `steps` are those whose problems are due: the one that has just run, and any before it that did not wait.
   */
  async settle(steps: number[], isLast: boolean): Promise<void> {
    const started = performance.now();
    for (let busyAt = -Infinity; ; await sleep(POLL_MS, this.context.signal)) {
      this.collect();
      const now = performance.now();
      const missing = this.recorded.filter(
        (one) => steps.includes(one.step) && one.kind !== 'page' && !isIn(this.seen, one),
      );
      if ((!missing.length && !isLast) || this.tabs.open().some((tab) => tab.dialog ?? tab.pause)) return;
      const pending = this.tabs.open().flatMap((tab) => tab.state.traffic.awaited(this.startedAt));
      if (pending.length) busyAt = now;
      const due = Math.max(busyAt, ...missing.map(({ after_ms = 0 }) => started + after_ms));
      if (now > due + GRACE_MS) return;
      if (now - started < PROBLEM_TIMEOUT_MS) continue;
      for (const { method, url } of pending) this.unanswered.add(`${method} ${clip(url, 200)}`);
      if (pending.length) for (const step of steps) this.unsettled.add(step);
      return;
    }
  }

  /** `finished` is how many steps can show that a problem is gone. */
  async results(finished: number): Promise<ProblemResult[]> {
    const { monitors, servers } = this.context.services;
    this.collect();
    const present = this.seen.map(async (observation): Promise<ProblemResult> => {
      const { problem, frame } = await describeProblem(observation, monitors);
      const source = frame?.file ? { file: frame.file, line: frame.line, column: frame.column } : undefined;
      return { ...problem, step: observation.step, state: isIn(this.recorded, problem) ? 'remains' : 'new', source };
    });
    const mocked = this.mocked();
    const seesServers = servers.current().some(({ state }) => state === 'attached' || state === 'watching');
    // A gateway's error means that the handler may not have run.
    const cutOffSteps = this.seen
      .filter((one) => GATEWAY_STATUSES.includes(one.request?.status ?? 0) && !isIn(this.recorded, one))
      .map(({ step }) => step);
    const absent = this.recorded
      // Without the server, its failed request speaks for its error.
      .filter((problem) => !isIn(this.seen, problem) && (problem.kind !== 'server' || seesServers || problem.silent))
      .map((problem): ProblemResult => {
        const isMocked = problem.mocked ?? mocked.some((name) => problem.message.startsWith(`${name} `));
        const wasReached =
          problem.step <= finished &&
          !this.unsettled.has(problem.step) &&
          (problem.after_ms ?? 0) <= PROBLEM_TIMEOUT_MS;
        const isVisible = problem.kind !== 'server' || seesServers;
        const wasCutOff = cutOffSteps.includes(problem.step);
        return { ...problem, state: wasReached && isVisible && !isMocked && !wasCutOff ? 'gone' : 'unchecked' };
      });
    return [...(await Promise.all(present)), ...absent];
  }

  private histories() {
    return this.tabs.all().flatMap((tab) => this.context.services.monitors.history(tab.id) ?? []);
  }

  private isOfLeftPage({ id, tabId }: { id: number; tabId: number }, request?: RequestRecord): boolean {
    const { leftPage: left } = this;
    return tabId === left?.tabId && id <= left.upTo && (!request || request !== left.document);
  }

  private add(observations: ObservedProblem[], step: number): void {
    const { secrets } = this.context.services;
    const wanted = { expect: this.flow.expect, induces: this.flow.steps.some(isSetup) };
    const unwanted = observations.filter((one) => !isIntended(one, wanted));
    this.seen = distinct([
      ...this.seen,
      ...unwanted.map((one) => ({ ...one, message: secrets.maskText(one.message), step })),
    ]);
  }

  private collect(): void {
    const { services, op } = this.context;
    const [histories, requests, step] = [this.histories(), this.requests(), Math.max(1, this.starts.length)];
    const logged = histories.flatMap((history) => problemsSince(history, this.mark));
    this.add(
      logged.filter(({ origin, request }) => !(origin && 'id' in origin && this.isOfLeftPage(origin, request))),
      step,
    );
    this.mark = Math.max(this.mark, ...histories.map((history) => history.mark()));
    this.add(
      requestLoops(
        requests.filter(({ time }) => time >= (this.starts.at(-1) ?? 0)),
        services.monitors,
      ),
      step,
    );
    for (const problem of serverProblems(services.servers, requests, op.tab.id, this.starts[0] ?? Infinity))
      this.add([problem], this.starts.findLastIndex((time) => time <= problem.time) + 1);
  }
}
