import { ensureCodeServer } from './code-server';
import { ensureDesktop } from './desktop';
import { editorKind } from './machine';

/** Installs the editor that `editorKind` names. Where desktop VS Code cannot be downloaded, that becomes code-server. */
export async function ensureEditor(): Promise<void> {
  if (editorKind() === 'desktop') {
    try {
      await ensureDesktop();
      return;
    } catch (error) {
      if (process.env.WEB_DEBUG_EDITOR || process.platform === 'win32') throw error;
      console.warn(`${(error as Error).message}\nUsing code-server, which is VS Code in a browser.`);
      process.env.WEB_DEBUG_EDITOR = 'code-server';
    }
  }
  await ensureCodeServer();
}
