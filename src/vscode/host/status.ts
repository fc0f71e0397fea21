import * as vscode from 'vscode';
import { problemCounts } from '../../actions/problems';
import { Disposables, type Disposable } from '../../base/events';
import { clip } from '../../base/text';
import type { Runtime } from '../../runtime/runtime';
import { CONNECTED_CONTEXT, commandId } from '../ids';
import type { Focus } from '../../panels/focus';
import { throttled } from '../../panels/throttle';

const { t } = vscode.l10n;

/** Keeps the status bar item current: the followed page, and what has gone wrong in it. */
export function showStatus(status: vscode.StatusBarItem, runtime: Runtime, focus: Focus): Disposable {
  let connected: boolean | undefined;
  const update = () => {
    const { state } = runtime.browsers;
    if (connected !== (state === 'connected')) {
      connected = state === 'connected';
      void vscode.commands.executeCommand('setContext', CONNECTED_CONTEXT, connected);
    }
    const tab = focus.openTab();
    status.command = commandId(
      tab?.pause ? 'resumePage' : tab?.takenOver ? 'showLiveView' : tab ? 'showConsole' : 'openUrl',
    );
    status.backgroundColor = tab?.takenOver ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    if (!tab) {
      status.text = `$(${state === 'starting' ? 'loading~spin' : 'globe'}) Web Debug`;
      status.tooltip = t('Open URL…');
      return;
    }
    const { errors, failed_requests: failed } = problemCounts(runtime, tab);
    const site = (URL.canParse(tab.url) && new URL(tab.url).host) || 'Web Debug';
    const icon = tab.pause ? 'debug-pause' : tab.takenOver ? 'person' : 'globe';
    status.text = `$(${icon}) ${clip(site, 30)}${errors + failed ? ` $(error) ${errors + failed}` : ''}`;
    status.tooltip = tab.pause
      ? t('Resume Page')
      : tab.takenOver
        ? t('You have taken over this tab. Hand it back in Live View.')
        : t('Errors: {0}. Failed requests: {1}. Click to show the console.', errors, failed);
  };
  const owned = new Disposables();
  owned.add(focus.changed.on(update), runtime.monitors.changed.on(throttled(300, update)));
  return owned;
}
