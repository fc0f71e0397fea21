import * as vscode from 'vscode';

const OPEN_CHAT = 'workbench.action.chat.open';

/** Writes a question into chat without sending it: it quotes a page, so the user reads it first. */
export async function askChat(question: string): Promise<void> {
  const hasChat =
    !vscode.workspace.getConfiguration('chat').get('disableAIFeatures') &&
    (await vscode.commands.getCommands(true)).includes(OPEN_CHAT);
  if (hasChat)
    return vscode.commands.executeCommand(OPEN_CHAT, { query: question, isPartialQuery: true, mode: 'agent' });
  await vscode.env.clipboard.writeText(question);
  void vscode.window.showInformationMessage(
    vscode.l10n.t('Chat is off here, so the question was copied for your agent.'),
  );
}
