import type { Protocol } from 'devtools-protocol';
import type { Disposable } from '../base/events';
import type { CdpSession } from '../cdp/session';

export type ParsedScript = Protocol.Debugger.ScriptParsedEvent;

export interface DebuggerHold extends Disposable {
  /** Resolves once every script so far has been announced. */
  ready: Promise<unknown>;
}

/** A session's Debugger domain, which slows the page, and so is on only while somebody holds it. */
export class SharedDebugger {
  /** The scripts that have an address, by id, while the domain is on. */
  readonly scripts = new Map<string, ParsedScript>();
  private readonly holds = new Set<{ pauses: boolean }>();
  private enabled: Promise<unknown> | undefined;
  private asyncDepth = 0;

  constructor(
    private readonly session: CdpSession,
    private readonly options?: Protocol.Debugger.EnableRequest,
  ) {
    const note = (script: ParsedScript) => this.enabled && script.url && this.scripts.set(script.scriptId, script);
    session.on('Debugger.scriptParsed', note);
    session.on('Debugger.scriptFailedToParse', note);
    session.on('Runtime.executionContextsCleared', () => this.scripts.clear());
    // Chrome restores the domain as it was at the crash, and nobody would resume its pauses.
    session.on('Inspector.targetReloadedAfterCrash', () => this.update());
  }

  /** The page can pause only while a holder wants `pauses`. */
  hold({ pauses }: { pauses: boolean }): DebuggerHold {
    const hold = { pauses };
    this.holds.add(hold);
    const ready = (this.enabled ??= this.session.send('Debugger.enable', this.options));
    ready.catch(() => this.enabled === ready && (this.enabled = undefined));
    this.update();
    return { ready, dispose: () => this.holds.delete(hold) && this.update() };
  }

  /** Async stack traces work without the domain, but turning it off resets them. */
  setAsyncDepth(maxDepth: number): void {
    if (maxDepth !== this.asyncDepth) this.session.post('Runtime.setAsyncCallStackDepth', { maxDepth });
    this.asyncDepth = maxDepth;
  }

  private update(): void {
    if (this.holds.size) {
      return this.session.post('Debugger.setSkipAllPauses', { skip: ![...this.holds].some((hold) => hold.pauses) });
    }
    this.enabled = undefined;
    this.scripts.clear();
    this.session.post('Debugger.disable');
    if (this.asyncDepth) this.session.post('Runtime.setAsyncCallStackDepth', { maxDepth: this.asyncDepth });
  }
}
