import { existsSync, mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import type { CdpSession } from '../cdp/session';
import type { Download, Tab } from './tab';

function freePath(folder: string, name: string): string {
  const { name: stem, ext } = path.parse(path.basename(name));
  for (let copy = 0; ; copy++) {
    const file = path.join(folder, `${stem}${copy ? ` (${copy})` : ''}${ext}`);
    if (!existsSync(file)) return file;
  }
}

/** On Windows a virus scanner may be holding the file, which then keeps the browser's name for it. */
function giveName(folder: string, guid: string, name: string): string {
  const [saved, named] = [path.join(folder, guid), freePath(folder, name)];
  try {
    renameSync(saved, named);
    return named;
  } catch {
    return saved;
  }
}

/** The protocol has one state for every failure, so only how far it got tells them apart. */
function whyCanceled(received: number, total: number | undefined): string {
  if (!received) return 'no data came: the server refused it or broke off, or the browser blocked it';
  return `the connection broke or it was cancelled, after ${received}${total ? ` of ${total}` : ''} bytes`;
}

/** Without a folder, the browser keeps saving downloads where its user chose. Each browser context needs this. */
export function directDownloads(root: CdpSession, folder: string | undefined, browserContextId?: string): void {
  if (folder) mkdirSync(folder, { recursive: true });
  root.post('Browser.setDownloadBehavior', {
    // Under their own names, Chrome would overwrite earlier downloads.
    behavior: folder ? 'allowAndName' : 'default',
    downloadPath: folder,
    eventsEnabled: true,
    browserContextId,
  });
}

/** Reports downloads to their tabs, and returns a live map of those in progress. */
export function watchDownloads(
  root: CdpSession,
  folder: string | undefined,
  tabOf: (frameId: string) => Tab | undefined,
): ReadonlyMap<string, unknown> {
  const running = new Map<string, { download: Download; tab?: Tab; received?: number; total?: number }>();
  root.on('Browser.downloadWillBegin', ({ guid, frameId, url, suggestedFilename }) => {
    const download: Download = { name: suggestedFilename, url, state: 'inProgress' };
    const own = tabOf(frameId);
    // A tab that was opened only for the download closes at once.
    const tab = (own?.url === 'about:blank' && own.opener) || own;
    running.set(guid, { download, tab });
    tab?.startedDownload.emit(download);
  });
  root.on('Browser.downloadProgress', ({ guid, state, filePath, receivedBytes, totalBytes }) => {
    const entry = running.get(guid);
    if (!entry) return;
    // The last event of a failed download counts from zero again.
    const [received, total] = [Math.max(receivedBytes, entry.received ?? 0), totalBytes || entry.total];
    const { download, tab } = Object.assign(entry, { received, total });
    if (state === 'inProgress') return;
    if (state === 'canceled') download.reason = whyCanceled(received, total);
    running.delete(guid);
    download.state = state;
    if (state === 'completed') download.path = folder ? giveName(folder, guid, download.name) : filePath;
    tab?.changed.emit();
  });
  return running;
}
