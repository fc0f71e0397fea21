import * as vscode from 'vscode';
import type { Dispatcher } from '../../tools/dispatcher';
import { Approvals } from '../../tools/sites';
import { CHAT } from './callers';

const { t } = vscode.l10n;
const MAX_PREPARED = 100;

const callKey = (tool: string, input: unknown) => JSON.stringify([tool, input]);

function confirmation(action: string, origins: string[], writes: string[]) {
  // Appended as text: addresses and paths come from the model, which may be repeating a page.
  const message = new vscode.MarkdownString().appendText(action);
  const add = (text: string) => message.appendMarkdown('\n\n').appendText(text);
  for (const origin of origins) {
    add(
      t(
        'The agent will be able to click, type and run code in {0}, signed in as you are, until this window closes.',
        origin,
      ),
    );
  }
  for (const file of writes) add(t('This writes {0}.', file));
  const title = origins.length ? t('Let the agent act in {0}?', origins.join(', ')) : t('Let the agent write a file?');
  return { title, message };
}

/** The tools as language-model tools, with confirmations only for remote origins and written files. */
export class ChatTools {
  private readonly approvals = new Approvals();
  /** The origins shown for each prepared call. The editor invokes a call only once the user has allowed it. */
  private readonly shown = new Map<string, string[]>();

  constructor(private readonly dispatcher: Dispatcher) {}

  prepare(tool: string, input: unknown): vscode.PreparedToolInvocation {
    const { approvals, shown } = this;
    const { message, origins, writes } = this.dispatcher.preview(tool, input, { caller: CHAT, approvals });
    const key = callKey(tool, input);
    // Identical calls cannot be told apart when invoked, so only origins that every confirmation showed are granted.
    shown.set(key, shown.get(key)?.filter((origin) => origins.includes(origin)) ?? origins);
    if (shown.size > MAX_PREPARED) shown.delete(shown.keys().next().value ?? '');
    // Asked once: after a refusal, calls that have nothing to do with that origin must not ask again.
    for (const origin of origins) approvals.wanted.delete(origin);
    const asks = origins.length > 0 || writes.length > 0;
    return {
      invocationMessage: message,
      confirmationMessages: asks ? confirmation(message, origins, writes) : undefined,
    };
  }

  async invoke(tool: string, input: unknown, token: vscode.CancellationToken): Promise<vscode.LanguageModelToolResult> {
    const { approvals, shown } = this;
    const key = callKey(tool, input);
    const allowed = shown.get(key);
    shown.delete(key);
    if (allowed?.length) approvals.grant(allowed);

    const abort = new AbortController();
    const watch = token.onCancellationRequested(() => abort.abort());
    if (token.isCancellationRequested) abort.abort();
    // A failure is returned as text too: a thrown one reaches the model wrapped in advice that is not ours.
    const { text, images } = await this.dispatcher.dispatch(tool, input, {
      caller: CHAT,
      approvals,
      signal: abort.signal,
    });
    watch.dispose();
    return new vscode.LanguageModelToolResult([
      new vscode.LanguageModelTextPart(text),
      ...images.map(({ data, mimeType }) => vscode.LanguageModelDataPart.image(Buffer.from(data, 'base64'), mimeType)),
    ]);
  }
}
