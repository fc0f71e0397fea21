import { within } from '../base/async';
import { ignore, invalidArgs } from '../base/errors';
import { quote } from '../base/text';
import type { Tab } from '../browser/tab';
import {
  ScriptError,
  callScript,
  callSource,
  ignoreScriptError,
  type ScriptArgs,
  type ScriptFunction,
} from '../cdp/injected';
import type { Observation, ObserverOptions } from '../protocol/monitor';
import type { TabHistory } from './history';

const WORLD = 'web-debug-observer';
const BINDING = 'reportObservations';
const OBSERVER_TIMEOUT_MS = 1000;
const METRICS = {
  JSHeapUsedSize: 'js_heap_bytes',
  Nodes: 'dom_nodes',
  JSEventListeners: 'event_listeners',
  Documents: 'documents',
} as const;

/** Runs the performance, resources and elements monitors in a tab's top document, in an isolated world. */
export class Observers {
  private running = JSON.stringify({ binding: BINDING, performance: false, resources: false });
  private script: Promise<{ identifier: string } | undefined> | undefined;

  constructor(
    private readonly tab: Tab,
    private readonly history: TabHistory,
  ) {
    tab.session.on('Runtime.bindingCalled', ({ name, payload }) => {
      if (name === BINDING) for (const seen of JSON.parse(payload) as Observation[]) history.addObservation(seen);
    });
  }

  /** Makes the page observe what the settings ask for, now and after each navigation. */
  async apply(): Promise<void> {
    const { session } = this.tab;
    const { states, selector } = this.history.settings;
    const options: ObserverOptions = {
      binding: BINDING,
      performance: states.performance !== 'stopped',
      resources: states.resources !== 'stopped',
      elements: states.elements === 'stopped' ? undefined : selector,
    };
    const wanted = JSON.stringify(options);
    if (wanted === this.running) return;
    this.running = wanted;
    const remove = (script?: { identifier: string }) =>
      script && session.post('Page.removeScriptToEvaluateOnNewDocument', script);
    void this.script?.then(remove);
    session.post('Runtime.addBinding', { name: BINDING, executionContextName: WORLD });
    const source = callSource('observer.observe', [options]);
    this.script = session
      .send('Page.addScriptToEvaluateOnNewDocument', { source, worldName: WORLD, runImmediately: true })
      .catch(ignore);
    if (!options.performance && !options.resources && !options.elements) void this.script.then(remove);
    await within(OBSERVER_TIMEOUT_MS, this.script);
  }

  /** Collects what the page has seen and not yet sent. */
  async flush(): Promise<void> {
    if (this.script) await this.call('observer.flush', []).catch(ignoreScriptError);
  }

  /** How many elements a selector matches. Nothing if the page cannot answer now. */
  async count(selector: string): Promise<number | undefined> {
    return this.call('observer.count', [selector]).catch(() => {
      throw invalidArgs(`selector ${quote(selector, 80)} is not valid`, 'Give CSS, or XPath that starts with / or (.');
    });
  }

  /** The size of the page at this moment. */
  async metrics(): Promise<Record<string, number> | undefined> {
    const { session } = this.tab;
    if (this.tab.dialog) return undefined;
    session.post('Performance.enable');
    const reply = await within(OBSERVER_TIMEOUT_MS, session.send('Performance.getMetrics').catch(ignore));
    const valueOf = (name: string) => reply?.metrics.find((metric) => metric.name === name)?.value ?? 0;
    return reply && Object.fromEntries(Object.entries(METRICS).map(([name, field]) => [field, valueOf(name)]));
  }

  /** Rejects only if the script throws. */
  private async call<F extends ScriptFunction<'observer'>>(name: F, args: ScriptArgs<F>) {
    const { session, frames, dialog } = this.tab;
    if (dialog) return undefined;
    const result = session
      .send('Page.createIsolatedWorld', { frameId: frames.main.id, worldName: WORLD })
      .then((world) => callScript(session, world, name, args))
      .catch((error: unknown) => (error instanceof ScriptError ? Promise.reject(error) : undefined));
    return within(OBSERVER_TIMEOUT_MS, result);
  }
}
