import * as vscode from 'vscode';
import { attachServers } from '../../panels/commands';
import type { ServerInfo } from '../../protocol/server';
import type { Runtime } from '../../runtime/runtime';

const { t } = vscode.l10n;
const ANSWER_KEY = 'attachServers';

/** Attaches and detaches for the user, and asks once for each workspace whether agents may attach. */
export class ServerAccess {
  private asking: Promise<boolean> | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly workspaceState: vscode.Memento,
  ) {
    runtime.servers.consent = (servers) =>
      (this.asking ??= this.consent(servers).finally(() => (this.asking = undefined)));
  }

  /** The user's own command is an answer too, and replaces an earlier refusal. */
  async attach(server: ServerInfo | undefined): Promise<void> {
    await this.workspaceState.update(ANSWER_KEY, true);
    const progress = { location: vscode.ProgressLocation.Window, title: t('Attaching to the server') };
    await vscode.window.withProgress(progress, () => attachServers(this.runtime, server));
  }

  async detach(server: ServerInfo | undefined): Promise<void> {
    await this.runtime.servers.detach({ name: server?.name });
  }

  private async consent(servers: ServerInfo[]): Promise<boolean> {
    const answer = this.workspaceState.get<boolean>(ANSWER_KEY);
    if (answer !== undefined) return answer;
    const [allow, always, refuse] = [t('Allow'), t('Always Attach'), t("Don't Allow")];
    const explanation = t(
      'Web Debug opens the Node.js inspector on 127.0.0.1. Agents can then read exceptions and variables, and set breakpoints. "Always Attach" does so in every workspace, without being asked to.',
    );
    const choice = await vscode.window.showInformationMessage(
      t("Allow agents to attach to this workspace's Node.js servers?"),
      { modal: true, detail: `${servers.map(({ name }) => name).join('\n')}\n\n${explanation}` },
      allow,
      always,
      refuse,
    );
    // Cancelling refuses this once.
    if (!choice) return false;
    if (choice === always)
      await vscode.workspace
        .getConfiguration('webDebug')
        .update('server.attach', true, vscode.ConfigurationTarget.Global);
    else await this.workspaceState.update(ANSWER_KEY, choice === allow);
    return choice !== refuse;
  }
}
