import type { CaptureRow } from '../protocol/panels';
import { clip } from '../base/text';
import { requireRecord, type PanelBackend } from './context';
import { Feed } from './feed';

export const screenshotsBackend: PanelBackend = ({ runtime, host, owned, untilVisible }) => {
  const { captures, added } = runtime.gallery;
  const row = (id: number): CaptureRow | undefined => {
    const capture = captures.get(id);
    if (!capture) return undefined;
    const { data: _data, video, title, url, ...rest } = capture;
    return { ...rest, video: video?.format, title: clip(title, 200), url: clip(url, 500) };
  };
  const feed = new Feed({ ids: () => captures.all().map(({ id }) => id), row }, untilVisible);
  // The list is short, and a new capture may have pushed out old ones.
  owned.add(added.on(() => feed.restart()));

  return {
    captureRows: () => feed.next(),
    captureImage: ({ id }) => requireRecord(captures.get(id)).data,
    captureVideo: ({ id }) => requireRecord(captures.get(id)?.video).data,
    deleteCapture({ id }) {
      captures.delete(id);
      feed.restart();
    },
    async saveCapture({ id }) {
      const { data, mimeType, video } = requireRecord(captures.get(id));
      const extension = video?.format ?? (mimeType === 'image/png' ? 'png' : 'jpg');
      await host.saveFile(
        `${video ? 'recording' : 'screenshot'}-${id}.${extension}`,
        Buffer.from(video?.data ?? data, 'base64'),
      );
    },
  };
};
