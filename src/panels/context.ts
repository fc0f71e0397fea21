import type { Disposables, Emitter } from '../base/events';
import type { Logger } from '../base/log';
import type { PageValues } from '../devtools/page-values';
import type { Events } from '../protocol/panels';
import type { Runtime } from '../runtime/runtime';
import type { Focus } from './focus';
import type { PanelHost } from './host';
import type { Picker } from './picker';
import type { UserTools } from './user-tools';
import type { Handlers } from './requests';
import { t } from './text';

/** What all panel backends share. */
export interface PanelServices {
  runtime: Runtime;
  focus: Focus;
  tools: UserTools;
  picker: Picker;
  values: PageValues;
  host: PanelHost;
  log: Logger;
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
  if (record === undefined) throw new Error(t('This entry is no longer kept.'));
  return record;
}
