import { cpSync, existsSync } from 'node:fs';
import path from 'node:path';
import { ensureBrowser } from '../../../scripts/setup/browser';
import { demoFolder, editorKind, vsixFile } from '../../../scripts/setup/machine';
import type { Command } from '../../../scripts/setup/processes';
import { editorEnvironment, Profile, type Settings } from '../../../scripts/setup/profile';
import { Bridge } from './bridge';
import { Editor, TIMEOUT_MS } from './editor';
import { LOOPBACK_ONLY_ARGS, startRefusingProxy } from './offline';
import { openCodeServer, openDesktop } from './workbench';

export type { Editor, ToolResult } from './editor';

export interface EditorOptions {
  /** A copy of this folder is opened. The default is the demo shop. */
  workspace?: string;
  /** User and machine settings. */
  settings?: Settings;
  env?: NodeJS.ProcessEnv;
  /** What to install. The default is the packaged Web Debug. */
  vsixFiles?: string[];
  /** Folders of unpacked helper extensions to install as well. */
  extensionFolders?: string[];
  /** JSON files for the profile's User folder, by name. */
  userFiles?: Record<string, unknown>;
  /** A code-server to use, whatever the display. */
  codeServer?: Command;
  viewport?: { width: number; height: number };
}

const SETTINGS: Settings = {
  'webDebug.browser.args': LOOPBACK_ONLY_ARGS,
  // Native dialogs and menus are out of a page driver's reach.
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'files.simpleDialog.enable': true,
  // A panel takes the focus a moment after it is shown, which would close a Command Palette opened in between.
  'workbench.quickOpen.closeOnFocusLost': false,
  // Opening a script would otherwise start a type checker, which takes seconds of a core.
  'typescript.tsserver.useSyntaxServer': 'always',
  'typescript.disableAutomaticTypeAcquisition': true,
};

/**
 * Starts real VS Code on a fresh profile. The driver is an ordinary installed extension: VS Code's extension-test mode
 * would accept confirmations by itself and refuse dialogs.
 */
export async function startEditor(options: EditorOptions = {}): Promise<Editor> {
  const { vsixFiles = [vsixFile], extensionFolders = [], viewport = { width: 1440, height: 900 } } = options;
  const missing = vsixFiles.find((file) => !existsSync(file));
  if (missing) throw new Error(`${missing} does not exist. Run "npm run package".`);
  await ensureBrowser();

  const cleanUps: (() => unknown)[] = [];
  const defer = (cleanUp: () => unknown) => void cleanUps.unshift(cleanUp);
  const close = async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  };

  try {
    const profile = new Profile({ ...SETTINGS, ...options.settings });
    defer(profile.remove);
    const source = options.workspace ?? demoFolder;
    const workspace = path.join(profile.folder, 'work', path.basename(source));
    cpSync(source, workspace, { recursive: true });
    for (const [name, content] of Object.entries(options.userFiles ?? {})) profile.writeUserFile(name, content);
    for (const extension of [path.join(__dirname, 'driver'), ...extensionFolders]) {
      cpSync(extension, path.join(profile.extensions, path.basename(extension)), { recursive: true });
    }

    const proxy = await startRefusingProxy();
    defer(proxy.close);
    const bridge = new Bridge();
    defer(() => bridge.close());
    const env = editorEnvironment({
      ...proxy.env,
      WEB_DEBUG_DRIVER_PORT: String(await bridge.listen()),
      WEB_DEBUG_HOME: path.join(profile.folder, 'home'),
      ...options.env,
    });

    const { codeServer } = options;
    const open = editorKind() === 'desktop' && !codeServer ? openDesktop : openCodeServer;
    const page = await bridge.connectAfter(
      () => open({ profile, vsixFiles, workspace, env, viewport, codeServer, defer }),
      2 * TIMEOUT_MS,
    );
    page.setDefaultTimeout(TIMEOUT_MS);
    return new Editor(page, workspace, bridge, close);
  } catch (error) {
    await close();
    throw error;
  }
}
