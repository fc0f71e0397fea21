import type { Effects } from '../actions/effects';
import { Emitter, type Disposable } from '../base/events';
import { clip } from '../base/text';
import type { Caller } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import { originOf } from '../monitors/views';
import type { PersonEvent } from '../protocol/devtools';
import type { MockRule } from '../protocol/monitor';
import type { CompletedCall, FailedCall } from '../tools/call-log';
import type { Services } from '../tools/definition';
import { describedStep, faultOf, stepWithoutRef } from './attempts';
import { asCallOf, type Call } from './calls';
import { pageText } from './pages';
import { listenToPerson, personStep } from './person';
import { Recording, type Action } from './recording';
import type { ReplayProgress } from './result';
import { plainStep, stepOf, type RawStep } from './steps';

type Engine = Pick<Services, 'browsers' | 'calls' | 'monitors' | 'network' | 'secrets' | 'tabs'>;

const MAX_RULES = 500;
/** The tools whose failure a saved flow mentions. */
const INPUT_TOOLS = /^(click|fill|keyboard_action|keyboard_shortcut|mouse_action|execute_js)$/;

/** Records what agents and the person do in each tab, with what went wrong and what the page showed. */
export class FlowRecorder {
  /** The secrets of the flows saved in this run, by file, so that they replay without the environment. */
  readonly remembered = new Map<string, Map<string, string>>();
  /** A replay is about to run a step. */
  readonly progress = new Emitter<ReplayProgress>();
  private readonly listeners = new Map<Tab, { holders: number; listening: Disposable }>();
  /** The step that made each rule, by the rule's id. */
  private readonly rules = new Map<number, RawStep>();

  constructor(private readonly engine: Engine) {
    engine.calls.completed.on((call) => this.noteCall(call));
    engine.calls.failed.on((call) => this.noteFailure(call));
    engine.browsers.tabAttached.on((tab) => this.watch(tab));
  }

  /** Adds what a person does in the tab to its actions, until the result is disposed. */
  recordPerson(tab: Tab): Disposable {
    const held = this.listeners.get(tab) ?? {
      holders: 0,
      listening: listenToPerson(tab, (event) => this.notePerson(event, tab)),
    };
    this.listeners.set(tab, held);
    held.holders++;
    let released = false;
    const dispose = () => {
      if (!released && --held.holders === 0 && this.listeners.delete(tab)) held.listening.dispose();
      released = true;
    };
    return { dispose };
  }

  /** The tab's recording, which it shares with the other tabs of the caller's `TabSet`. */
  recordingOf(tab: Tab, caller?: Caller): Recording {
    if (tab.state.recording) return tab.state.recording;
    const tabSet =
      caller && this.engine.tabs.tabSets(caller).find(({ pages }) => pages.some(({ id }) => id === tab.id));
    const [shared] = tabSet?.pages.flatMap((page) => page.tab?.state.recording ?? []) ?? [];
    return (shared ?? new Recording(this.engine.monitors)).join(tab);
  }

  private watch(tab: Tab): void {
    tab.opener?.state.recording?.join(tab);
    // The event tells of every answer: from a tool, from Live View, or in the browser's own window.
    let type: string | undefined;
    tab.session.on('Page.javascriptDialogOpening', (dialog) => (type = dialog.type));
    tab.session.on('Page.javascriptDialogClosed', ({ result, userInput }) => {
      if (!tab.state.recording) return;
      const answer = {
        action: result ? ('accept' as const) : ('dismiss' as const),
        text: result && type === 'prompt' ? userInput : undefined,
      };
      this.add(tab, { step: { tool: 'handle_dialog', arguments: answer }, secrets: [] }).dialog = type;
    });
  }

  private noteCall(call: CompletedCall): void {
    const own = asCallOf(['page_monitor', 'tabs'], call);
    if (own?.tool === 'page_monitor') this.noteRules(own, call.caller);
    else if (own) this.noteClosed(own.data.closed ?? [], call.caller);
    else if (call.op) this.noteInTab(call, call.op.tab);
  }

  private noteInTab(call: CompletedCall, tab: Tab): void {
    const recording = this.recordingOf(tab, call.caller);
    const { effects } = call.data as { effects?: Effects };
    if (effects) recording.reportedAt = performance.now();
    if (!call.caller.person || !recording.callerId) recording.callerId = call.caller.id;
    const known = asCallOf(['storage', 'click'], call);
    if (known?.tool === 'storage') noteLogin(recording, known);
    else if (known?.args.new_tab) Object.assign(recording.tabs.get(known.data.tab_id) ?? {}, { parent: tab.id });

    const raw = stepOf(call, tab);
    if (!raw) return;
    if ('hasRef' in raw && call.op) raw.described = stepWithoutRef(call, call.op);
    const { actionHistory, traffic } = tab.state;
    const { before, after } = effects ? actionHistory.outlines : {};
    actionHistory.outlines = {};
    const previous = recording.lastIn(tab.id);
    if (previous && before) previous.page ??= pageText(before);
    const startedAt = effects ? Date.now() - (performance.now() - traffic.actionStartedAt) - 1 : Date.now();
    const action = call.tool === 'handle_dialog' && previous?.dialog ? previous : this.add(tab, raw, startedAt);
    // A page that is still busy is read later: before the next action, or when the flow is saved.
    const isSettled =
      !(effects?.pending_requests ?? effects?.pending_timer_ms ?? effects?.loading) && call.args.wait !== false;
    Object.assign(action, { raw, endedAt: Date.now(), page: after && isSettled ? pageText(after) : undefined });
  }

