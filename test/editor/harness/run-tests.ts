import { cpSync } from 'node:fs';
import path from 'node:path';
import { runTests } from '@vscode/test-electron';
import { ensureBrowser } from '../../../scripts/setup/browser';
import { ensureDesktop } from '../../../scripts/setup/desktop';
import { demoFolder, root } from '../../../scripts/setup/machine';
import { Profile } from '../../../scripts/setup/profile';
import { LOOPBACK_ONLY_ARGS, startRefusingProxy } from './offline';

/** Runs `extension-test.cjs` in desktop VS Code, on a copy of the demo shop. It gives VS Code's exit status. */
export async function runExtensionTest(demoUrl: string): Promise<number> {
  await ensureBrowser();
  const { program } = await ensureDesktop();
  const profile = new Profile({ 'webDebug.browser.args': LOOPBACK_ONLY_ARGS, 'webDebug.browser.headless': true });
  const workspace = path.join(profile.folder, 'demo');
  cpSync(demoFolder, workspace, { recursive: true });
  const proxy = await startRefusingProxy();
  try {
    return await runTests({
      vscodeExecutablePath: program,
      extensionDevelopmentPath: root,
      extensionTestsPath: path.join(root, 'test/editor/extension-test.cjs'),
      // On Windows these pass through a shell unquoted, so none may hold a space. The proxy keeps the editor offline.
      launchArgs: [
        workspace,
        ...profile.args,
        '--use-inmemory-secretstorage',
        `--proxy-server=${proxy.env.http_proxy}`,
      ],
      extensionTestsEnv: {
        ...proxy.env,
        // A terminal inside VS Code may have set this.
        ELECTRON_RUN_AS_NODE: undefined,
        WEB_DEBUG_HOME: path.join(profile.folder, 'home'),
        WEB_DEBUG_DEMO_URL: demoUrl,
      },
    });
  } finally {
    proxy.close();
    profile.remove();
  }
}
