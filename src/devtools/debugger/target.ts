import type { Protocol } from 'devtools-protocol';
import { SerialQueue, within } from '../../base/async';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { CdpSession } from '../../cdp/session';
import { isLibrary, isServerStandIn } from '../../sources/names';
import { SharedDebugger, type ParsedScript } from '../../sources/shared-debugger';
import type { TabSources } from '../../sources/tab-sources';
import { conditionFor, type Breakpoint } from './breakpoints';
import type { ServerAccess } from './server-access';
import { Script, locationOf, type Site } from './script';

export const EXCEPTION_MODES = ['all', 'uncaught', 'caught', 'none'] as const;
export type ExceptionMode = (typeof EXCEPTION_MODES)[number];
export type PausedEvent = Protocol.Debugger.PausedEvent;

/** What a target needs of its tab's debugger. */
export interface TargetOwner {
  sources: Pick<TabSources, 'codeFrom'>;
  /** Set for a thread of a server, whose session is shared with the recording of its exceptions. */
  server?: ServerAccess;
  sharedDebugger: SharedDebugger;
  breakpoints(): Breakpoint[];
  exceptions(): ExceptionMode;
  /** Whether the caller may run code where this script does. */
  mayDebug(script: ParsedScript): boolean;
  /** Brings a breakpoint's line up to date with its file. */
  follow(breakpoint: Breakpoint): Promise<void>;
  paused(target: DebugTarget, event: PausedEvent): void;
  resumed(target: DebugTarget): void;
}

/** One of Chrome's breakpoints, with the user's breakpoints that it implements. */
interface Placed {
  breakpointId: string;
  breakpoints: Breakpoint[];
}

const LIBRARY_URLS = ['/node_modules/', '/@vite/', '/@react-refresh', '^chrome-extension:', '^(about|rsc)://React/'];
const SCRIPT_HOLD_TIMEOUT_MS = 10_000;

/** The debugger in one page, cross-site frame or worker. */
export class DebugTarget {
  readonly ready: Promise<unknown>;
  readonly server: ServerAccess | undefined;
  private readonly shared: SharedDebugger;
  private readonly owned = new Disposables();
  private readonly known = new WeakMap<ParsedScript, Script>();
  /** By script, then by location and condition. */
  private readonly placed = new Map<string, Map<string, Placed>>();
  private readonly placing = new SerialQueue();
  private readonly arriving = new Map<string, Promise<unknown>>();
  /** The instrumentation breakpoint that pauses each new script before it runs. */
  private gate: Promise<string | undefined> | undefined;
  private ungating: Promise<void> | undefined;
  private disposed = false;

  constructor(
    readonly session: CdpSession,
    private readonly owner: TargetOwner,
  ) {
    this.shared = owner.sharedDebugger;
    this.server = owner.server;
    this.owned.add(
      session.on('Debugger.scriptParsed', (parsed) => this.arrive(parsed)),
      session.on('Debugger.paused', (event) => {
        if (event.reason === 'instrumentation') void this.holdUntilPlaced();
        else owner.paused(this, event);
      }),
      session.on('Debugger.resumed', () => owner.resumed(this)),
      session.on('Runtime.executionContextsCleared', () => {
        this.clearAll();
        owner.resumed(this);
      }),
    );
    const hold = this.shared.hold({ pauses: true });
    this.owned.add(hold);
    if (owner.server) this.owned.add(owner.server.thread.useDebugger());
    // Our injected scripts have no URL.
    if (!owner.server) session.post('Debugger.setBlackboxPatterns', { patterns: LIBRARY_URLS, skipAnonymous: true });
    this.configure();
    this.ready = hold.ready;
  }

  script(scriptId: string): Script | undefined {
    const parsed = this.shared.scripts.get(scriptId);
    if (!parsed) return undefined;
    const script = this.known.get(parsed) ?? new Script(parsed, this.session, this.owner.sources);
    this.known.set(parsed, script);
    return script;
  }

  /** The scripts that may hold the user's code, or with `standIns` those that only stand in for a server's. */
  scripts({ standIns } = { standIns: false }): Script[] {
    return [...this.shared.scripts.values()]
      .filter(
        (parsed) => !isLibrary(parsed.url) && isServerStandIn(parsed.url) === standIns && this.owner.mayDebug(parsed),
      )
      .flatMap(({ scriptId }) => this.script(scriptId) ?? []);
  }

  breakpointsHit({ hitBreakpoints = [] }: PausedEvent): Breakpoint[] {
    const all = [...this.placed.values()].flatMap((ofScript) => [...ofScript.values()]);
    return all.flatMap(({ breakpointId, breakpoints }) => (hitBreakpoints.includes(breakpointId) ? breakpoints : []));
  }

