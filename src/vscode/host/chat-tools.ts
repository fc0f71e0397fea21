import * as vscode from 'vscode';
import { Consent, needsConsent } from '../../tools/consent';
import type { SideEffect } from '../../tools/definition';
import type { CallOptions, CallPreview, CallResult, Dispatcher } from '../../tools/dispatcher';
import { CHAT } from '../../panels/callers';

const { t } = vscode.l10n;
const MAX_PREPARED = 100;

const callKey = (tool: string, input: unknown) => JSON.stringify([tool, input]);

function questionFor({ message, origins, writes, sideEffects }: CallPreview): { title: string; paragraphs: string[] } {
  const consequences: Record<SideEffect, string> = {
    'stops-recording': t('Your Console and Network panels will miss what is no longer recorded.'),
  };
  const paragraphs = [
    message,
    ...origins.map((origin) =>
      t(
        'The agent will be able to click, type and run code in {0}, signed in as you are, until this window closes.',
        origin,
      ),
    ),
    ...writes.map((file) => t('This writes {0}.', file)),
    ...sideEffects.map((effect) => consequences[effect]),
  ];
  if (origins.length) return { title: t('Let the agent act in {0}?', origins.join(', ')), paragraphs };
  return { title: writes.length ? t('Let the agent write a file?') : t('Let the agent do this?'), paragraphs };
}

function confirmation(preview: CallPreview): vscode.LanguageModelToolConfirmationMessages {
  const { title, paragraphs } = questionFor(preview);
  const message = new vscode.MarkdownString();
  // Appended as text: addresses and paths come from the model, which may be repeating a page.
  for (const text of paragraphs) message.appendText(text).appendMarkdown('\n\n');
  return { title, message };
}

async function askInDialog(preview: CallPreview): Promise<boolean> {
  const { title, paragraphs } = questionFor(preview);
  const options = { modal: true, detail: paragraphs.join('\n\n') };
  return (await vscode.window.showWarningMessage(title, options, t('Allow'))) !== undefined;
}

/** Chat's calls, as language-model tools or over MCP. Both channels ask the same questions, and share the answers. */
export class ChatTools {
  private readonly consent: Consent;
  /** The origins shown for each prepared call. The editor invokes a call only once the user has allowed it. */
  private readonly shown = new Map<string, string[]>();

  constructor(dispatcher: Dispatcher) {
    this.consent = new Consent(dispatcher);
  }

  prepare(tool: string, input: unknown): vscode.PreparedToolInvocation {
    const { shown } = this;
    const preview = this.consent.preview(tool, input, { caller: CHAT });
    const { message, origins } = preview;
    const key = callKey(tool, input);
    // Identical calls cannot be told apart when invoked, so only origins that every confirmation showed are granted.
    shown.set(key, shown.get(key)?.filter((origin) => origins.includes(origin)) ?? origins);
    if (shown.size > MAX_PREPARED) shown.delete(shown.keys().next().value ?? '');
    return {
      invocationMessage: message,
      confirmationMessages: needsConsent(preview) ? confirmation(preview) : undefined,
    };
  }

  async invoke(tool: string, input: unknown, token: vscode.CancellationToken): Promise<vscode.LanguageModelToolResult> {
    const { consent, shown } = this;
    const key = callKey(tool, input);
    const allowed = shown.get(key);
    shown.delete(key);
    if (allowed?.length) consent.approvals.grant(allowed);

    const abort = new AbortController();
    const watch = token.onCancellationRequested(() => abort.abort());
    if (token.isCancellationRequested) abort.abort();
    // A failure is returned as text too: a thrown one reaches the model wrapped in advice that is not ours.
    const { text, images } = await consent.dispatch(tool, input, { caller: CHAT, signal: abort.signal });
    watch.dispose();
    return new vscode.LanguageModelToolResult([
      new vscode.LanguageModelTextPart(text),
      ...images.map(({ data, mimeType }) => vscode.LanguageModelDataPart.image(Buffer.from(data, 'base64'), mimeType)),
    ]);
  }

  /** VS Code's own question for an MCP tool names no origin, and can be answered once for all calls. */
  readonly dispatchFromMcp = (tool: string, input: unknown, options: CallOptions): Promise<CallResult> =>
    this.consent.askAndDispatch(tool, input, options, askInDialog);
}
