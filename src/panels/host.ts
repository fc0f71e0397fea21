import type { Tab } from '../browser/tab';
import type { Abilities, PanelCommand, PanelKind } from '../protocol/panels';
import type { SourcePlace } from '../protocol/ui';
import { t } from './text';

export interface WhyQuestion {
  selector?: string;
  value?: string;
  location?: string;
}

/** What panels need from the program that shows them: the editor, or the page of `web-debug ui`. */
export interface PanelHost {
  copy(text: string): Promise<void>;
  notify(message: string): void;
  showPanel(kind: PanelKind): void;
  /** Rejects a file outside the workspace, since a page's source map can name any path. */
  openSource(place: SourcePlace, options?: { preview?: boolean; preserveFocus?: boolean }): Promise<void>;
  /** Shows text that is in no file. `language` is an editor language id, such as `json`. */
  openText(document: { name: string; text: string; language?: string }): Promise<void>;
  /** `name` is a suggestion, with its extension. Resolves to where the file went, or to nothing if the user cancels. */
  saveFile(name: string, content: string | Uint8Array): Promise<string | undefined>;
  /** Shows the lines behind a value. */
  why(tab: Tab, question: WhyQuestion): Promise<void>;
  chooseFiles?(many: boolean): Promise<string[] | undefined>;
  /** Writes a question into chat without sending it. */
  askChat?(question: string): Promise<void>;
  /** The commands that this host has. */
  commands: Partial<Record<PanelCommand, (tabId?: number) => Promise<void>>>;
}

export function abilitiesOf(host: PanelHost): Abilities {
  return { chat: host.askChat !== undefined, commands: Object.keys(host.commands) as PanelCommand[] };
}

/** Without a chat, the question is copied, for the user to paste where the agent runs. */
export async function askAgent(host: PanelHost, question: string): Promise<void> {
  if (host.askChat) return host.askChat(question);
  await host.copy(question);
  host.notify(t('Copied. Paste it to your agent.'));
}
