import path from 'node:path';
import { Disposables } from '../base/events';
import type { Caller } from '../browser/ownership';
import type { Services } from '../tools/definition';
import type { Dispatcher } from '../tools/dispatcher';
import { PathGuard } from '../tools/paths';
import { headline, type ReplayProgress, type ReplayResult } from './result';
import { listFlows, type FlowEntry } from './store';

type Engine = Services & { dispatcher: Dispatcher };

export interface RunFlowOptions {
  caller: Caller;
  signal?: AbortSignal;
  times?: number;
  /** The caller's own workspace folders, in place of the runtime's. */
  roots?: string[];
  onProgress?(progress: ReplayProgress): void;
}

/** The saved flows of a workspace, with their steps. */
export function savedFlows(
  engine: Pick<Services, 'roots' | 'outputFolder' | 'home'>,
  roots = engine.roots(),
): Promise<FlowEntry[]> {
  return listFlows(new PathGuard(roots, engine.outputFolder, engine.home));
}

/** Replays a flow for a host, through the dispatcher. It never throws: a flow that cannot run is `not_checked`. */
export async function runFlow(
  engine: Engine,
  flow: { name: string } | { path: string },
  { times, onProgress, ...call }: RunFlowOptions,
): Promise<ReplayResult> {
  const listeners = new Disposables();
  listeners.add(engine.flows.progress.on((progress) => progress.callerId === call.caller.id && onProgress?.(progress)));
  const started = performance.now();
  const result = await engine.dispatcher.dispatch('flow', { action: 'replay', ...flow, times }, call);
  listeners.dispose();
  const data = result.isError ? result.error.details : result.data;
  if ('verdict' in data) return data as unknown as ReplayResult;
  const outcome = { verdict: 'not_checked' as const, reason: result.text.replace(/\.$/, '') };
  return {
    ...outcome,
    ...('name' in flow ? { name: flow.name, path: '' } : { name: path.basename(flow.path, '.json'), path: flow.path }),
    summary: headline(outcome),
    clean: false,
    steps: [],
    problems: [],
    expectations: [],
    notes: [],
    runs: { total: 0, passed: 0, failed: 0, not_checked: 0 },
    duration_ms: Math.round(performance.now() - started),
    url: '',
    tab_id: 0,
  };
}
