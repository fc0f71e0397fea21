import path from 'node:path';
import { ToolError, invalidArgs } from '../base/errors';
import { isInside, writeFileAtomic } from '../base/files';
import { clip, plural } from '../base/text';
import { toJUnit } from '../flows/junit';
import type { ReplayProgress, ReplayResult, Verdict } from '../flows/result';
import { runFlow, savedFlows } from '../flows/runner';
import { MAX_TIMES } from '../flows/runs';
import { FLOW_FOLDER } from '../flows/store';
import type { Config } from '../runtime/options';
import type { Runtime } from '../runtime/runtime';
import { withRuntime } from './engine';

export interface ReplayFlags {
  junit?: string;
  times?: string;
}

type Wanted = Parameters<typeof runFlow>[1];

/** Every name is checked before a browser starts. */
async function wantedFlows(runtime: Runtime, names: string[]): Promise<Wanted[]> {
  const saved = (await savedFlows(runtime)).map(({ name }) => name);
  const isFile = (name: string) => /\.json$/i.test(name) && !saved.includes(name);
  const unknown = names.find((name) => !isFile(name) && !saved.includes(name));
  if (unknown === undefined && (names.length || saved.length))
    return (names.length ? names : saved).map((name) => (isFile(name) ? { path: path.resolve(name) } : { name }));
  if (saved.length)
    throw new ToolError('E_NOT_FOUND', `There is no flow "${unknown}"`, `Saved flows: ${clip(saved.join(', '), 500)}.`);
  const folder = path.join(runtime.roots()[0] ?? '', FLOW_FOLDER);
  throw new ToolError(
    'E_NOT_FOUND',
    `There are no flows in ${folder}`,
    'Run this in the workspace folder, or give --root.',
  );
}

/** Page text must not move the terminal's cursor. */
const printable = (text: string) => text.replace(/[^\P{Cc}\n]/gu, ' ');

async function replayOne(runtime: Runtime, flow: Wanted, times: number, index: number): Promise<ReplayResult> {
  const caller = { id: `replay ${index}`, label: 'Replay', person: true };
  const name = 'name' in flow ? flow.name : path.basename(flow.path, '.json');
  const onProgress = ({ run, step, steps, text }: ReplayProgress) =>
    console.error(printable(`${name}${times > 1 ? ` run ${run}/${times}` : ''} ${step}/${steps} ${clip(text, 100)}`));
  // With no profile to share, each flow also gets cookies and storage of its own.
  if (runtime.config.isolated)
    await runtime.dispatcher.dispatch('session', { action: 'open', name: 'replay', isolated: true }, { caller });
  const result = await runFlow(runtime, flow, { caller, times, onProgress });
  runtime.release(caller);
  const [root] = runtime.roots();
  return {
    ...result,
    name,
    path: root && isInside(root, result.path) && result.path ? path.relative(root, result.path) : result.path,
  };
}

/** Replays saved flows in a browser of its own. The status is 1 unless all pass. */
export async function replay(
  names: string[],
  { junit, times: count = '1' }: ReplayFlags,
  config: Config,
): Promise<void> {
  const times = Number(count);
  if (!/^\d+$/.test(count) || times < 1 || times > MAX_TIMES)
    throw invalidArgs(`--times cannot be "${count}"`, `Give a number from 1 to ${MAX_TIMES}.`);
  if (junit !== undefined && !/\.xml$/i.test(junit))
    throw invalidArgs(`--junit cannot be "${junit}"`, 'Give a path that ends in .xml.');
  // A signal ends the task without its result.
  process.exitCode = 1;
  await withRuntime(config, async (runtime) => {
    const results: ReplayResult[] = [];
    for (const flow of await wantedFlows(runtime, names)) {
      const result = await replayOne(runtime, flow, times, results.length);
      results.push(result);
      if (!config.json) console.log(printable(`${result.name}\n${result.summary.replace(/^/gm, '  ')}`));
    }
    const counted = (verdict: Verdict) => results.filter((one) => one.verdict === verdict).length;
    const [passed, failed, not_checked] = [counted('passed'), counted('failed'), counted('not_checked')];
    console.log(
      config.json
        ? JSON.stringify({ passed, failed, not_checked, flows: results })
        : `${plural(results.length, 'flow')}: ${passed} passed, ${failed} failed, ${not_checked} not checked.`,
    );
    if (junit !== undefined) await writeFileAtomic(path.resolve(junit), toJUnit(results));
    if (passed === results.length) process.exitCode = 0;
  });
}
