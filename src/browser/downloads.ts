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
  const running = new Map<string, { download: Download; tab?: Tab }>();
  root.on('Browser.downloadWillBegin', ({ guid, frameId, url, suggestedFilename }) => {
    const download: Download = { name: suggestedFilename, url, state: 'inProgress' };
    const tab = tabOf(frameId);
    running.set(guid, { download, tab });
    tab?.startedDownload.emit(download);
  });
  root.on('Browser.downloadProgress', ({ guid, state, filePath }) => {
    const { download, tab } = running.get(guid) ?? {};
    if (!download || state === 'inProgress') return;
    running.delete(guid);
    download.state = state;
    if (state === 'completed') download.path = folder ? giveName(folder, guid, download.name) : filePath;
    tab?.changed.emit();
  });
  return running;
}
