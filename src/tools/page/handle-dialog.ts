import * as z from 'zod';
import { act } from '../../actions/act';
import { effectLines } from '../../actions/report';
import { ToolError, invalidArgs } from '../../base/errors';
import { lines, quote } from '../../base/text';
import { checkNotHeld } from '../../browser/takeover';
import { CdpError } from '../../cdp/session';
import { definePageTool } from '../definition';
import { unlisted } from '../schema';
import { wait } from './arguments';

export const handleDialog = definePageTool({
  name: 'handle_dialog',
  title: 'Answer Dialog',
  toolset: 'core',
  description: 'Answer an open alert, confirm, prompt (with text) or beforeunload dialog.',
  schema: z.object({ action: z.enum(['accept', 'dismiss']), text: z.string().optional(), wait: unlisted(wait) }),
  tab: 'immediate',
  announce: ({ action }) => `${action === 'accept' ? 'Accepting' : 'Dismissing'} the dialog`,
  needs: ({ action }) => ({ actsInTab: action === 'accept' }),
  async run({ action, text }, context) {
    const { op } = context;
    const { tab } = op;
    const { dialog } = tab;
    checkNotHeld(tab, context.caller, 'Its dialogs are theirs to answer.');
    if (!dialog)
      throw new ToolError(
        'E_NOT_FOUND',
        'No dialog is open',
        'For a dialog that is part of the page, click its button.',
      );
    if (text && dialog.type !== 'prompt')
      throw invalidArgs(`This ${dialog.type} dialog takes no text`, 'Leave text out.');
    if (action === 'accept') op.sites.checkAct(tab.frames.main.siteUrl);
    const effects = await act(context, { kind: 'resumption' }, async (steps) => {
      // Not through the operation, which refuses to talk to a page that shows a dialog.
      const answer = { accept: action === 'accept', promptText: text ?? dialog.default_text };
      try {
        await tab.session.send('Page.handleJavaScriptDialog', answer);
      } catch (error) {
        if (!(error instanceof CdpError)) throw error;
        throw new ToolError(
          'E_NOT_FOUND',
          'The dialog had already closed, as happens when its page navigates',
          'Call read_page.',
        );
      } finally {
        if (tab.dialog === dialog) tab.update({ dialog: undefined });
      }
      if (dialog.type === 'beforeunload' && action === 'accept') steps.expectNavigation();
    });
    return { url: tab.url, action, dialog, effects };
  },
  render: ({ action, dialog, effects }) =>
    lines(
      `${action === 'accept' ? 'Accepted' : 'Dismissed'} the ${dialog.type} ${quote(dialog.message, 100)}.`,
      ...effectLines(effects),
    ),
});
