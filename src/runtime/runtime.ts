import { Disposables, onListenerError } from '../base/events';
import type { Logger } from '../base/log';
import { outputFolderFor, stateFolder } from '../base/product';
import { Secrets } from '../base/secrets';
import type { EarlyLaunch } from '../browser/early-launch';
import { BrowserManager } from '../browser/manager';
import { TabOwnership, type Caller } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import { afterHandBack } from '../browser/takeover';
import { watchState } from '../devtools/components/state-watch';
import { FlowRecorder } from '../flows/recorder';
import { Background } from '../flows/trace/background';
import { RecordingCallers } from '../flows/trace/scopes';
import { Monitors } from '../monitors/monitors';
import { Logins } from '../network/logins';
import { NetworkRules } from '../network/rules';
import { Gallery } from '../page/gallery';
import { MarkdownConverter } from '../page/markdown/converter';
import { recipeTools } from '../recipes';
import { ServerOutputs } from '../server/output/outputs';
import { Servers } from '../server/servers';
import { CallLog } from '../tools/call-log';
import type { Services } from '../tools/definition';
import { Dispatcher } from '../tools/dispatcher';
import { ScriptRewriter } from '../trace/script-rewriter';
import { registry } from './registry';
import type { Config } from './options';
import { TabState } from './tab-state';

/** For the engine in which `trace` repeats steps: the user's settings, in a browser that is launched out of sight. */
function backgroundConfig(config: Config): Config {
  const args = config.args.filter((arg) => !/^--(user-data-dir|profile-directory|remote-debugging-port)\b/.test(arg));
  return {
    ...config,
    driver: 'launch',
    endpoint: undefined,
    headless: true,
    isolated: true,
    idleTimeout: 0,
    attachServers: false,
    // No agent calls it, and so its tabs keep no journal.
    toolsets: [],
    args,
  };
}

/** Builds and owns the engine. Making one starts no browser. */
export class Runtime implements Services {
  readonly home = stateFolder();
  readonly outputFolder = outputFolderFor(this.home);
  readonly secrets = new Secrets(() => this.config.showSecrets);
  readonly gallery = new Gallery();
  readonly markdown = new MarkdownConverter();
  readonly calls = new CallLog();
  readonly watchState: Services['watchState'] = (op, doc) => watchState(op, doc, this.monitors.sources.workspace);
  readonly browsers: BrowserManager;
  readonly tabs: TabOwnership;
  readonly monitors: Monitors;
  readonly servers: Servers;
  readonly rewriter: ScriptRewriter;
  readonly outputs: ServerOutputs;
  readonly logins: Logins;
  readonly flows: FlowRecorder;
  readonly background: Background = new Background(
    () => this.config,
    () => new Runtime(backgroundConfig(this.config), this.log, { isBackground: true }),
  );
  readonly recordingCallers: RecordingCallers;
  readonly network: NetworkRules;
  readonly dispatcher: Dispatcher;
  private readonly listeners = new Disposables();

  constructor(
    private currentConfig: Config,
    readonly log: Logger,
    { isBackground = false, earlyLaunch }: { isBackground?: boolean; earlyLaunch?: EarlyLaunch } = {},
  ) {
    const { home, outputFolder, secrets } = this;
    let callsEnded = 0;
    this.browsers = new BrowserManager({
      options: () => this.config,
      workspace: () => this.roots()[0],
      callsSoFar: () => (this.calls.running ? undefined : callsEnded),
      createTabState: (tab) =>
        new TabState(tab, {
          rewriter: this.rewriter,
          sources: this.monitors.sources,
          servers: this.servers,
          secrets,
          wantsAsyncStacks: () => !this.config.skipAsyncStacks,
          wantsJournal: () => this.config.toolsets.includes('devtools'),
        }),
      earlyLaunch,
      home,
      outputFolder,
      log,
    });
    this.tabs = new TabOwnership(this.browsers);
    this.network = new NetworkRules(this.tabs, secrets);
    this.monitors = new Monitors({
      browsers: this.browsers,
      tabs: this.tabs,
      secrets,
      roots: () => this.roots(),
      debugMode: () => this.config.debugMode,
      log,
    });
    this.servers = new Servers(this);
    this.rewriter = new ScriptRewriter(this.monitors.sources);
    this.outputs = new ServerOutputs(this);
    if (!isBackground) this.outputs.start();
    this.logins = new Logins(this);
    this.flows = new FlowRecorder(this);
    this.recordingCallers = new RecordingCallers(this.tabs);
    this.dispatcher = new Dispatcher(this, () => [...registry, ...recipeTools]);
    this.listeners.add(
      onListenerError((error) =>
        log.error(`A listener failed: ${error instanceof Error ? error.stack : String(error)}`),
      ),
      this.browsers.tabAttached.on((tab) => void this.logins.cover(tab)),
      this.calls.completed.on((call) => call.op?.tab.state.journal.note(call, call.op)),
      this.calls.recorded.on(() => callsEnded++),
      this.calls.completed.on(({ op }) => op?.tab.state.debugging.keepAlive()),
    );
  }

  /** A host may replace it at any time. Browser options apply from the next launch. */
  get config(): Config {
    return this.currentConfig;
  }

  set config(config: Config) {
    this.currentConfig = config;
    for (const tab of this.openTabs()) tab.state.journal.update();
  }

  roots(): string[] {
    return this.config.roots;
  }

  settings(): Config {
    return this.config;
  }

  /** Undoes what a caller that has disconnected set up. */
  release(caller: Caller, { keepTabs = false } = {}): void {
    this.calls.callerLeft.emit(caller);
    this.monitors.release(caller);
    this.network.release(caller);
    this.recordingCallers.delete(caller);
    for (const tab of this.openTabs()) afterHandBack(tab, () => tab.state.release(caller));
    this.tabs.release(caller, keepTabs);
  }

  async dispose(): Promise<void> {
    // While still connected, so that a browser that is not ours is left neither paused nor profiling.
    for (const tab of this.openTabs()) tab.state.dispose();
    this.markdown.dispose();
    this.rewriter.dispose();
    this.monitors.dispose();
    this.network.dispose();
    await Promise.all([
      this.outputs.dispose(),
      this.servers.dispose(),
      this.background.dispose(),
      this.browsers.dispose(),
    ]);
    this.listeners.dispose();
  }

  private openTabs(): Tab[] {
    return this.browsers.browser?.tabs() ?? [];
  }
}
