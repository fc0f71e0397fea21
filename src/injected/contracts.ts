import type { InjectedScripts } from '../protocol/injected';
import type * as appearance from './devtools/appearance.entry';
import type * as audit from './devtools/audit.entry';
import type * as axe from './devtools/axe.entry';
import type * as builtIns from './main-world/built-ins.entry';
import type * as components from './components/components.entry';
import type * as contentScript from './content-script/content-script.entry';
import type * as editors from './main-world/editors.entry';
import type * as errorDetails from './error-details.entry';
import type * as hints from './main-world/hints.entry';
import type * as journal from './journal/journal.entry';
import type * as repeat from './journal/repeat.entry';
import type * as stubs from './journal/stubs.entry';
import type * as live from './live.entry';
import type * as observer from './observer.entry';
import type * as preview from './preview.entry';
import type * as recorder from './devtools/recorder.entry';
import type * as result from './result.entry';
import type * as serialize from './main-world/serialize.entry';
import type * as storage from './devtools/storage.entry';
import type * as traceQuery from './trace/trace-query.entry';
import type * as traceRecorder from './trace/trace-recorder.entry';
import type * as turbopackUpdates from './trace/turbopack-updates.entry';
import type * as tracker from './main-world/tracker.entry';
import type * as values from './devtools/values.entry';
import type * as vitals from './devtools/vitals.entry';

// Each script says for itself what kind of object it takes.
type Implements<T extends InjectedScripts<{ element: Element; node: Element; object: never }>> = T;

/** Fails to compile when a script's exports differ from what the host expects. */
export type Scripts = Implements<{
  appearance: typeof appearance;
  audit: typeof audit;
  axe: typeof axe;
  'built-ins': typeof builtIns;
  components: typeof components;
  'content-script': typeof contentScript;
  editors: typeof editors;
  'error-details': typeof errorDetails;
  hints: typeof hints;
  journal: typeof journal;
  repeat: typeof repeat;
  stubs: typeof stubs;
  live: typeof live;
  observer: typeof observer;
  preview: typeof preview;
  recorder: typeof recorder;
  result: typeof result;
  serialize: typeof serialize;
  storage: typeof storage;
  'trace-query': typeof traceQuery;
  'trace-recorder': typeof traceRecorder;
  'turbopack-updates': typeof turbopackUpdates;
  tracker: typeof tracker;
  values: typeof values;
  vitals: typeof vitals;
}>;
