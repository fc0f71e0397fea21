import { ActionHistory } from '../actions/history';
import { ignore } from '../base/errors';
import { Disposables, type Disposable } from '../base/events';
import type { Secrets } from '../base/secrets';
import type { Caller } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import type { CdpSession } from '../cdp/session';
import type { ParsedScripts } from '../devtools/components/places';
import { Debugging } from '../devtools/debugger/debugging';
import { Emulation } from '../devtools/emulation';
import { Measurements } from '../devtools/profile/measurements';
import { Stylesheets } from '../devtools/stylesheets';
import type { Recording } from '../flows/recording';
import { Journal } from '../flows/trace/journal';
import { AsyncStacks } from '../monitors/async-stacks';
import { BuildState } from '../monitors/build-state';
import { Interceptor, type Interception } from '../network/interceptor';
import { NavigationGuard } from '../network/navigation-guard';
import { RequestTracker } from '../network/request-tracker';
import { Traffic } from '../network/traffic';
import { captureBuiltIns } from '../page/built-ins';
import type { VideoRecording } from '../devtools/video/recording';
import { Screencast } from '../page/live/screencast';
import type { PageDocument } from '../page/document';
import { PageTools } from '../page/page-tools';
import type { ElementPick } from '../protocol/live';
import type { Servers } from '../server/servers';
import { SharedDebugger } from '../sources/shared-debugger';
import type { Sources } from '../sources/sources';
import type { LastRead } from '../tools/page/read-page';
import type { ScriptRewriter } from '../trace/script-rewriter';
import { Tracer } from '../trace/tracer';

/** The parts of the runtime that a tab's fields are built from. */
interface Engine {
  sources: Sources;
  servers: Servers;
  secrets: Secrets;
  rewriter: ScriptRewriter;
  wantsAsyncStacks: () => boolean;
  wantsJournal: () => boolean;
}

/** A base class, so that the field initializers of `TabState` can use the constructor's arguments. */
abstract class TabScope implements Disposable {
  private readonly owned = new Disposables();

  constructor(
    protected readonly tab: Tab,
    protected readonly engine: Engine,
  ) {}

  /** Marks a field that holds something outside the tab's sessions, such as a timer or a browser permission. */
  protected own<T extends Disposable>(part: T): T {
    this.owned.add(part);
    return part;
  }

  dispose(): void {
    this.owned.dispose();
  }
}

/**
 * What the layers above `browser` keep for one tab, as `tab.state`. To add something, add a field.
 *
 * It is built when the tab is attached, before a new page runs, so a field's constructor can subscribe to events but
 * cannot read `tab.state`. It is disposed when the tab closes or the runtime stops. Listeners on the tab's sessions
 * end with those sessions. Logs are not here: they outlive their tab, so `Monitors` owns them.
 */
export class TabState extends TabScope {
  readonly sources = this.engine.sources.createFor(this.tab);
  readonly interceptor = new Interceptor(this.tab);
  readonly navigationGuard: NavigationGuard = new NavigationGuard(
    this.tab,
    this.interceptor,
    this.tab.opener?.state.navigationGuard,
  );
  readonly requests = new RequestTracker(this.tab);
  readonly traffic = new Traffic(this.tab, this.requests);
  readonly asyncStacks = new AsyncStacks(this.tab, this.requests, this.engine.wantsAsyncStacks);
  readonly pageTools = new PageTools(this.tab);
  readonly actionHistory = new ActionHistory(this.tab);
  /** Whether the page's development server reports a broken build. */
  readonly build = new BuildState(this.tab, this.requests);
  readonly emulation = this.own(new Emulation(this.tab));
  readonly debugging = this.own(new Debugging(this.tab, this.engine));
  readonly tracer = this.own(new Tracer(this.tab, this.engine.rewriter));
  readonly journal = new Journal(this.tab, this.engine.wantsJournal);
  readonly screencast = this.own(new Screencast(this.tab));
  /** From `record`'s start until its video is saved. It ends with the screencast. */
  video: VideoRecording | undefined;
  readonly measurements = this.own(new Measurements());
  /** The documents in which refs have been given out. */
  readonly documentsWithRefs = new Set<PageDocument>();
  /** The latest outlines from `read_page`, by caller and scope, for its `diff`. */
  readonly lastReads = new Map<string, LastRead>();
  /** Answers HTTP authentication challenges, once a login is known. */
  loginInterception: Interception | undefined;
  /** Adds the headers given to `navigate` to the requests for that origin. */
  originHeaders: Disposable | undefined;
  /** The elements that the user has picked to show to an agent. */
  picks: ElementPick[] = [];
  /** The actions that can be saved as a flow, from the first one on. */
  recording: Recording | undefined;
  private readonly sessions = new Map<CdpSession, SessionState>();

  constructor(tab: Tab, engine: Engine) {
    super(tab, engine);
    captureBuiltIns(tab);
  }

  /** The state of one of the tab's CDP sessions, created on first use and dropped when that session closes. */
  session(session: CdpSession): SessionState {
    const state = this.sessions.get(session) ?? new SessionState(session);
    if (!this.sessions.has(session) && !session.closeReason) {
      this.sessions.set(session, state);
      session.closed.on(() => this.sessions.delete(session));
    }
    return state;
  }

  /** Ends a recording that nobody will save. */
  discardVideo(): void {
    this.video?.dispose();
    this.video = undefined;
  }

  /** Undoes what a caller that has disconnected left running in the tab. */
  release({ id }: Caller): void {
    if (this.debugging.callerId === id) this.debugging.debugger.stop();
    if (this.measurements.callerId === id) this.measurements.dispose();
    if (this.tracer.callerId === id) this.tracer.dispose();
    if (this.video?.callerId === id) this.discardVideo();
    if (this.emulation.callerId === id) this.emulation.set({}).catch(ignore);
  }
}

/** The CDP domains that several features share in one page, cross-site frame or worker. */
class SessionState {
  readonly debugger: SharedDebugger;
  readonly stylesheets: Stylesheets;
  readonly parsedScripts: ParsedScripts = new Map();

  constructor(session: CdpSession) {
    this.debugger = new SharedDebugger(session);
    this.stylesheets = new Stylesheets(session);
  }
}
