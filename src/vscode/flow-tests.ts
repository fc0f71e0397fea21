import * as vscode from 'vscode';

const FLOW_FILES = '.web-debug/flows/*.json';

export type RunFlows = (
  run: vscode.TestRun,
  flows: vscode.TestItem[],
  token: vscode.CancellationToken,
) => Promise<void>;

/** Lists saved flows in the Testing view. A workspace without any gets no such view from us, and the engine stays unloaded. */
export function showFlowsAsTests(runFlows: RunFlows): vscode.Disposable {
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
    return created;
  };
  const add = (uri: vscode.Uri) => {
    const name = /([^/.][^/]*)\.json$/.exec(uri.path)?.[1];
    if (!name) return;
    controller ??= create();
    const item = controller.createTestItem(uri.toString(), name, uri);
    item.range = new vscode.Range(0, 0, 0, 0);
    controller.items.add(item);
  };
  const [folder] = vscode.workspace.workspaceFolders ?? [];
  if (!folder) return vscode.Disposable.from();
  const pattern = new vscode.RelativePattern(folder, FLOW_FILES);
  const watcher = vscode.workspace.createFileSystemWatcher(pattern, false, true, false);
  watcher.onDidCreate(add);
  watcher.onDidDelete((uri) => controller?.items.delete(uri.toString()));
  // Reading the one folder is cheaper than a search, and finds flows that Git ignores.
  const flows = vscode.Uri.joinPath(folder.uri, FLOW_FILES, '..');
  vscode.workspace.fs.readDirectory(flows).then(
    (entries) => entries.forEach(([name]) => add(vscode.Uri.joinPath(flows, name))),
    () => undefined,
  );
  return vscode.Disposable.from(watcher, { dispose: () => controller?.dispose() });
}
