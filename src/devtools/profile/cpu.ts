import type { Protocol } from 'devtools-protocol';
import type { SourceFrame } from '../../protocol/monitor';
import { isLibrary } from '../../sources/names';
import type { TabSources } from '../../sources/tab-sources';
import { functionAt, packageOf, positionFrom } from '../functions';

type Node = Protocol.Profiler.ProfileNode;

export interface HotFunction {
  source: SourceFrame;
  /** Its own time, and that of the library and browser code that it called. */
  ms: number;
  /** The nearest of the user's functions that called it. */
  caller?: SourceFrame;
}

/** What a sample is attributed to: a function, the browser's own work, or our scripts. */
type Owner = Omit<HotFunction, 'ms'> | 'browser' | 'ours' | 'idle';

// A sample that stands for longer than this marks a gap in the recording.
const MAX_SAMPLE_MS = 100;

/** A CPU profile with each sample attributed to the user's nearest function. */
export class CpuProfile {
  static async of(profile: Protocol.Profiler.Profile, sources: TabSources): Promise<CpuProfile> {
    const frames = new Map<string, Promise<SourceFrame>>();
    // The user cannot change a library's functions, so each package counts as one.
    const packages = new Map<string, SourceFrame>();
    const libraryAt = (name: string) => {
      const path = packageOf(name);
      const frame = packages.get(path) ?? { path, line: 1, column: 1, library: true };
      packages.set(path, frame);
      return frame;
    };
    const frameOf = ({ callFrame }: Node) => {
      const { url, scriptId, functionName } = callFrame;
      const at = { ...positionFrom(callFrame), name: functionName || undefined };
      const key = `${scriptId}:${at.line}:${at.column}`;
      const map = async () => {
        if (isLibrary(url)) return libraryAt(url);
        const code = await sources.code(url, { scriptId });
        const frame = await functionAt(code, at);
        const isGlue = code.map && !code.map.original(at);
        return frame.library || isGlue ? libraryAt(frame.path) : frame;
      };
      if (!frames.has(key)) frames.set(key, map());
      return frames.get(key);
    };
    const mapped = await Promise.all(
      profile.nodes.map(async (node) => (node.callFrame.url ? frameOf(node) : undefined)),
    );
    const byId = new Map(profile.nodes.map((node, at) => [node.id, { node, source: mapped[at] }]));
    const owners = new Map<number, Owner>();
    const pending: [number, Owner][] = [[profile.nodes[0]?.id ?? 0, 'browser']];
    for (const [id, outer] of pending) {
      const { node, source } = byId.get(id) ?? {};
      const user = typeof outer === 'object' && !outer.source.library ? outer : undefined;
      let owner = outer;
      if (source && !source.library) owner = user?.source === source ? user : { source, caller: user?.source };
      else if (source && !user) owner = { source };
      else if (node?.callFrame.functionName === '(idle)') owner = 'idle';
      else if (!source && outer === 'browser' && node?.callFrame.scriptId !== '0') owner = 'ours';
      owners.set(id, owner);
      for (const child of node?.children ?? []) pending.push([child, owner]);
    }
    return new CpuProfile(profile, owners);
  }

  private constructor(
    private readonly profile: Protocol.Profiler.Profile,
    private readonly owners: Map<number, Owner>,
  ) {}

  /** Where the time went between two moments, in milliseconds on the browser's clock. */
  during(from = -Infinity, to = Infinity): { functions: HotFunction[]; oursMs: number } {
    const { samples = [], timeDeltas = [], startTime } = this.profile;
    const spent = new Map<Owner, number>();
    for (let at = 0, time = startTime / 1000; at < samples.length; at++) {
      time += (timeDeltas[at] ?? 0) / 1000;
      const owner = this.owners.get(samples[at] ?? 0) ?? 'idle';
      const ms = Math.min(MAX_SAMPLE_MS, Math.max(0, timeDeltas[at + 1] ?? 0) / 1000);
      if (time >= from && time <= to) spent.set(owner, (spent.get(owner) ?? 0) + ms);
    }
    const functions = new Map<SourceFrame, HotFunction>();
    // The busiest call site comes first, and so names the caller.
    for (const [owner, ms] of [...spent].sort((a, b) => b[1] - a[1])) {
      if (typeof owner === 'string') continue;
      const known = functions.get(owner.source) ?? { ...owner, ms: 0 };
      functions.set(owner.source, { ...known, ms: known.ms + ms });
    }
    return { functions: [...functions.values()].sort((a, b) => b.ms - a.ms), oursMs: spent.get('ours') ?? 0 };
  }
}
