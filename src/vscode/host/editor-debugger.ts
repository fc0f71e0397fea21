import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { Disposables } from '../../base/events';
import type { Pause, Tab } from '../../browser/tab';
import { workspaceRoots } from '../settings';

const { t } = vscode.l10n;

function markOf(debugSession: vscode.DebugSession | undefined): unknown {
  return debugSession && (debugSession.configuration.webDebugSession ?? markOf(debugSession.parentSession));
}

/** Marks the tab as paused while the editor's debugger pauses it, which our own CDP debugSession does not see. */
function mirrorPauses(tab: Tab, mark: string): Disposables {
  const pause: Pause = { describe: () => Promise.resolve("The user has paused the page in the editor's debugger.") };
  const resume = () => tab.pause === pause && tab.update({ pause: undefined });
  const tracker: vscode.DebugAdapterTracker = {
    onDidSendMessage({ event }: { event?: string }) {
      if (event === 'stopped' && !tab.pause) tab.update({ pause });
      else if (event === 'continued') resume();
    },
    onWillStopSession: resume,
  };
  const watches = new Disposables();
  watches.add(
    { dispose: resume },
    vscode.debug.registerDebugAdapterTrackerFactory('pwa-chrome', {
      createDebugAdapterTracker: (debugSession) => (markOf(debugSession) === mark ? tracker : undefined),
    }),
    vscode.debug.onDidTerminateDebugSession(({ configuration, parentSession }) => {
      if (!parentSession && configuration.webDebugSession === mark) watches.dispose();
    }),
  );
  return watches;
}

/** Attaches the editor's own JavaScript debugger to the tab. */
export async function debugInEditor(tab: Tab, socketUrl: string | undefined): Promise<void> {
  if (!socketUrl) {
    throw new Error(
      t('This connection has no debugging port for the editor. Launch a browser, or attach to one by port.'),
    );
  }
  const { hostname, port } = new URL(socketUrl);
  const mark = randomUUID();
  const watches = mirrorPauses(tab, mark);
  const started = await vscode.debug.startDebugging(vscode.workspace.workspaceFolders?.[0], {
    type: 'pwa-chrome',
    request: 'attach',
    name: 'Web Debug',
    address: hostname,
    port: Number(port),
    // Only up to any `$`: the editor would expand a `${command:…}` that a page had put in its address.
    urlFilter: tab.url.replace(/[#$].*/s, '*'),
    // Asks only when several tabs have that address.
    targetSelection: 'pick',
    webRoot: workspaceRoots()[0],
    browserAttachLocation: 'workspace',
    webDebugSession: mark,
  });
  if (!started) watches.dispose();
}