  /** Any command that adds a rule is a step, whatever its name and arguments. */
  private noteRules(call: Call<'page_monitor'>, caller: Caller): void {
    const { added, removed = [] } = (call.data.data ?? {}) as { added?: MockRule; removed?: MockRule[] };
    // Ids differ from run to run, and a bare unmock would remove more than the flow's own rules.
    const steps = added
      ? [plainStep(call)]
      : removed.map(({ url, method }) =>
          plainStep({ ...call, args: { command: 'unmock', url, method } as typeof call.args }),
        );
    if (added && steps[0]) this.rules.set(added.id, steps[0]);
    if (this.rules.size > MAX_RULES) this.rules.delete(this.rules.keys().next().value ?? 0);
    const tab = steps.length ? this.engine.tabs.current(caller) : undefined;
    if (!tab) return;
    this.recordingOf(tab, caller).callerId = caller.id;
    for (const step of steps) this.add(tab, step);
  }

  private noteClosed(ids: number[], caller: Caller): void {
    const recording = this.engine.tabs.current(caller)?.state.recording;
    const raw: RawStep = { step: { tool: 'tabs', arguments: { action: 'close' } }, secrets: [] };
    for (const tabId of ids.filter((id) => recording?.tabs.has(id)))
      recording?.add({ tabId, raw, startedAt: Date.now(), conditions: { emulated: {}, rules: [] } }, undefined);
  }

  private noteFailure(call: FailedCall): void {
    const { tool, error, op } = call;
    const fault = faultOf(tool, error);
    if (!op?.tab.state.recording || !(fault ?? INPUT_TOOLS.test(tool))) return;
    op.tab.state.recording.reportedAt = performance.now();
    const described = fault && describedStep(call, op);
    this.add(op.tab, { unrepeatable: `${tool}, which failed with ${error.code}`, harmless: true, fault, described });
  }

  private notePerson(event: PersonEvent, tab: Tab): void {
    const recording = this.recordingOf(tab);
    // An agent's input looks the same to the page. A call that only reads sends none.
    const isActing = this.engine.calls.running > 0 && tab.state.traffic.actionStartedAt > recording.reportedAt;
    if (isActing && !tab.takenOver) return;
    if (event.kind === 'fill' && event.element.secret) this.engine.secrets.rememberTyping(String(event.value));
    const last = recording.actions.at(-1);
    const raw = personStep(event, tab);
    const continues =
      event.kind === 'fill' ? typeof event.value === 'string' : event.kind === 'click' && event.count > 1;
    const toolOf = (one: Action['raw']) => 'step' in one && one.step.tool;
    const isSameElement = last?.tabId === tab.id && last.serial === event.serial && last.startUrl === tab.url;
    if (continues && isSameElement && toolOf(last.raw) === toolOf(raw)) {
      Object.assign(last, { raw, endedAt: Date.now() });
      return;
    }
    Object.assign(this.add(tab, raw), { serial: event.serial, startUrl: tab.url });
  }

  private add(tab: Tab, raw: Action['raw'], startedAt = Date.now()): Action {
    const recording = this.recordingOf(tab);
    const rules = this.engine.network.rulesFor(recording.callerId, tab).map(
      ({ id, action, url }) =>
        this.rules.get(id) ?? {
          unrepeatable: `the ${action} of ${clip(url, 100)} that was made in the Network panel`,
          harmless: true as const,
        },
    );
    const conditions = { emulated: tab.state.emulation.state, rules, login: recording.login };
    const known = recording.tabs.get(tab.id);
    // A popup has no address yet when it joins.
    if (known?.popupAt && !recording.lastIn(tab.id)) known.url = tab.url;
    return recording.add({ tabId: tab.id, raw, startedAt, conditions }, tab.url);
  }
}

function noteLogin(recording: Recording, { args: { action, area, path }, data }: Call<'storage'>): void {
  if (action === 'load') recording.login = { path };
  else if (action === 'save') recording.login = { path, origin: originOf(data.url) };
  else if (action === 'clear' && (area ?? 'cookies') === 'cookies') recording.login = undefined;
}
