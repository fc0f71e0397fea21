import * as vscode from 'vscode';
import type { Disposable } from '../../base/events';
import type { Browser } from '../../browser/browser';
import type { BrowserManager } from '../../browser/manager';
import { isSignInRefused } from '../../browser/sign-in';
import { commandId } from '../ids';

const { t } = vscode.l10n;

async function offer(): Promise<void> {
  const [attach, companion] = [t('Attach to Browser'), t('Use the Companion Extension')];
  const choice = await vscode.window.showWarningMessage(
    t('Google refuses sign-ins in a browser launched for automation. Sign in with your own browser instead.'),
    attach,
    companion,
  );
  if (choice) await vscode.commands.executeCommand(commandId(choice === attach ? 'attachBrowser' : 'installCompanion'));
}

/** Offers the user's own browser, once for each launched one, when Google refuses a sign-in. */
export function offerOwnBrowser(browsers: BrowserManager): Disposable {
  let offeredFor: Browser | undefined;
  return browsers.tabAttached.on((tab) =>
    tab.frames.navigated.on(() => {
      if (offeredFor === browsers.browser || !isSignInRefused(browsers.browser, tab)) return;
      offeredFor = browsers.browser;
      void offer();
    }),
  );
}
