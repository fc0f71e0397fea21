import * as vscode from 'vscode';

const FLOW_FILES = '.web-debug/flows/*.json';

export type RunFlows = (
  run: vscode.TestRun,
  flows: vscode.TestItem[],
  token: vscode.CancellationToken,
) => Promise<void>;

export interface FlowTests extends vscode.Disposable {
  /** Reads the folder again. The file watcher can miss a file that is created together with its folder. */
  refresh(): Promise<void>;
}

/** Lists saved flows in the Testing view. A workspace without any gets no such view from us, and the engine stays unloaded. */
export function showFlowsAsTests(runFlows: RunFlows): FlowTests {
  let controller: vscode.TestController | undefined;
  const create = () => {
    const created = vscode.tests.createTestController('webDebug.flows', vscode.l10n.t('Web Debug Flows'));
    const runHandler = async (request: vscode.TestRunRequest, token: vscode.CancellationToken) => {
      const run = created.createTestRun(request);
      const asked = request.include ?? [...created.items].map(([, item]) => item);
      await runFlows(
        run,
        asked.filter((item) => !request.exclude?.includes(item)),
        token,
      ).finally(() => run.end());
    };
    created.createRunProfile(vscode.l10n.t('Replay'), vscode.TestRunProfileKind.Run, runHandler, true);
    created.refreshHandler = refresh;
    return created;
  };
  const add = (uri: vscode.Uri) => {
    if (controller?.items.get(uri.toString())) return;
    const name = /([^/.][^/]*)\.json$/.exec(uri.path)?.[1];
    if (!name) return;
    controller ??= create();
    const item = controller.createTestItem(uri.toString(), name, uri);
    item.range = new vscode.Range(0, 0, 0, 0);
    controller.items.add(item);
  };
  const [folder] = vscode.workspace.workspaceFolders ?? [];
  if (!folder) return { refresh: () => Promise.resolve(), dispose: () => undefined };
  // Reading the one folder is cheaper than a search, and finds flows that Git ignores.
  const flows = vscode.Uri.joinPath(folder.uri, FLOW_FILES, '..');
  const refresh = async () => {
    const entries = await vscode.workspace.fs.readDirectory(flows).then(undefined, () => []);
    const files = entries.map(([name]) => vscode.Uri.joinPath(flows, name));
    const ids = new Set(files.map(String));
    for (const [id] of [...(controller?.items ?? [])]) if (!ids.has(id)) controller?.items.delete(id);
    files.forEach(add);
  };
  const pattern = new vscode.RelativePattern(folder, FLOW_FILES);
  const watcher = vscode.workspace.createFileSystemWatcher(pattern, false, true, false);
  watcher.onDidCreate(add);
  watcher.onDidDelete((uri) => controller?.items.delete(uri.toString()));
  void refresh();
  return { refresh, dispose: () => [watcher, controller].forEach((one) => one?.dispose()) };
}
