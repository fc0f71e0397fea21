import * as vscode from 'vscode';
import type { Disposables, Emitter } from '../../base/events';
import type { PageValues } from '../../devtools/page-values';
import type { Events } from '../../protocol/panels';
import type { Runtime } from '../../runtime/runtime';
import type { Commands } from '../host/commands';
import type { Focus } from '../host/focus';
import type { Picker } from '../host/picker';
import type { UserTools } from '../host/user-tools';
import type { WhyView } from '../host/why';
import type { Panels } from './panels';
import type { Handlers } from './requests';

/** What all panel backends share. */
export interface PanelServices {
  runtime: Runtime;
  focus: Focus;
  tools: UserTools;
  panels: Panels;
  picker: Picker;
  why: WhyView;
  values: PageValues;
  commands: Commands;
  log: vscode.LogOutputChannel;
}

/** What a backend gets for one loaded panel. */
export interface PanelContext extends PanelServices {
  /** Released when the panel closes or reloads. */
  owned: Disposables;
  visibilityChanged: Emitter;
  visible(): boolean;
  untilVisible(): Promise<void>;
  post<Name extends keyof Events>(event: Name, data: Events[Name]): void;
}

export type PanelBackend = (context: PanelContext) => Handlers;

/** Throws if the record has been evicted from its buffer. */
export function requireRecord<T>(record: T | undefined): T {
  if (record === undefined) throw new Error(vscode.l10n.t('This entry is no longer kept.'));
  return record;
}
