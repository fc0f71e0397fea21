import { invalidArgs, ToolError } from '../base/errors';
import type { Disposable } from '../base/events';
import type { Secrets } from '../base/secrets';
import type { Tab } from '../browser/tab';
import type { Monitors } from '../monitors/monitors';
import type { PersonEvent } from '../protocol/devtools';
import type { CallLog, CompletedCall } from '../tools/call-log';
import { MAX_STEPS, type Step } from './format';
import { listenToPerson, personStep } from './person';
import { describeProblem, distinct, problemsSince, type ObservedProblem } from './problems';
import { SecretVariables, mapStrings } from './secrets';
import { stepOf, type RawStep, type Unrepeatable } from './steps';

interface Action {
  /** Counts up in its tab. */
  number: number;
  raw: RawStep | Unrepeatable;
  /** The page's address before it, and when it ended. */
  startUrl: string;
  endedAt: number;
  observed: ObservedProblem[];
  /** The element that a person used, so that typing becomes one step. */
  serial?: number;
}

export interface Recording {
  actions: Action[];
  mark: number;
  url: string;
  /** When an agent's action last ended, on the `performance.now()` clock. */
  reportedAt: number;
}

const MAX_PROBLEMS = 20;
// Sooner than this after its step, a replay would see a problem anyway.
const LATE_MS = 50;

const recordingOf = (tab: Tab): Recording =>
  (tab.state.recording ??= { actions: [], mark: 0, url: tab.url, reportedAt: 0 });

const opensPage = ({ raw }: Action) =>
  'step' in raw && raw.step.tool === 'navigate' && raw.step.arguments?.url !== undefined;

/** The recent actions in each tab, by agents and by the person, with what went wrong in each. */
export class FlowRecorder {
  /** The secrets of the flows saved in this run, by file, so that they replay without the environment. */
  readonly remembered = new Map<string, Map<string, string>>();
  private readonly listeners = new Map<Tab, { holders: number; listening: Disposable }>();

