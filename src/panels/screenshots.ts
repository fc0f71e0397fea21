import type { CaptureRow } from '../protocol/panels';
import { clip } from '../base/text';
import { requireRecord, type PanelBackend } from './context';
import { Feed } from './feed';
import { t } from './text';

export const screenshotsBackend: PanelBackend = ({ runtime, host, owned, untilVisible }) => {
  const { gallery } = runtime;
  const { captures } = gallery;
  const row = (id: number): CaptureRow | undefined => {
    const capture = captures.get(id);
    if (!capture) return undefined;
    const { data: _data, video, title, url, ...rest } = capture;
    return { ...rest, video: video?.format, title: clip(title, 200), url: clip(url, 500) };
  };
  const feed = new Feed({ ids: () => captures.all().map(({ id }) => id), row }, untilVisible);
  // The list is short, and a new capture may have pushed out old ones.
  const restart = () => feed.restart();
  owned.add(gallery.added.on(restart), gallery.removed.on(restart), gallery.restored.on(restart));

  return {
    captureRows: () => feed.next(),
    captureImage: ({ id }) => requireRecord(captures.get(id)).data,
    captureVideo: ({ id }) => requireRecord(captures.get(id)?.video).data,
    deleteCapture: ({ id }) => gallery.delete(id),
    undoDeleteCapture({ id }) {
      if (!gallery.undoDelete(id)) throw new Error(t('This entry is no longer kept.'));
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
