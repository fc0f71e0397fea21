import * as vscode from 'vscode';
import type { Disposables, Emitter } from '../../base/events';
import type { Events } from '../../protocol/panels';
import type { Host } from '../host/host';
import type { Handlers } from './requests';

/** One loaded panel, as the code behind it sees it. */
export interface PanelContext {
  host: Host;
  /** Released when the panel closes or reloads. */
  owned: Disposables;
  visibilityChanged: Emitter;
  visible(): boolean;
  untilVisible(): Promise<void>;
  post<Name extends keyof Events>(event: Name, data: Events[Name]): void;
}

export type PanelBackend = (context: PanelContext) => Handlers;

export function kept<T>(record: T | undefined): T {
  if (record === undefined) throw new Error(vscode.l10n.t('This entry is no longer kept.'));
  return record;
}
