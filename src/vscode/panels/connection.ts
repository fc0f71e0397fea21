import * as vscode from 'vscode';
import { messageOf } from '../../base/errors';
import { Disposables, Emitter } from '../../base/events';
import type { HostMessage } from '../../protocol/panels';
import { copyText } from '../host/clipboard';
import type { PanelBackend, PanelContext, PanelServices } from './context';
import { envelope, handle, type Handlers } from './requests';

/** Answers one panel's requests. Each one gets a reply, whether it worked or not. */
export function connectPanel(services: PanelServices, panel: vscode.WebviewPanel, backend: PanelBackend): void {
  const { focus, commands, log } = services;
  const { webview } = panel;
  const owned = new Disposables();
  const visibilityChanged = new Emitter();
  let [visible, disposed] = [panel.visible, false];
  const send = (message: HostMessage) => void (disposed || webview.postMessage(message));

  const context: PanelContext = {
    ...services,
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
    // A panel that is moved to another window loads again, so each `hello` builds a new backend.
    hello() {
      owned.dispose();
      owned.add(focus.changed.on(() => context.post('browser', focus.describe())));
      handlers = { ...common, ...backend(context) };
      return { browser: focus.describe(), strings: vscode.l10n.bundle ?? {} };
    },
    command: ({ name, tabId }) => commands.run(name, tabId),
    copy: ({ text }) => copyText(text),
  };
  let handlers = common;

  webview.onDidReceiveMessage(async (message: unknown) => {
    const request = envelope.safeParse(message).data;
    if (!request) return log.warn('A panel sent a message that is not a request.');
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
