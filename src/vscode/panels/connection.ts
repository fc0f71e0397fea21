import * as vscode from 'vscode';
import { messageOf } from '../../base/errors';
import { Disposables, Emitter } from '../../base/events';
import type { HostMessage } from '../../protocol/panels';
import type { Host } from '../host/host';
import type { PanelBackend, PanelContext } from './context';
import { envelope, handle, type Handlers } from './requests';

/** Answers one panel's requests. Each one gets a reply, whether it worked or not. */
export function connectPanel(host: Host, panel: vscode.WebviewPanel, backend: PanelBackend): void {
  const { webview } = panel;
  const owned = new Disposables();
  const visibilityChanged = new Emitter();
  let [visible, disposed] = [panel.visible, false];
  const send = (message: HostMessage) => void (disposed || webview.postMessage(message));

  const context: PanelContext = {
    host,
    owned,
    visibilityChanged,
    visible: () => visible,
    untilVisible: () =>
      new Promise((resolve) => {
        if (visible) return resolve();
        const watch = visibilityChanged.on(() => resolve(watch.dispose()));
      }),
    post: (event, data) => send({ event, data } as HostMessage),
  };

  const common: Handlers = {
    // A panel that is moved to another window loads again, so each greeting starts afresh.
    hello() {
      owned.dispose();
      owned.add(host.focus.changed.on(() => context.post('browser', host.focus.describe())));
      handlers = { ...common, ...backend(context) };
      return { browser: host.focus.describe(), strings: vscode.l10n.bundle ?? {} };
    },
    command: ({ name, tabId }) => host.runCommand(name, tabId),
    copy: ({ text }) => host.copy(text),
  };
  let handlers = common;

  webview.onDidReceiveMessage(async (message: unknown) => {
    const request = envelope.safeParse(message).data;
    if (!request) return host.shell.log.warn('A panel sent a message that is not a request.');
    try {
      send({ id: request.id, result: await handle(handlers, request.method, request.params) });
    } catch (error) {
      send({ id: request.id, error: messageOf(error) });
    }
  });
  panel.onDidChangeViewState(() => {
    if (visible === panel.visible) return;
    visible = panel.visible;
    visibilityChanged.emit();
  });
  panel.onDidDispose(() => {
    disposed = true;
    owned.dispose();
  });
}
