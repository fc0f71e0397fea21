import type { Tab } from '../../browser/tab';
import { mainDocument } from '../../page/document';
import { Operation } from '../../page/operation';
import { RECORDER } from '../../protocol/trace-sites';
import type { Services } from '../../tools/definition';
import { PathGuard } from '../../tools/paths';
import { SitePolicy } from '../../tools/sites';
import type { TraceServices } from '../../trace/reader';
import { valuesInFile } from '../../trace/values';

/** A recording as an editor reads it: again and again, and outside any call. */
export interface OpenRecording {
  /** Changes whenever more has been recorded. */
  version: string;
  valuesIn(file: string): ReturnType<typeof valuesInFile>;
}

const TIMEOUT_MS = 10_000;
const PROGRESS = `(({ stopped, seq } = {}) => (stopped ? undefined : seq))(globalThis.${RECORDER}?.recording)`;

async function open(op: Operation, services: TraceServices): Promise<OpenRecording | undefined> {
  const { tab } = op;
  const { result } = await op.send('Runtime.evaluate', { expression: PROGRESS, silent: true });
  if (typeof result.value !== 'number') return undefined;
  return {
    version: `${tab.frames.main.document.loaderId} ${result.value}`,
    valuesIn: async (file) => services.secrets.mask(await valuesInFile(op, mainDocument(op), file, services)),
  };
}

/** The tab's own recording, or else that of a copy that still shows what the tab does. */
export async function recordingOf(tab: Tab, services: Services): Promise<OpenRecording | undefined> {
  const sites = new SitePolicy(new PathGuard(services.roots(), services.outputFolder), []);
  const inTab = (one: Tab) =>
    new Operation(one, { signal: AbortSignal.timeout(TIMEOUT_MS), deadline: performance.now() + TIMEOUT_MS, sites });
  const own = tab.state.tracer.isOn ? await open(inTab(tab), services) : undefined;
  const copy = own ? undefined : await services.background.currentCopy(inTab(tab), services.monitors);
  return copy && !copy.differed ? open(inTab(copy.tab), copy.services) : own;
}