  /** Syncs Chrome's breakpoints with the owner's. */
  async update(): Promise<void> {
    await this.ready;
    this.configure();
    await Promise.all([this.gate, ...this.scripts().map((script) => this.place(script))]);
  }

  clearAll(): void {
    for (const scriptId of [...this.placed.keys()]) this.clear(scriptId);
  }

  dispose(): void {
    this.disposed = true;
    // Another user of the Debugger domain may keep it enabled.
    this.clearAll();
    this.configure();
    this.owned.dispose();
  }

  private configure(): void {
    const { session, owner, disposed } = this;
    if (!owner.server) session.post('Debugger.setPauseOnExceptions', { state: disposed ? 'none' : owner.exceptions() });
    const wantsGate = !disposed && owner.breakpoints().length > 0;
    if (wantsGate === (this.gate !== undefined)) return;
    const earlier = this.gate;
    this.gate = undefined;
    if (earlier) {
      this.ungating = earlier.then((breakpointId) => {
        if (breakpointId) session.post('Debugger.removeBreakpoint', { breakpointId });
      });
      return;
    }
    const set = () =>
      session
        .send('Debugger.setInstrumentationBreakpoint', { instrumentation: 'beforeScriptExecution' })
        .then(({ breakpointId }) => breakpointId, ignore);
    this.gate = this.ungating?.then(set) ?? set();
  }

  private arrive(parsed: ParsedScript): void {
    const { scriptId, url } = parsed;
    if (
      !url ||
      isLibrary(url) ||
      isServerStandIn(url) ||
      !this.owner.breakpoints().length ||
      !this.owner.mayDebug(parsed)
    )
      return;
    const script = this.script(scriptId);
    if (script)
      this.arriving.set(
        scriptId,
        this.place(script).finally(() => this.arriving.delete(scriptId)),
      );
  }

  /** Each script waits at its first line until the breakpoints are in it, and in the modules that came with it. */
  private async holdUntilPlaced(): Promise<void> {
    await within(SCRIPT_HOLD_TIMEOUT_MS, Promise.all(this.arriving.values()));
    this.session.post('Debugger.resume');
  }

  private async place(script: Script): Promise<void> {
    const { scriptId } = script.parsed;
    const work = async () => {
      const places = new Map<string, { site: Site; breakpoints: Breakpoint[] }>();
      for (const breakpoint of this.owner.breakpoints()) {
        if (!(await (await script.code()).sourcesOf(breakpoint.file)).length) continue;
        await this.owner.follow(breakpoint);
        breakpoint.loaded = true;
        const site = await script.site(breakpoint.file, breakpoint.line, breakpoint.column);
        if (!site) continue;
        breakpoint.bound = site;
        breakpoint.onServer ||= this.server !== undefined;
        const key = JSON.stringify(site.at);
        places.set(key, { site, breakpoints: [...(places.get(key)?.breakpoints ?? []), breakpoint] });
      }
      const wanted = await Promise.all(
        [...places.values()].map(async ({ site, breakpoints }) => {
          const condition = this.server ? undefined : conditionFor(breakpoints, await script.renames(site.at));
          const request = { location: { scriptId, ...locationOf(site.at) }, condition };
          return { breakpoints, request, key: JSON.stringify(request) };
        }),
      );
      // Unchanged ones stay: running code would pass one that is removed and set again.
      this.clear(scriptId, new Set(wanted.map(({ key }) => key)));
      if (this.disposed || !wanted.length) return;
      const placed = this.placed.get(scriptId) ?? new Map<string, Placed>();
      this.placed.set(scriptId, placed);
      const set = async ({ request, breakpoints, key }: (typeof wanted)[number]) => {
        const kept = placed.get(key);
        if (kept) return void (kept.breakpoints = breakpoints);
        await this.session.send('Debugger.setBreakpoint', request, {
          onReply: ({ breakpointId }) => {
            if (this.disposed) this.session.post('Debugger.removeBreakpoint', { breakpointId });
            else placed.set(key, { breakpointId, breakpoints });
          },
        });
      };
      await Promise.all(wanted.map(set));
    };
    // Source maps load in parallel. A script that has gone meanwhile needs no breakpoint.
    if (this.owner.breakpoints().length) await script.code().catch(ignore);
    await this.placing.run(work).catch(ignore);
  }

  private clear(scriptId: string, keep?: Set<string>): void {
    const placed = this.placed.get(scriptId);
    for (const [key, { breakpointId }] of placed ?? []) {
      if (keep?.has(key)) continue;
      this.session.post('Debugger.removeBreakpoint', { breakpointId });
      placed?.delete(key);
    }
    if (!placed?.size) this.placed.delete(scriptId);
  }
}