  constructor(private readonly engine: { calls: CallLog; monitors: Monitors; secrets: Secrets }) {
    engine.calls.completed.on((call) => call.op && this.noteCall(call, call.op.tab));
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

  /** The actions that can still be saved, without their secrets. */
  recent(tab: Tab): { number: number; step?: Step }[] {
    const { actions } = recordingOf(tab);
    const variables = this.variablesFor(actions);
    return actions.map(({ number, raw }) => ({ number, step: 'step' in raw ? hidden(raw, variables) : undefined }));
  }

  /** The steps since action `from`, or since a page was last opened. */
  async take(tab: Tab, from?: number): Promise<{ steps: Step[]; secrets: Map<string, string>; skipped: string[] }> {
    const { actions } = this.collect(tab);
    if (!actions.length)
      throw new ToolError('E_NOT_FOUND', `Nothing has been done in tab ${tab.id}`, 'Navigate and act first.');
    const start =
      from === undefined
        ? Math.max(0, actions.findLastIndex(opensPage))
        : actions.findIndex(({ number }) => number === from);
    const taken = actions.slice(start);
    const [first] = taken;
    if (start < 0 || !first)
      throw invalidArgs(
        `There is no action ${from}`,
        `Give one from ${actions[0]?.number} to ${actions.at(-1)?.number}. action=list shows them.`,
      );
    if (!opensPage(first)) taken.unshift({ ...first, raw: opening(first.startUrl), observed: [] });

    const variables = this.variablesFor(taken);
    const firsts = new Set(distinct(taken.flatMap(({ observed }) => observed)));
    const steps: Step[] = [];
    for (const { raw, observed, endedAt } of taken) {
      if ('step' in raw) steps.push(hidden(raw, variables));
      const last = steps.at(-1);
      for (const observation of observed.filter((one) => firsts.has(one))) {
        const late = Math.round(observation.record.time - endedAt);
        const problem = {
          ...(await describeProblem(observation, this.engine.monitors)),
          after_ms: late > LATE_MS ? late : undefined,
        };
        if (last) (last.problems ??= []).push(mapStrings(problem, (text) => variables.masked(text)));
      }
    }
    return {
      steps,
      secrets: variables.values,
      skipped: taken.flatMap(({ raw }) => ('step' in raw ? [] : raw.unrepeatable)),
    };
  }

  private variablesFor(actions: Action[]): SecretVariables {
    const variables = new SecretVariables(this.engine.secrets);
    for (const { raw } of actions)
      for (const [value, label] of 'step' in raw ? raw.secrets : []) variables.variable(value, label);
    return variables;
  }

  private noteCall(call: CompletedCall, tab: Tab): void {
    if ('effects' in call.data) recordingOf(tab).reportedAt = performance.now();
    const raw = stepOf(call, tab);
    // What came before this call began to act belongs to the action before it.
    const sinceStart = performance.now() - tab.state.traffic.actionStartedAt;
    if (raw) this.add(tab, raw, !('step' in raw) || raw.step.tool === 'wait_for' ? 0 : Date.now() - sinceStart - 1);
  }

  private notePerson(event: PersonEvent, tab: Tab): void {
    // An agent's input looks the same to the page. A call that only reads sends none.
    const isActing = this.engine.calls.running > 0 && tab.state.traffic.actionStartedAt > recordingOf(tab).reportedAt;
    if (isActing && !tab.takenOver) return;
    if (event.kind === 'fill' && event.element.secret) this.engine.secrets.rememberTyping(String(event.value));
    const { actions } = recordingOf(tab);
    const last = actions.at(-1);
    const raw = personStep(event);
    const continues =
      event.kind === 'fill' ? typeof event.value === 'string' : event.kind === 'click' && event.count > 1;
    if (
      continues &&
      last?.serial === event.serial &&
      last.startUrl === tab.url &&
      'step' in last.raw &&
      last.raw.step.tool === raw.step.tool
    ) {
      Object.assign(last, { raw, endedAt: Date.now() });
      return;
    }
    recordingOf(tab).url = tab.url;
    this.add(tab, raw, Infinity).serial = event.serial;
  }

  private add(tab: Tab, raw: Action['raw'], startedAt: number): Action {
    const recording = recordingOf(tab);
    const { actions } = recording;
    const previous = actions.at(-1);
    const action: Action = {
      number: (previous?.number ?? 0) + 1,
      raw,
      startUrl: recording.url,
      endedAt: Date.now(),
      observed: [],
    };
    this.collect(tab, (observation) => (observation.record.time < startedAt ? previous : action));
    // A flow that starts in the middle needs room for the step that opens its page.
    if (actions.push(action) >= MAX_STEPS) actions.shift();
    recording.url = tab.url;
    return action;
  }

  /** Assigns each problem since the last collection to the action that caused it. */
  private collect(tab: Tab, ownerOf?: (observation: ObservedProblem) => Action | undefined): Recording {
    const recording = recordingOf(tab);
    const history = this.engine.monitors.history(tab.id);
    for (const observation of history ? problemsSince(history, recording.mark) : []) {
      const owner = ownerOf ? ownerOf(observation) : recording.actions.at(-1);
      if (owner && owner.observed.length < MAX_PROBLEMS) owner.observed = distinct([...owner.observed, observation]);
    }
    recording.mark = history?.mark() ?? 0;
    return recording;
  }
}

function opening(url: string): RawStep {
  return { step: { tool: 'navigate', arguments: { url } }, secrets: [] };
}

function hidden({ step, secrets }: RawStep, variables: SecretVariables): Step {
  const hide = (text: string, key: string) =>
    secrets.some(([value]) => value === text) ? variables.variable(text, key) : variables.hide(text, key);
  return {
    ...mapStrings(step, (text) => variables.masked(text)),
    fields: step.fields?.map(({ element, value }) => ({
      element: mapStrings(element, (text) => variables.masked(text)),
      value: mapStrings(value, hide, 'value'),
    })),
    arguments: mapStrings(step.arguments, hide),
  } as Step;
}
