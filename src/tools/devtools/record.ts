import path from 'node:path';
import * as z from 'zod';
import { within } from '../../base/async';
import { ToolError, toToolError } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import { lines, plural } from '../../base/text';
import { VIDEO_LIMITS, VideoRecording } from '../../devtools/video/recording';
import { definePageTool, type PageContext } from '../definition';

export const VIDEO_EXTENSIONS = ['.webm', '.gif'];
const FIRST_FRAME_TIMEOUT_MS = 10_000;
const ENCODING_TIMEOUT_MS = 300_000;

async function start(file: string | undefined, { op, caller }: PageContext) {
  const { tab } = op;
  if (tab.state.video)
    throw new ToolError('E_TAB_BUSY', `Tab ${tab.id} is being recorded already`, 'Call record with action=stop first.');
  const recording = new VideoRecording(tab, op.sites, caller.id, file);
  if (!(await within(FIRST_FRAME_TIMEOUT_MS, op.wait(recording.firstFrame.promise)).catch(() => false))) {
    recording.dispose();
    throw new ToolError(
      'E_TIMEOUT',
      'The tab sent no picture',
      'Close any dialog, or bring its window out of the background, and try again.',
    );
  }
  tab.state.video = recording;
  return { action: 'start' as const };
}

async function stop(given: string | undefined, context: PageContext) {
  const { op, services, caller } = context;
  const { tab } = op;
  const [recording, browser] = [tab.state.video, services.browsers.browser];
  if (!recording || !browser)
    throw new ToolError('E_NOT_FOUND', `Tab ${tab.id} is not being recorded`, 'Call record with action=start first.');
  await op.wait(recording.finish());
  const file = given ?? recording.path ?? path.join(services.outputFolder, `recording-${Date.now()}.webm`);
  const format = /\.gif$/i.test(file) ? 'gif' : 'webm';
  const { video, filmstrip, width, height, times, changed } = await recording.encode(op, browser, format);
  await writeFileAtomic(file, Buffer.from(video, 'base64')).catch((error: unknown) => {
    throw new ToolError(
      'E_FILE',
      toToolError(error).problem,
      'The recording is kept. Make room, or give another path, and call stop again.',
    );
  });
  tab.state.video = undefined;
  const image = { mimeType: 'image/jpeg' as const, data: filmstrip };
  const about = {
    width,
    height,
    title: tab.title,
    tabId: tab.id,
    url: services.secrets.maskText(tab.url),
    caller: caller.label,
  };
  const { id } = services.gallery.add({ ...image, ...about, video: { format, data: video } });
  context.attachImage(image);
  return {
    action: 'stop' as const,
    id,
    path: file,
    duration_ms: recording.durationMs,
    changed_frames: changed,
    filmstrip_ms: times,
    ended_by: recording.endedBy,
  };
}

export const record = definePageTool({
  name: 'record',
  title: 'Record Video',
  toolset: 'devtools',
  description: 'Video of the tab. stop saves it, and returns the frames that changed as one image, to see a flicker.',
  schema: z.object({ action: z.enum(['start', 'stop']), path: z.string().min(1).optional().describe('.webm or .gif') }),
  tab: ({ action }) => (action === 'start' ? 'read' : 'immediate'),
  announce: ({ action }) => (action === 'start' ? 'Recording a video' : 'Saving the video'),
  defaultTimeout: ({ action }) => (action === 'start' ? 2 * FIRST_FRAME_TIMEOUT_MS : ENCODING_TIMEOUT_MS),
  check: (args, { paths }) => void (args.path && paths.writable(args.path, VIDEO_EXTENSIONS)),
  needs: (args) => ({ writes: args.path ? [args.path] : [] }),
  async run(args, context) {
    const file = args.path && context.paths.writable(args.path, VIDEO_EXTENSIONS);
    return args.action === 'start' ? start(file, context) : stop(file, context);
  },
  render(data) {
    if (data.action === 'start')
      return `Recording, for up to ${VIDEO_LIMITS.minutes} minutes. Call record with action=stop.`;
    const seconds = (ms: number) => (ms / 1000).toFixed(2);
    return lines(
      `Saved ${seconds(data.duration_ms)} s to ${data.path}`,
      data.ended_by && `It ended at its limit of ${data.ended_by}.`,
      data.changed_frames
        ? `The picture changed ${plural(data.changed_frames, 'time')}. The image shows the frames at ${data.filmstrip_ms.map(seconds).join(', ')} s.`
        : 'The picture never changed.',
    );
  },
});
