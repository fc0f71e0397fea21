import { ToolError, ignore, toToolError } from '../base/errors';
import { lines } from '../base/text';
import type { ToolContext } from '../tools/definition';
import { tabOrNew } from '../tools/devtools/operation';
import type { ReplayResult } from './result';
import { replayFlow } from './runs';

interface Video {
  /** In the gallery, which has its filmstrip. */
  id: number;
  path: string;
}

export type RecordedReplay = ReplayResult & { video?: Video };

/** Replays a flow while its first tab is recorded. The verdict stands even if the video cannot be made. */
export async function replayRecorded(
  file: string,
  args: Parameters<typeof replayFlow>[1],
  videoPath: string | undefined,
  context: ToolContext,
): Promise<RecordedReplay> {
  const tab = await tabOrNew(context, args.tab_id);
  const record = (action: string) => context.callTool('record', { action, tab_id: tab.id, path: videoPath });
  const started = await record('start').then(ignore, toToolError);
  // What the tab showed before the flow's first page loaded is no part of the replay.
  const firstLoad = tab.frames.navigated.on(({ frame, newDocument }) => {
    if (frame.parent || !newDocument || started) return;
    firstLoad.dispose();
    tab.state.video?.restart();
  });
  const stop = async (): Promise<{ text: string; video?: Video }> => {
    firstLoad.dispose();
    const saved = started ?? (await record('stop').catch(toToolError));
    // A replay that was cancelled cannot save its video, and must not leave it running.
    if (!started) tab.state.discardVideo();
    if (saved instanceof ToolError) return { text: `No video was made: ${saved.problem}.` };
    const { id, path } = saved.data as Video;
    return { text: saved.text, video: { id, path } };
  };
  const result = await replayFlow(file, args, context).catch(async (error: unknown) => {
    const { text, video } = await stop();
    if (!(error instanceof ToolError)) throw error;
    throw Object.assign(
      new ToolError(error.code, error.problem, lines(error.remedy, text), { ...error.details, video }),
      { preface: error.preface },
    );
  });
  const { text, video } = await stop();
  return { ...result, summary: lines(result.summary, text), video };
}
